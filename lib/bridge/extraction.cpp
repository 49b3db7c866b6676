// Moves the body of a loop into a function of its own.
#include "host.h"
#include "sluice/bridge_fortran.h"
#include "sluice/bridge_link.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/CodeExtractor.h>

using namespace llvm;

namespace {

// The first block after the loop's own test, or else after its phis.
BasicBlock *startOfBody(Loop &loop, DominatorTree &tree, LoopInfo &loops) {
  BasicBlock *header = loop.getHeader();
  if (loop.isLoopExiting(header) && succ_size(header) == 2)
    for (BasicBlock *next : successors(header))
      if (loop.contains(next) && next != header) return SplitEdge(header, next, &tree, &loops);
  return SplitBlock(header, header->getFirstNonPHIIt(), &tree, &loops);
}

// The body is to get one pointer for each object, and not one for each field.
void addressFieldsWithin(const Loop &loop) {
  for (BasicBlock *block : loop.blocks())
    for (Instruction &user : make_range(block->getFirstNonPHIIt(), block->end()))
      for (Use &use : user.operands()) {
        auto *field = dyn_cast<GetElementPtrInst>(use.get());
        if (!field || loop.contains(field) || !field->hasAllConstantIndices()) continue;
        Instruction *copy = field->clone();
        copy->insertInto(block, user.getIterator());
        use.set(copy);
        if (field->use_empty()) field->eraseFromParent();
      }
}

// Tells whether all of them lie in the body.
bool collectUses(Value &pointer, const Loop &loop, SmallVectorImpl<Use *> &uses) {
  return all_of(pointer.uses(), [&](Use &use) {
    auto *user = cast<Instruction>(use.getUser());
    if (!loop.contains(user) || user->getParent() == loop.getHeader()) return false;
    if (isa<GetElementPtrInst>(user)) return collectUses(*user, loop, uses);
    uses.push_back(&use);
    return true;
  });
}

bool mayKeepAddress(const Use *use) {
  if (auto *call = dyn_cast<CallBase>(use->getUser())) return !call->doesNotCapture(use->getOperandNo());
  return !isa<LoadInst>(use->getUser()) && !(isa<StoreInst>(use->getUser()) && use->getOperandNo());
}

bool setsAll(Instruction &access, AllocaInst &local) {
  if (auto *copy = dyn_cast<MemCpyInst>(&access); copy && copy->getDest() == &local) {
    auto *length = dyn_cast<ConstantInt>(copy->getLength());
    return length && length->equalsInt(local.getDataLayout().getTypeAllocSize(local.getAllocatedType()));
  }
  auto *store = dyn_cast<StoreInst>(&access);
  return store && store->getPointerOperand() == &local &&
         store->getValueOperand()->getType() == local.getAllocatedType();
}

// Whether no value in the local passes from one iteration to the next.
bool belongsToBody(AllocaInst &local, const Loop &loop, DominatorTree &tree, bool (*isTemporary)(LLVMValueRef)) {
  SmallVector<Use *> uses;
  if (!local.isStaticAlloca() || local.isArrayAllocation() || !collectUses(local, loop, uses)) return false;
  auto startsLife = [&](const Use *start) {
    auto *first = cast<Instruction>(start->getUser());
    return setsAll(*first, local) && all_of(uses, [&](const Use *use) {
             return use == start || tree.dominates(first, cast<Instruction>(use->getUser()));
           });
  };
  return isTemporary(wrap(&local)) || (none_of(uses, mayKeepAddress) && any_of(uses, startsLife));
}

} // namespace

LLVMValueRef extract_loop_body(Host *host, LLVMBasicBlockRef header, bool (*is_temporary)(LLVMValueRef)) {
  Function &function = *unwrap(header)->getParent();
  host->analyses.clear(function, function.getName());
  DominatorTree tree(function);
  LoopInfo loops(tree);
  Loop &loop = *loops.getLoopFor(unwrap(header));
  SmallVector<BasicBlock *> blocks = {startOfBody(loop, tree, loops)};
  copy_if(loop.blocks(), std::back_inserter(blocks),
          [&](BasicBlock *block) { return block != loop.getHeader() && block != blocks.front(); });
  addressFieldsWithin(loop);
  SmallVector<AllocaInst *> locals;
  for (Instruction &instruction : function.getEntryBlock())
    if (auto *local = dyn_cast<AllocaInst>(&instruction); local && belongsToBody(*local, loop, tree, is_temporary))
      locals.push_back(local);

  CodeExtractor extractor(blocks, &tree, false, nullptr, nullptr, nullptr, false, true, nullptr, "step");
  if (!extractor.isEligible()) return nullptr;
  for (AllocaInst *local : locals) local->moveBefore(*blocks.front(), blocks.front()->getFirstNonPHIIt());
  Function *body = extractor.extractCodeRegion(CodeExtractorAnalysisCache(function));
  for (AllocaInst *local : locals) local->moveBefore(body->getEntryBlock(), body->getEntryBlock().begin());
  body->addFnAttr(GENERAL_ATTRIBUTE, source_symbol(wrap(&function)));
  return wrap(body);
}
