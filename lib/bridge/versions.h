// The parts of LLVM's C++ API that differ between its versions.
#ifndef SLUICE_BRIDGE_VERSIONS_CXX_H
#define SLUICE_BRIDGE_VERSIONS_CXX_H

#include <llvm/IR/GlobalValue.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

namespace llvm {
class DbgVariableRecord;
class GEPOperator;
class SCEVExpander;
class ScalarEvolution;
class TargetTransformInfo;
} // namespace llvm

// Whether the program that loads the plugin runs on the LLVM that it was built for. If not, says so on stderr.
bool checkHostVersion();

llvm::GlobalValue::GUID guidOfName(llvm::StringRef externalName);
llvm::SmallVector<llvm::DbgVariableRecord *> debugRecordsOf(llvm::Value *value);
// A copy at the end of `function`, with the debug locations of the original.
llvm::BasicBlock *cloneBlock(const llvm::BasicBlock &block, llvm::ValueToValueMapTy &values, llvm::Function &function);
// Adds the GEP's constant part to `offset`, and lists its other indices with their scales. False if it has no such
// form.
bool collectOffset(const llvm::GEPOperator &address, const llvm::DataLayout &layout, llvm::APInt &offset,
                   llvm::SmallVectorImpl<std::pair<llvm::Value *, llvm::APInt>> &indices);
// Whether the name of the intrinsic's vector form has the type of that argument in it.
bool isOverloadedAt(llvm::Intrinsic::ID intrinsic, int argument);
llvm::SCEVExpander expanderOf(llvm::ScalarEvolution &evolution, const char *name);
bool hasMaskedMemory(const llvm::TargetTransformInfo &target, llvm::Type *vector, llvm::Align alignment);

#endif
