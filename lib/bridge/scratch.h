// The scratch module, as the files of the bridge share it.
#ifndef SLUICE_BRIDGE_SCRATCH_H
#define SLUICE_BRIDGE_SCRATCH_H

#include "sluice/bridge.h"

#include <llvm/Analysis/CGSCCPassManager.h>
#include <llvm/Analysis/LoopAnalysisManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PassManager.h>
#include <llvm/IR/ValueMap.h>

// Ends the name that the scratch module gives to what the user's module defines, so that nothing takes it for the
// library's function of the same name.
constexpr llvm::StringLiteral ownSuffix = ".own";

// Whether it is the program's own operator new or delete. C++ lets a compiler elide the calls of those that are marked
// `builtin`, whatever they do.
bool isReplacedOperator(const llvm::Function &function);
// Whether the standard library makes this call of operator new or delete for itself.
bool isContainerAllocation(const llvm::CallBase &site, const llvm::Function &caller);
// Whether the two were built with the same builtin flags.
bool sharesLibrary(const llvm::Function &caller, const llvm::Function &callee);
// Whether it is an intrinsic, or is named like a function of the target's libraries.
bool hasLibraryName(const llvm::GlobalValue &global);
// Moves the body and the attributes of `from` to a function of the same type.
void replaceBody(llvm::Function &function, llvm::Function &from);

struct Scratch {
  llvm::Function *original = nullptr, *copy = nullptr;
  std::unique_ptr<llvm::Module> module;
  llvm::DenseMap<llvm::Value *, llvm::GlobalValue *> originals;
  llvm::DenseMap<llvm::Value *, llvm::GlobalValue *> declarations;
  llvm::DenseMap<llvm::Function *, llvm::Function *> bodies;
  llvm::LoopAnalysisManager loopAnalyses;
  llvm::FunctionAnalysisManager analyses;
  llvm::CGSCCAnalysisManager callGraphAnalyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  std::shared_ptr<void> builder;

  template <typename Analysis> typename Analysis::Result &get() { return analyses.getResult<Analysis>(*copy); }
};

#endif
