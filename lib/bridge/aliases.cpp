// Which objects and accesses may share memory.
#include "scratch.h"
#include "sluice/bridge_calls.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace {

// Whether the value is a fresh block that goes into no other place.
bool isFreshFor(const StoreInst &store) {
  const Value *block = store.getValueOperand();
  if (isa<ConstantPointerNull>(block)) return true;
  return isNoAliasCall(block) && none_of(block->users(), [&](const User *user) {
           const auto *other = dyn_cast<StoreInst>(user);
           return other && other != &store && other->getValueOperand() == block;
         });
}

// The static variable that the pointer was loaded from, if that only ever holds blocks which were allocated for it.
// LLVM finds the same later, but only if no guard has taken the address of such a block.
const GlobalVariable *ownerOf(Scratch &scratch, const Value *pointer) {
  const auto *load = dyn_cast<LoadInst>(pointer);
  const auto *owner =
      load ? dyn_cast_or_null<GlobalVariable>(scratch.originals.lookup(load->getPointerOperand())) : nullptr;
  if (!owner || !owner->hasLocalLinkage() || !owner->getValueType()->isPointerTy() ||
      !owner->hasDefinitiveInitializer() || !owner->getInitializer()->isNullValue())
    return nullptr;
  bool isExclusive = all_of(owner->users(), [&](const User *user) {
    const auto *store = dyn_cast<StoreInst>(user);
    return isa<LoadInst>(user) || (store && store->getValueOperand() != owner && isFreshFor(*store));
  });
  return isExclusive ? owner : nullptr;
}

} // namespace

bool scratch_objects_may_alias(Scratch *scratch, LLVMValueRef a, LLVMValueRef b) {
  if (scratch->get<AAManager>().isNoAlias(MemoryLocation::getBeforeOrAfter(unwrap(a)),
                                          MemoryLocation::getBeforeOrAfter(unwrap(b))))
    return false;
  const Value *x = getUnderlyingObject(unwrap(a)), *y = getUnderlyingObject(unwrap(b));
  const GlobalVariable *first = ownerOf(*scratch, x), *second = ownerOf(*scratch, y);
  if (first && second) return first == second;
  return !(first || second) || !isa<GlobalVariable, AllocaInst>(first ? y : x);
}

bool scratch_types_may_alias(Scratch *scratch, LLVMValueRef access, LLVMValueRef other) {
  auto locate = [](LLVMValueRef value) {
    AAMDNodes tags;
    tags.TBAA = unwrap<Instruction>(value)->getMetadata(LLVMContext::MD_tbaa);
    return MemoryLocation::getBeforeOrAfter(nullptr, tags);
  };
  SimpleAAQueryInfo query(scratch->get<AAManager>());
  return scratch->get<TypeBasedAA>().alias(locate(access), locate(other), query, nullptr) != AliasResult::NoAlias;
}

bool scratch_call_reaches(Scratch *scratch, LLVMValueRef call, LLVMValueRef pointer, bool only_writes) {
  ModRefInfo effect = scratch->get<AAManager>().getModRefInfo(unwrap<CallBase>(call),
                                                              MemoryLocation::getBeforeOrAfter(unwrap(pointer)));
  return only_writes ? isModSet(effect) : isModOrRefSet(effect);
}
