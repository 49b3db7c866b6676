// Makes the early copies of functions before the link, and puts them to use at the link.
#include "scratch.h"
#include "sluice/bridge_calls.h"
#include "sluice/bridge_link.h"
#include "versions.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

using namespace llvm;

namespace {

// On a copy: the name of its function, the identity of its file, and the attributes that the hold has displaced.
constexpr StringLiteral sourceKey = LINK_ATTRIBUTE "source", fileKey = LINK_ATTRIBUTE "file",
                        wasNoInline = LINK_ATTRIBUTE "noinline", wasAlwaysInline = LINK_ATTRIBUTE "alwaysinline";
// On a function: the name of its copy, and whether its own body must stay.
constexpr StringLiteral copyKey = LINK_ATTRIBUTE "copy", fixedKey = LINK_ATTRIBUTE "fixed";
// An offered copy has its function's name with this ending. Any other adds the identity of its file.
constexpr StringLiteral copySuffix = ".sluice.early";

using FunctionList = SmallVector<Function *>;
using Guids = DenseSet<GlobalValue::GUID>;

StringRef attribute(const Function &function, StringRef key) { return function.getFnAttribute(key).getValueAsString(); }

bool isCopy(const Function &function) { return function.hasFnAttribute(sourceKey); }

FunctionList copiesIn(Module &module) {
  FunctionList copies;
  for (Function &function : module)
    if (isCopy(function)) copies.push_back(&function);
  return copies;
}

Function *copyOf(Function &function) {
  StringRef name = attribute(function, copyKey);
  Function *copy = name.empty() ? nullptr : function.getParent()->getFunction(name);
  return copy && !copy->isDeclaration() && copy->getFunctionType() == function.getFunctionType() ? copy : nullptr;
}

// Whether other files can call it, and count on this file to define it.
bool isExported(const GlobalValue &global) { return global.hasExternalLinkage() || global.hasWeakODRLinkage(); }

template <typename Visitor> void forEachCall(Function &function, Visitor visit) {
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction))
      if (auto *callee = dyn_cast<GlobalValue>(call->getCalledOperand())) visit(*call, *callee);
}

Function *definitionOf(GlobalValue &global) {
  GlobalValue *target = &global;
  while (isa_and_nonnull<GlobalAlias>(target) && !target->isInterposable())
    target = dyn_cast<GlobalValue>(cast<GlobalAlias>(target)->getAliasee());
  auto *function = dyn_cast_or_null<Function>(target);
  bool isKnown = function && !function->isDeclaration() && !function->isInterposable();
  return isKnown && function->getFunctionType() == global.getValueType() ? function : nullptr;
}

GlobalValue::GUID guidOfOffer(const GlobalValue &global) { return guidOfName((global.getName() + copySuffix).str()); }

// The link takes these for calls on a critical path: they keep their targets alive, and ThinLTO imports them. The count
// stands for no profile.
void addImports(Function &function, const Guids &guids) {
  function.setMetadata(LLVMContext::MD_prof,
                       MDBuilder(function.getContext()).createFunctionEntryCount(UINT64_MAX, false, &guids));
}

// Counters and profiles come after the copies were made, and a rewound function would lose them.
bool isInstrumented(const Module &module) {
  auto isProbe = [](const GlobalValue &global) {
    StringRef name = global.getName();
    return name.starts_with("__profc_") || name.starts_with("__sancov") || name.starts_with("__sanitizer_cov") ||
           name.starts_with("__dfsan");
  };
  return module.getProfileSummary(false) || any_of(module.global_values(), isProbe);
}

void eraseAll(const FunctionList &functions) {
  for (Function *function : functions) function->dropAllReferences();
  for (Function *function : functions) {
    function->removeDeadConstantUsers();
    function->eraseFromParent();
  }
}

void dropHolders(Module &module) {
  for (GlobalVariable &variable : make_early_inc_range(module.globals()))
    if (variable.getName().starts_with(copySuffix)) variable.eraseFromParent();
}

void swapAttribute(Function &function, Attribute::AttrKind kind, StringRef parked, bool toParked) {
  if (toParked && function.hasFnAttribute(kind)) function.addFnAttr(parked);
  function.removeFnAttr(kind);
  if (!toParked && function.hasFnAttribute(parked)) function.addFnAttr(kind);
}

// The passes tell callers what they have found in a function's body. Its copy must not need what those callers then
// leave out: an argument, or for a local function anything at all.
bool callersAssumeBody(const Function &function, const Function &copy) {
  if (function.hasLocalLinkage() && !function.hasAddressTaken()) return true;
  return any_of(zip(function.args(), copy.args()),
                [](auto pair) { return std::get<0>(pair).use_empty() && !std::get<1>(pair).use_empty(); });
}

// ThinLTO imports an alias as a function, with the attributes and the imports of its target.
void offerAlias(GlobalAlias &alias, const Function &copy, SmallVectorImpl<Constant *> &held) {
  LLVMContext &context = alias.getContext();
  Function *offer =
      Function::Create(FunctionType::get(Type::getVoidTy(context), false), GlobalValue::AvailableExternallyLinkage,
                       alias.getName() + copySuffix, alias.getParent());
  IRBuilder<>(BasicBlock::Create(context, "", offer)).CreateRetVoid();
  offer->addFnAttr(sourceKey, alias.getName());
  offer->addFnAttr(copy.getFnAttribute(fileKey));
  addImports(*offer, {alias.getGUID()});
  held.push_back(offer);
}

// A variable that keeps functions from being removed before the link. It is never emitted, and the link drops it.
void hold(Module &module, ArrayRef<Constant *> functions) {
  if (functions.empty()) return;
  auto *type = ArrayType::get(functions[0]->getType(), functions.size());
  auto *holder = new GlobalVariable(module, type, true, GlobalValue::WeakODRLinkage,
                                    ConstantArray::get(type, functions), copySuffix);
  holder->setSection("llvm.metadata");
}

} // namespace

LLVMValueRef make_early_copy(LLVMValueRef function, bool is_offered, const char *file) {
  Function &source = *unwrap<Function>(function);
  if (!source.hasName() || source.isInterposable() || source.hasFnAttribute(copyKey) || hasLibraryName(source) ||
      source.getAddressSpace() || !can_clone(function))
    return nullptr;
  ValueToValueMapTy values;
  Function *copy = CloneFunction(&source, values);
  copy->setName(source.getName() + copySuffix + (is_offered && isExported(source) ? "" : file));
  copy->setComdat(nullptr);
  copy->setLinkage(GlobalValue::AvailableExternallyLinkage);
  copy->setVisibility(GlobalValue::DefaultVisibility);
  copy->setDLLStorageClass(GlobalValue::DefaultStorageClass);
  copy->eraseMetadata(LLVMContext::MD_type);
  copy->addFnAttr(sourceKey, source.getName());
  copy->addFnAttr(fileKey, file);
  return wrap(copy);
}

char *identify_file(LLVMModuleRef module) { return strdup(getUniqueModuleId(unwrap(module)).c_str()); }

void hold_early_copies(LLVMModuleRef module) {
  FunctionList copies = copiesIn(*unwrap(module));
  DenseMap<const Value *, Function *> byFunction;
  for (Function *copy : copies) byFunction[unwrap(module)->getFunction(attribute(*copy, sourceKey))] = copy;
  for (Function *copy : copies) {
    forEachCall(*copy, [&](CallBase &call, GlobalValue &callee) {
      Function *target = definitionOf(callee);
      if (target && byFunction.count(target)) call.setCalledOperand(byFunction[target]);
    });
    swapAttribute(*copy, Attribute::NoInline, wasNoInline, true);
    swapAttribute(*copy, Attribute::AlwaysInline, wasAlwaysInline, true);
    copy->addFnAttr(Attribute::NoInline);
    copy->addFnAttr(Attribute::OptimizeNone);
  }
  hold(*unwrap(module), SmallVector<Constant *>(copies.begin(), copies.end()));
}

void seal_early_copies(LLVMModuleRef module) {
  Module &whole = *unwrap(module);
  FunctionList copies = copiesIn(whole);
  if (copies.empty() || !copies[0]->hasOptNone()) return;
  dropHolders(whole);
  if (isInstrumented(whole)) return eraseAll(copies);
  for (Function *copy : copies) {
    copy->removeDeadConstantUsers();
    copy->removeFnAttr(Attribute::OptimizeNone);
    swapAttribute(*copy, Attribute::NoInline, wasNoInline, false);
    swapAttribute(*copy, Attribute::AlwaysInline, wasAlwaysInline, false);
    Function *function = whole.getFunction(attribute(*copy, sourceKey));
    if (!function || function->isDeclaration() || function->getFunctionType() != copy->getFunctionType() ||
        function->getCallingConv() != copy->getCallingConv())
      continue;
    function->addFnAttr(copyKey, copy->getName());
    if (callersAssumeBody(*function, *copy)) function->addFnAttr(fixedKey);
    addImports(*function, {copy->getGUID()});
    // The linker may yet replace such a function, so the link looks it up again.
    if (isExported(*function)) copy->replaceAllUsesWith(function);
  }
  for (Function *copy : copies) {
    Guids imports;
    if (copy->getName().ends_with(copySuffix)) imports.insert(guidOfName(attribute(*copy, sourceKey)));
    forEachCall(*copy, [&](CallBase &, GlobalValue &callee) {
      auto *function = dyn_cast<Function>(&callee);
      if (function && isCopy(*function))
        imports.insert(callee.getGUID());
      else if (!callee.hasLocalLinkage() && !hasLibraryName(callee))
        imports.insert(guidOfOffer(callee));
    });
    addImports(*copy, imports);
  }
  SmallVector<Constant *> held(copies.begin(), copies.end());
  for (GlobalAlias &alias : whole.aliases()) {
    Function *target = isExported(alias) ? definitionOf(alias) : nullptr, *copy = target ? copyOf(*target) : nullptr;
    if (copy && copy->getName().ends_with(copySuffix)) offerAlias(alias, *copy, held);
  }
  hold(whole, held);
}

bool open_early_copies(LLVMModuleRef module) {
  Module &whole = *unwrap(module);
  FunctionList copies = copiesIn(whole);
  if (copies.empty()) return false;
  dropHolders(whole);
  // A copy that calls one which has not arrived is of no use.
  bool isUsable = !isInstrumented(whole);
  SetVector<Function *> lost;
  for (Function *copy : copies) {
    copy->removeDeadConstantUsers();
    if (copy->isDeclaration() || !isUsable) lost.insert(copy);
    if (!copy->isDeclaration()) copy->setLinkage(GlobalValue::InternalLinkage);
    copy->eraseMetadata(LLVMContext::MD_prof);
  }
  for (Function &function : whole)
    if (function.isDeclaration() && function.getName().contains(copySuffix)) lost.insert(&function);
  for (size_t i = 0; i < lost.size(); i++)
    for (User *user : lost[i]->users())
      if (auto *call = dyn_cast<Instruction>(user)) lost.insert(call->getFunction());
  eraseAll(FunctionList(lost.begin(), lost.end()));
  return true;
}

bool is_early_copy(LLVMValueRef function) { return isCopy(*unwrap<Function>(function)); }

const char *source_symbol(LLVMValueRef global) {
  size_t ignored = 0;
  const auto *body = dyn_cast<Function>(unwrap(global));
  if (body && body->hasFnAttribute(GENERAL_ATTRIBUTE)) return attribute(*body, GENERAL_ATTRIBUTE).data();
  return body && isCopy(*body) ? attribute(*body, sourceKey).data() : LLVMGetValueName2(global, &ignored);
}

bool are_from_different_files(LLVMValueRef copy, LLVMValueRef other) {
  const Function &a = *unwrap<Function>(copy), &b = *unwrap<Function>(other);
  return isCopy(a) && isCopy(b) && attribute(a, fileKey) != attribute(b, fileKey);
}

LLVMValueRef called_body(LLVMValueRef global) {
  auto *callee = dyn_cast_or_null<GlobalValue>(unwrap(global));
  Function *function = callee ? definitionOf(*callee) : nullptr;
  Function *copy = function ? copyOf(*function) : nullptr;
  return wrap(copy && copy->hasLocalLinkage() ? copy : function);
}

bool can_rewind(LLVMValueRef function) {
  Function &body = *unwrap<Function>(function);
  return !body.isDeclaration() && !body.isInterposable() && copyOf(body) && !body.hasFnAttribute(fixedKey);
}

void rewind_function(LLVMValueRef function) {
  Function &body = *unwrap<Function>(function), &copy = *copyOf(body);
  replaceBody(body, copy);
  body.setSubprogram(copy.getSubprogram());
  body.removeFnAttr(sourceKey);
  copy.replaceAllUsesWith(&body);
  copy.eraseFromParent();
}

void close_early_copies(LLVMModuleRef module) {
  Module &whole = *unwrap(module);
  FunctionList copies = copiesIn(whole), unused;
  SetVector<Function *> needed;
  for (Function *copy : copies)
    if (any_of(copy->users(),
               [](User *user) { return !isa<Instruction>(user) || !isCopy(*cast<Instruction>(user)->getFunction()); }))
      needed.insert(copy);
  for (size_t i = 0; i < needed.size(); i++)
    forEachCall(*needed[i], [&](CallBase &, GlobalValue &callee) {
      if (isa<Function>(callee) && isCopy(cast<Function>(callee))) needed.insert(cast<Function>(&callee));
    });
  copy_if(copies, std::back_inserter(unused), [&](Function *copy) { return !needed.contains(copy); });
  eraseAll(unused);
  for (Function &function : whole) {
    if (function.hasFnAttribute(copyKey) && !function.getEntryCount()) function.eraseMetadata(LLVMContext::MD_prof);
    for (Attribute own : function.getAttributes().getFnAttrs())
      if (own.isStringAttribute() && own.getKindAsString().starts_with(LINK_ATTRIBUTE))
        function.removeFnAttr(own.getKindAsString());
  }
}

bool may_be_in_other_file(LLVMValueRef global) {
  auto *function = dyn_cast_or_null<Function>(unwrap(global));
  return function && function->isDeclaration() && !function->isVarArg() && !hasLibraryName(*function);
}
