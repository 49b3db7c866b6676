// The names that values have in the source, from debug information where there is any.
#include "scratch.h"
#include "sluice/bridge_fortran.h"
#include "versions.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>

using namespace llvm;

static const DILocalVariable *variableOf(Value *value) {
  // Of several variables that hold the value, the least deeply inlined is the one that the user thinks of.
  const DbgVariableRecord *best = nullptr;
  auto rank = [](const DbgVariableRecord *record) {
    int depth = 0;
    for (const DILocation *at = record->getDebugLoc().getInlinedAt(); at; at = at->getInlinedAt()) depth++;
    const DILocalVariable *variable = record->getVariable();
    return std::make_tuple(depth, variable->getLine(), variable->getName());
  };
  for (const DbgVariableRecord *record : debugRecordsOf(value)) {
    bool isPlain = record->getExpression()->getNumElements() == (record->getExpression()->isFragment() ? 3 : 0);
    if (isPlain && !record->getVariable()->getName().empty() && (!best || rank(record) < rank(best))) best = record;
  }
  return best ? best->getVariable() : nullptr;
}

static const DIType *stripped(const DIType *type) {
  while (const auto *derived = dyn_cast_or_null<DIDerivedType>(type)) type = derived->getBaseType();
  return type;
}

// A symbol is mangled in C++ and Fortran, and is "function.variable" for a static local of C.
static std::string nameOfGlobal(const GlobalValue &global, Spelling spelling) {
  StringRef symbol = global.getName();
  symbol.consume_back(ownSuffix);
  if (spelling == NAME_OF_VERSION_1) return symbol.split('.').first.str();
  SmallVector<DIGlobalVariableExpression *> records;
  if (const auto *variable = dyn_cast<GlobalVariable>(&global)) variable->getDebugInfo(records);
  if (!records.empty() && !records[0]->getVariable()->getName().empty())
    return records[0]->getVariable()->getName().str();
  while (symbol.contains('.') && all_of(symbol.rsplit('.').second, isDigit)) symbol = symbol.rsplit('.').first;
  if (symbol.starts_with("_Q") && symbol.contains('E')) return symbol.rsplit('E').second.str();
  std::string name = demangle(symbol.contains('.') ? symbol.rsplit('.').second : symbol);
  name = name.substr(0, name.find_first_of("<[", name.rfind("::") + 1));
  return name.substr(name.rfind(':') + 1);
}

static bool isReserved(StringRef name) { return name.starts_with("__") || name.starts_with("_M_"); }

// The user's variable that holds a pointer, where only the library's own variables or a merge with null stand between:
// the elements of a vector go by the vector's name.
static const DILocalVariable *ownerOf(Value *pointer, int steps) {
  const DILocalVariable *variable = isa<Constant>(pointer) ? nullptr : variableOf(pointer);
  if (variable && !isReserved(variable->getName()) && !variable->isArtificial()) return variable;
  if (auto *load = dyn_cast<LoadInst>(pointer); load && steps) {
    int64_t offset = 0;
    Value *base = GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
    const DILocalVariable *owner = offset ? nullptr : ownerOf(base, 0);
    const DIType *type = owner ? stripped(owner->getType()) : nullptr;
    const auto *space = type ? dyn_cast_or_null<DINamespace>(type->getScope()) : nullptr;
    return space && (space->getName() == "std" || isReserved(space->getName())) ? owner : nullptr;
  }
  if (!steps || !isa<CallBase, PHINode>(pointer)) return nullptr;
  const DILocalVariable *first = nullptr;
  for (User *user : pointer->users())
    if (const DILocalVariable *owner = isa<PHINode>(user) ? ownerOf(user, steps - 1) : nullptr)
      if (!first || std::pair(owner->getLine(), owner->getName()) < std::pair(first->getLine(), first->getName()))
        first = owner;
  return first;
}

static bool holdsInField(const DILocalVariable *owner, Value *pointer) {
  return owner != variableOf(pointer) &&
         (isa<LoadInst>(pointer) || isa_and_nonnull<DICompositeType>(stripped(owner->getType())));
}

// flang tags an access with its variable's symbol, as in "dummy arg data/_QMflowFstepEfield".
static StringRef fortranVariable(Instruction *access) {
  StringRef symbol = StringRef(access_type_name(wrap(access))).split("/_Q").second;
  return symbol.rsplit('E').second;
}

static StringRef fortranArray(Value *pointer) {
  for (User *user : pointer->users()) {
    StringRef name = isa<GetElementPtrInst>(user)                  ? fortranArray(user)
                     : getLoadStorePointerOperand(user) == pointer ? fortranVariable(cast<Instruction>(user))
                                                                   : StringRef();
    if (!name.empty()) return name;
  }
  return {};
}

static StringRef fortranName(Value *value) {
  if (isa<Constant>(value)) return {};
  if (value->getType()->isPointerTy()) return fortranArray(value);
  if (auto *load = dyn_cast<LoadInst>(value)) return fortranVariable(load);
  const auto *call = dyn_cast<CallInst>(value);
  StringRef callee = call && call->getCalledFunction() ? call->getCalledFunction()->getName() : StringRef();
  return callee.consume_front(ENTRY_VALUE) ? callee.split('.').second : StringRef();
}

static std::string nameOf(Value *value, Spelling spelling) {
  if (const auto *global = dyn_cast<GlobalValue>(value)) return nameOfGlobal(*global, spelling);
  if (StringRef name = spelling == NAME_IN_SOURCE ? fortranName(value) : StringRef(); !name.empty()) return name.str();
  if (spelling == NAME_IN_SOURCE && value->getType()->isPointerTy() && isa<LoadInst, CallBase>(value))
    if (const DILocalVariable *owner = ownerOf(value, 2))
      return (owner->getName() + (holdsInField(owner, value) ? ".data" : "")).str();
  if (const DILocalVariable *variable = isa<Constant>(value) ? nullptr : variableOf(value))
    return variable->getName().str();
  if (auto *load = dyn_cast<LoadInst>(value)) {
    int64_t offset = 0;
    Value *base = GetPointerBaseWithConstantOffset(load->getPointerOperand(), offset, load->getDataLayout());
    if (isa<GlobalValue>(base) && !offset) return nameOf(base, spelling);
    const DILocalVariable *owner = isa<Constant>(base) ? nullptr : variableOf(base);
    const auto *record = owner ? dyn_cast_or_null<DICompositeType>(stripped(owner->getType())) : nullptr;
    if (!record) return owner && !offset ? (owner->getName() + "[0]").str() : "";
    for (const DINode *element : record->getElements()) {
      const auto *member = dyn_cast<DIDerivedType>(element);
      if (member && member->getTag() == dwarf::DW_TAG_member &&
          uint64_t(8 * offset) - member->getOffsetInBits() < member->getSizeInBits())
        return (owner->getName() + "->" + member->getName()).str();
    }
    return owner->getName().str();
  }
  return value->getName().split('.').first.str();
}

bool source_name(LLVMValueRef value, Spelling spelling, char *name, size_t size) {
  return snprintf(name, size, "%s", nameOf(unwrap(value), spelling).c_str()) > 0;
}
