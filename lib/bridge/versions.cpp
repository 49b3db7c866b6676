// One spelling for what LLVM 19 and 22 spell differently.
#include "versions.h"
#include "scratch.h"
#include "sluice/bridge_versions.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Scalar/Scalarizer.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cstdio>
#include <dlfcn.h>

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 22

using ScaledIndices = SmallMapVector<Value *, APInt, 4>;

GlobalValue::GUID guidOfName(StringRef externalName) {
  return GlobalValue::getGUIDAssumingExternalLinkage(externalName);
}

SmallVector<DbgVariableRecord *> debugRecordsOf(Value *value) {
  SmallVector<DbgVariableRecord *> records;
  findDbgUsers(value, records);
  return records;
}

BasicBlock *cloneBlock(const BasicBlock &block, ValueToValueMapTy &values, Function &function) {
  return CloneBasicBlock(&block, values, "", &function, nullptr, false);
}

bool isOverloadedAt(Intrinsic::ID intrinsic, int argument) {
  return isVectorIntrinsicWithOverloadTypeAtArg(intrinsic, argument, nullptr);
}

bool hasMaskedMemory(const TargetTransformInfo &target, Type *vector, Align alignment) {
  return target.isLegalMaskedLoad(vector, alignment, 0) && target.isLegalMaskedStore(vector, alignment, 0);
}

SCEVExpander expanderOf(ScalarEvolution &evolution, const char *name) { return SCEVExpander(evolution, name); }

bool compares_same_signs(LLVMValueRef comparison) { return unwrap<ICmpInst>(comparison)->hasSameSign(); }

const char *effects_of_allocation() { return "memory(inaccessiblemem: readwrite, errnomem: write)"; }

bool lacks_fp_environment(LLVMModuleRef) { return false; }

// The alignment is an attribute of the address.
static void alignAccess(SmallVectorImpl<Value *> &, AttributeList &attributes, LLVMContext &context, unsigned addressAt,
                        Align alignment) {
  attributes = attributes.addParamAttribute(context, addressAt, Attribute::getWithAlignment(context, alignment));
}

#else

using ScaledIndices = MapVector<Value *, APInt>;

GlobalValue::GUID guidOfName(StringRef externalName) { return GlobalValue::getGUID(externalName); }

SmallVector<DbgVariableRecord *> debugRecordsOf(Value *value) {
  SmallVector<DbgVariableIntrinsic *> intrinsics;
  SmallVector<DbgVariableRecord *> records;
  findDbgUsers(intrinsics, value, &records);
  return records;
}

BasicBlock *cloneBlock(const BasicBlock &block, ValueToValueMapTy &values, Function &function) {
  return CloneBasicBlock(&block, values, "", &function);
}

bool isOverloadedAt(Intrinsic::ID intrinsic, int argument) {
  return isVectorIntrinsicWithOverloadTypeAtArg(intrinsic, argument);
}

bool hasMaskedMemory(const TargetTransformInfo &target, Type *vector, Align alignment) {
  return target.isLegalMaskedLoad(vector, alignment) && target.isLegalMaskedStore(vector, alignment);
}

SCEVExpander expanderOf(ScalarEvolution &evolution, const char *name) {
  return SCEVExpander(evolution, evolution.getDataLayout(), name);
}

// This IR has no `samesign`.
bool compares_same_signs(LLVMValueRef) { return false; }

const char *effects_of_allocation() { return "memory(inaccessiblemem: readwrite)"; }

bool lacks_fp_environment(LLVMModuleRef module) { return Triple(unwrap(module)->getTargetTriple()).isRISCV(); }

// The alignment is the argument after the address.
static void alignAccess(SmallVectorImpl<Value *> &arguments, AttributeList &, LLVMContext &context, unsigned addressAt,
                        Align alignment) {
  arguments.insert(arguments.begin() + addressAt + 1, ConstantInt::get(Type::getInt32Ty(context), alignment.value()));
}

#endif

// The plugin brings its own libLLVM along, so another host has two. A search by name finds the host's first.
bool checkHostVersion() {
  auto fileOf = [](const char *name) {
    Dl_info place = {};
    return dladdr(dlsym(RTLD_DEFAULT, name), &place) ? place.dli_fbase : nullptr;
  };
  auto *askHost = reinterpret_cast<decltype(&LLVMGetVersion)>(dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
  if (!askHost) return true;
  // That function came with LLVM 16.
  bool isOlder = fileOf("LLVMGetVersion") != fileOf("LLVMContextCreate");
  unsigned major = 0;
  if (!isOlder) askHost(&major, nullptr, nullptr);
  if (major == LLVM_VERSION_MAJOR) return true;
  fprintf(stderr,
          "sluice: this plugin was built for LLVM %d, but is loaded into LLVM %s; use clang-%d, or see "
          "SLUICE_LLVM_VERSION in install.md\n",
          LLVM_VERSION_MAJOR, isOlder ? "15 or older" : std::to_string(major).c_str(), LLVM_VERSION_MAJOR);
  return false;
}

bool collectOffset(const GEPOperator &address, const DataLayout &layout, APInt &offset,
                   SmallVectorImpl<std::pair<Value *, APInt>> &indices) {
  ScaledIndices found;
  if (!address.collectOffset(layout, offset.getBitWidth(), found, offset)) return false;
  indices.assign(found.begin(), found.end());
  return true;
}

LLVMValueRef switch_case_value(LLVMValueRef branch, int successor) {
  return wrap((unwrap<SwitchInst>(branch)->case_begin() + (successor - 1))->getCaseValue());
}

LLVMValueRef declare_function(LLVMModuleRef module, const char *name, LLVMTypeRef type) {
  return wrap(unwrap(module)->getOrInsertFunction(name, unwrap<FunctionType>(type)).getCallee());
}

// LLVM 19's text for pipelines cannot set this option.
void scratch_scalarize(Scratch *scratch) {
  ScalarizerPassOptions options;
  options.ScalarizeLoadStore = true;
  FunctionPassManager manager;
  manager.addPass(ScalarizerPass(options));
  manager.run(*scratch->copy, scratch->analyses);
}

// In LLVM 19 a size comes before it.
LLVMValueRef marked_local(LLVMValueRef marker) {
  const auto &call = *unwrap<CallBase>(marker);
  return wrap(call.getArgOperand(call.arg_size() - 1));
}

void build_lifetime_start(LLVMBuilderRef builder, LLVMValueRef local) {
  unwrap(builder)->CreateLifetimeStart(unwrap(local));
}

void build_lifetime_end(LLVMBuilderRef builder, LLVMValueRef local) {
  unwrap(builder)->CreateLifetimeEnd(unwrap(local));
}

LLVMValueRef build_masked_access(LLVMBuilderRef builder, const char *intrinsic, LLVMTypeRef type,
                                 LLVMValueRef *arguments, int address_at, int alignment) {
  SmallVector<Value *, 4> operands{unwrap(arguments[0]), unwrap(arguments[1]), unwrap(arguments[2])};
  Type *types[] = {unwrap(type), operands[address_at]->getType()};
  AttributeList attributes;
  alignAccess(operands, attributes, unwrap(type)->getContext(), address_at, Align(alignment));
  CallInst *call =
      unwrap(builder)->CreateIntrinsic(LLVMLookupIntrinsicID(intrinsic, strlen(intrinsic)), types, operands);
  call->setAttributes(attributes);
  return wrap(call);
}
