// What TargetLibraryInfo knows of the target's libraries, under the builtin flags of one function.
#include "scratch.h"
#include "sluice/bridge_link.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/InstrTypes.h>

#include <optional>

using namespace llvm;

// Calls are classified in modules that have no analysis manager. The table depends on the triple alone.
static const TargetLibraryInfoImpl &baselineOf(const Module &module) {
  thread_local std::optional<TargetLibraryInfoImpl> baseline;
  thread_local std::decay_t<decltype(module.getTargetTriple())> triple;
  if (!baseline || triple != module.getTargetTriple()) baseline.emplace(Triple(triple = module.getTargetTriple()));
  return *baseline;
}

static TargetLibraryInfo libraryOf(const Function &function) {
  return TargetLibraryInfo(baselineOf(*function.getParent()), &function);
}

bool isReplacedOperator(const Function &function) {
  return !function.hasLocalLinkage() && function.hasFnAttribute(Attribute::NoBuiltin) &&
         function.getName().starts_with("_Z");
}

// The standard does not say how its containers get their memory, so a program cannot rely on these calls.
bool isContainerAllocation(const CallBase &site, const Function &caller) {
  const Function *callee = site.getCalledFunction();
  StringRef name = caller.getName();
  return callee && callee->isDeclaration() && (caller.hasLinkOnceODRLinkage() || is_early_copy(wrap(&caller))) &&
         (name.starts_with("_ZSt") || name.starts_with("_ZNSt")) && !name.starts_with("_ZNSt3pmr") &&
         (callee->getName().starts_with("_Znw") || callee->getName().starts_with("_ZdlPv"));
}

bool hasLibraryName(const GlobalValue &global) {
  LibFunc known = NotLibFunc;
  return global.getName().starts_with("llvm.") || baselineOf(*global.getParent()).getLibFunc(global.getName(), known);
}

bool is_library_call(LLVMValueRef call, const char *like) {
  const auto &site = *unwrap<CallBase>(call);
  const Function *callee = site.getCalledFunction();
  if (!callee || !(callee->isDeclarationForLinker() || isReplacedOperator(*callee)) ||
      (site.isNoBuiltin() && !isContainerAllocation(site, *site.getFunction())) || site.hasOperandBundles() ||
      site.isMustTailCall() || site.isStrictFP())
    return false;
  TargetLibraryInfo library = libraryOf(*site.getFunction());
  LibFunc known = NotLibFunc;
  FunctionType *type = callee->getFunctionType();
  bool isKnown = library.getLibFunc(callee->getName(), known);
  // lrint is rint with an integer for a result.
  if (!isKnown && like && type->getNumParams() == 1 && type->getReturnType()->isIntegerTy())
    type = FunctionType::get(type->getParamType(0), type->params(), type->isVarArg());
  isKnown = isKnown || (like && library.getLibFunc(like, known));
  return isKnown && library.has(known) && library.isValidProtoForLibFunc(*type, known, *callee->getParent());
}

bool library_has(LLVMValueRef caller, const char *name) {
  const Function &function = *unwrap<Function>(caller);
  TargetLibraryInfo library = libraryOf(function);
  LibFunc known = NotLibFunc;
  if (!library.getLibFunc(name, known) || !library.has(known)) return false;
  const Function *declared = function.getParent()->getFunction(name);
  return !declared || declared->hasLocalLinkage() ||
         library.isValidProtoForLibFunc(*declared->getFunctionType(), known, *function.getParent());
}

bool module_claims_name(LLVMModuleRef module, const char *name) {
  const GlobalValue *global = unwrap(module)->getNamedValue(name);
  return global && !global->hasLocalLinkage() && !(isa<Function>(global) && global->isDeclarationForLinker());
}

int library_int_bits(LLVMModuleRef module) { return int(baselineOf(*unwrap(module)).getIntSize()); }

unsigned library_int_extension(LLVMModuleRef module, bool is_signed) {
  return TargetLibraryInfo::getExtAttrForI32Param(Triple(unwrap(module)->getTargetTriple()), is_signed);
}

bool sharesLibrary(const Function &caller, const Function &callee) {
  return libraryOf(caller).areInlineCompatible(libraryOf(callee), false);
}
