// Copies a function into a scratch module and back. The copy shares the original's metadata, so debug information
// needs no mapping, and the user's module is not touched before the commit.
#include "scratch.h"
#include "sluice/bridge_link.h"
#include "versions.h"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/BuildLibCalls.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <cstring>

using namespace llvm;

namespace {

GlobalValue *declare(Module &module, const GlobalValue &global, const Twine &name) {
  auto linkage = global.hasExternalWeakLinkage() ? GlobalValue::ExternalWeakLinkage : GlobalValue::ExternalLinkage;
  if (auto *type = dyn_cast<FunctionType>(global.getValueType())) {
    Function *result = Function::Create(type, linkage, global.getAddressSpace(), name, &module);
    const auto *function = dyn_cast_or_null<Function>(global.getAliaseeObject());
    if (function && function->getFunctionType() == type) {
      if (function == &global || !global.isInterposable()) result->setAttributes(function->getAttributes());
      result->setCallingConv(function->getCallingConv());
    }
    return result;
  }
  const auto *variable = dyn_cast<GlobalVariable>(&global);
  auto *result = new GlobalVariable(module, global.getValueType(), variable && variable->isConstant(), linkage, nullptr,
                                    name, nullptr, global.getThreadLocalMode(), global.getAddressSpace());
  if (variable) {
    result->setAlignment(variable->getAlign());
    result->copyMetadata(variable, 0);
  }
  return result;
}

// The declaration that stands for a global of the user's module. It must not let LLVM conclude more than that one does.
GlobalValue *standIn(Module &module, const GlobalValue &global) {
  const auto *function = dyn_cast<Function>(&global);
  bool isOwn = function ? !function->isDeclarationForLinker() && !isReplacedOperator(*function)
                        : global.hasLocalLinkage() || !isa<GlobalVariable>(global);
  GlobalValue *result = declare(module, global, global.getName() + (isOwn ? StringRef(ownSuffix) : StringRef()));
  // Two declarations are taken to have different addresses, unless one of them has this mark.
  if (isa<GlobalAlias, GlobalIFunc>(global) || global.isInterposable() || global.hasGlobalUnnamedAddr())
    result->setUnnamedAddr(GlobalValue::UnnamedAddr::Global);
  return result;
}

struct Importer final : ValueMaterializer {
  Scratch &scratch;
  bool faithful = true;
  explicit Importer(Scratch &scratch) : scratch(scratch) {}

  Value *materialize(Value *value) override {
    auto *global = dyn_cast<GlobalValue>(value);
    if (!global) return nullptr;
    // An alias of a variable would pass for an object of its own.
    if (!isa<GlobalVariable>(global) && !global->getValueType()->isFunctionTy()) faithful = false;
    GlobalValue *&declaration = scratch.declarations[global];
    if (!declaration) {
      GlobalValue *existing = global->isDeclaration() ? scratch.module->getNamedValue(global->getName()) : nullptr;
      declaration = existing && !scratch.originals.count(existing) ? existing : standIn(*scratch.module, *global);
      scratch.originals[declaration] = global;
    }
    return declaration;
  }
};

struct Exporter final : ValueMaterializer {
  Scratch &scratch;
  SmallVector<Function *> definitions;
  explicit Exporter(Scratch &scratch) : scratch(scratch) {}

  Value *materialize(Value *value) override {
    auto *global = dyn_cast<GlobalValue>(value);
    Module &module = *scratch.original->getParent();
    if (!global || global->getParent() == &module) return global;
    if (GlobalValue *original = scratch.originals.lookup(global)) return original;
    if (global->isDeclaration()) {
      GlobalValue *existing = module.getNamedValue(global->getName());
      if (existing && !existing->hasLocalLinkage()) return existing;
      if (existing) existing->setName(existing->getName() + ".local");
      return declare(module, *global, global->getName());
    }
    if (GlobalValue *shared = global->hasWeakLinkage() ? module.getNamedValue(global->getName()) : nullptr)
      return shared;
    global->removeFromParent();
    if (auto *function = dyn_cast<Function>(global)) {
      module.getFunctionList().push_back(function);
      inherit_attributes(wrap(function), wrap(scratch.original));
      definitions.push_back(function);
    } else {
      module.insertGlobalVariable(cast<GlobalVariable>(global));
    }
    return global;
  }
};

void remap(Function &function, ValueToValueMapTy &values, ValueMaterializer &globals) {
  RemapFlags flags = RF_NoModuleLevelChanges | RF_IgnoreMissingLocals;
  ValueMapper mapper(values, flags, nullptr, &globals);
  for (Instruction &instruction : instructions(function)) {
    mapper.remapInstruction(instruction);
    mapper.remapDbgRecordRange(function.getParent(), instruction.getDbgRecordRange());
  }
  if (function.hasPersonalityFn()) function.setPersonalityFn(mapper.mapConstant(*function.getPersonalityFn()));
}

Function *copyBody(Scratch &scratch, Function &original) {
  for (BasicBlock &block : original)
    if (block.hasAddressTaken()) return nullptr;
  Function *copy = Function::Create(original.getFunctionType(), GlobalValue::ExternalLinkage,
                                    original.getAddressSpace(), original.getName() + ".body", scratch.module.get());
  copy->setAttributes(original.getAttributes());
  copy->setCallingConv(original.getCallingConv());
  copy->setSubprogram(original.getSubprogram());
  if (original.hasPersonalityFn()) copy->setPersonalityFn(original.getPersonalityFn());
  ValueToValueMapTy values;
  for (auto [from, to] : zip(original.args(), copy->args())) {
    to.setName(from.getName());
    values[&from] = &to;
  }
  for (BasicBlock &block : original) values[&block] = cloneBlock(block, values, *copy);
  Importer importer(scratch);
  remap(*copy, values, importer);
  // Assignment IDs link instructions across the whole context, so the copy needs its own.
  DenseMap<DIAssignID *, DIAssignID *> assignments;
  for (Instruction &instruction : instructions(*copy)) at::remapAssignID(assignments, instruction);
  for (Instruction &instruction : instructions(original))
    if (auto *site = dyn_cast<CallBase>(&instruction); site && isContainerAllocation(*site, original))
      cast<CallBase>(values[site])->addFnAttr(Attribute::Builtin);
  if (importer.faithful) return copy;
  copy->eraseFromParent();
  return nullptr;
}

void inferLibraryAttributes(Scratch &scratch) {
  const TargetLibraryInfo &library = scratch.get<TargetLibraryAnalysis>();
  for (Function &function : *scratch.module)
    if (function.isDeclaration() && !function.hasFnAttribute(Attribute::NoBuiltin))
      inferNonMandatoryLibFuncAttrs(function, library);
}

} // namespace

Scratch *scratch_create(LLVMValueRef function) {
  auto scratch = std::make_unique<Scratch>();
  scratch->original = unwrap<Function>(function);
  const Module &source = *scratch->original->getParent();
  scratch->module = std::make_unique<Module>("sluice.scratch", source.getContext());
  scratch->module->setDataLayout(source.getDataLayout());
  scratch->module->setTargetTriple(source.getTargetTriple());
  // The inliner keeps assignment IDs apart only in a module that says that it has them.
  if (isAssignmentTrackingEnabled(source))
    scratch->module->addModuleFlag(Module::Max, "debug-info-assignment-tracking", 1);
  scratch->copy = copyBody(*scratch, *scratch->original);
  if (!scratch->copy) return nullptr;
  auto builder = std::make_shared<PassBuilder>();
  builder->registerModuleAnalyses(scratch->moduleAnalyses);
  builder->registerCGSCCAnalyses(scratch->callGraphAnalyses);
  builder->registerFunctionAnalyses(scratch->analyses);
  builder->registerLoopAnalyses(scratch->loopAnalyses);
  builder->crossRegisterProxies(scratch->loopAnalyses, scratch->analyses, scratch->callGraphAnalyses,
                                scratch->moduleAnalyses);
  scratch->builder = builder;
  return scratch.release();
}

void scratch_destroy(Scratch *scratch) {
  scratch_changed(scratch);
  delete scratch;
}

LLVMValueRef scratch_function(Scratch *scratch) { return wrap(scratch->copy); }

LLVMValueRef scratch_source(Scratch *scratch) { return wrap(scratch->original); }

LLVMValueRef scratch_original(Scratch *scratch, LLVMValueRef global) {
  return wrap(scratch->originals.lookup(unwrap(global)));
}

LLVMValueRef scratch_import(Scratch *scratch, LLVMValueRef original) {
  return wrap(Importer(*scratch).materialize(unwrap(original)));
}

bool can_inline(LLVMValueRef caller, LLVMValueRef callee) {
  Function &outer = *unwrap<Function>(caller), &inner = *unwrap<Function>(callee);
  for (const char *name : {"target-cpu", "target-features"})
    if (outer.getFnAttribute(name) != inner.getFnAttribute(name)) return false;
  return !inner.isDeclaration() && !inner.isInterposable() && !inner.hasGC() && !inner.isPresplitCoroutine() &&
         !inner.nullPointerIsDefined() && sharesLibrary(outer, inner) &&
         AttributeFuncs::areInlineCompatible(outer, inner) && isInlineViable(inner).isSuccess();
}

bool scratch_inline(Scratch *scratch, LLVMValueRef call) {
  auto &site = *unwrap<CallBase>(call);
  Function *declaration = site.getCalledFunction();
  auto *callee = cast_or_null<Function>(unwrap(called_body(wrap(scratch->originals.lookup(declaration)))));
  if (!callee || site.isNoInline() || site.isMustTailCall()) return false;
  auto [entry, isNew] = scratch->bodies.try_emplace(callee);
  if (isNew) entry->second = copyBody(*scratch, *callee);
  if (!entry->second) return false;
  scratch_changed(scratch);
  site.setCalledFunction(entry->second);
  InlineFunctionInfo info;
  if (InlineFunction(site, info, true).isSuccess()) return true;
  site.setCalledFunction(declaration);
  return false;
}

void scratch_run_passes(Scratch *scratch, const char *pipeline) {
  FunctionPassManager manager;
  cantFail(static_cast<PassBuilder *>(scratch->builder.get())->parsePassPipeline(manager, pipeline));
  inferLibraryAttributes(*scratch);
  manager.run(*scratch->copy, scratch->analyses);
}

void scratch_changed(Scratch *scratch) {
  scratch->loopAnalyses.clear();
  scratch->analyses.clear();
}

char *scratch_verify(Scratch *scratch) {
  std::string message;
  raw_string_ostream stream(message);
  for (Function &function : *scratch->module) {
    bool isGenerated = &function == scratch->copy || (function.hasLocalLinkage() && !function.use_empty());
    if (isGenerated && verifyFunction(function, &stream)) return strdup(message.c_str());
  }
  return nullptr;
}

bool is_thread_dependent(LLVMValueRef constant) { return unwrap<Constant>(constant)->isThreadDependent(); }

void inherit_attributes(LLVMValueRef function, LLVMValueRef parent) {
  // These say what one function does, or how it is entered or inlined. All others say how code is built.
  static constexpr StringLiteral particular[] = {"allockind",
                                                 "allocsize",
                                                 "alloc-family",
                                                 "alwaysinline",
                                                 "builtin",
                                                 "cmse_nonsecure_entry",
                                                 "convergent",
                                                 "dontcall-error",
                                                 "dontcall-warn",
                                                 "fmv-features",
                                                 "inlinehint",
                                                 "interrupt",
                                                 "jumptable",
                                                 "memory",
                                                 "modular-format",
                                                 "no_callee_saved_registers",
                                                 "no_caller_saved_registers",
                                                 "nobuiltin",
                                                 "nocallback",
                                                 "nocf_check",
                                                 "noduplicate",
                                                 "nofree",
                                                 "noinline",
                                                 "nomerge",
                                                 "norecurse",
                                                 "noreturn",
                                                 "nosync",
                                                 "returns_twice",
                                                 "signal",
                                                 "speculatable",
                                                 "thunk",
                                                 "wasm-export-name",
                                                 "willreturn"};
  for (Attribute attribute : unwrap<Function>(parent)->getAttributes().getFnAttrs()) {
    StringRef name = attribute.isStringAttribute() ? attribute.getKindAsString()
                                                   : Attribute::getNameFromAttrKind(attribute.getKindAsEnum());
    if (!is_contained(particular, name) && !name.starts_with(LINK_ATTRIBUTE))
      unwrap<Function>(function)->addFnAttr(attribute);
  }
}

void separate_debug_info(LLVMValueRef function) {
  Function &body = *unwrap<Function>(function);
  DISubprogram *parent = body.getSubprogram();
  if (!parent) return;
  LLVMContext &context = body.getContext();
  auto flags = DISubprogram::toSPFlags(true, true, parent->isOptimized());
  auto *type = DISubroutineType::get(context, DINode::FlagZero, 0, MDTuple::get(context, {}));
  auto *own = DISubprogram::getDistinct(context, parent->getFile(), body.getName(), StringRef(), parent->getFile(),
                                        parent->getLine(), type, parent->getScopeLine(), nullptr, 0, 0,
                                        DINode::FlagArtificial, flags, parent->getUnit());
  body.setSubprogram(own);
  DenseMap<const MDNode *, MDNode *> moved;
  auto move = [&](Metadata *node) -> Metadata * {
    auto *location = dyn_cast_or_null<DILocation>(node);
    return location ? DebugLoc::replaceInlinedAtSubprogram(location, *own, context, moved).get() : node;
  };
  for (Instruction &instruction : instructions(body)) {
    instruction.setDebugLoc(cast_or_null<DILocation>(move(instruction.getDebugLoc().get())));
    updateLoopMetadataDebugLocations(instruction, move);
  }
}

void replaceBody(Function &function, Function &from) {
  for (BasicBlock &block : function) block.dropAllReferences();
  while (!function.empty()) function.begin()->eraseFromParent();
  function.splice(function.end(), &from);
  for (auto [own, other] : zip(function.args(), from.args())) other.replaceAllUsesWith(&own);
  if (from.hasPersonalityFn()) function.setPersonalityFn(from.getPersonalityFn());
  function.setAttributes(from.getAttributes());
}

void scratch_commit(Scratch *scratch) {
  scratch_changed(scratch);
  Function &original = *scratch->original;
  replaceBody(original, *scratch->copy);

  // The new body may allocate, start threads, and read back what it wrote.
  for (auto kind : {Attribute::Memory, Attribute::NoFree, Attribute::NoSync, Attribute::Speculatable})
    original.removeFnAttr(kind);
  for (Argument &argument : original.args())
    for (auto kind : {Attribute::WriteOnly, Attribute::Initializes}) argument.removeAttr(kind);

  Exporter exporter(*scratch);
  ValueToValueMapTy values;
  remap(original, values, exporter);
  while (!exporter.definitions.empty()) remap(*exporter.definitions.pop_back_val(), values, exporter);

  // Only attributes name the vector variants of calls, and they must still be declared when the vectorizer runs.
  for (Function &function : *scratch->module)
    if (function.isDeclaration() && function.getName().starts_with("_ZGV") && !scratch->originals.count(&function))
      appendToCompilerUsed(*original.getParent(), cast<GlobalValue>(exporter.materialize(&function)));
}
