// The points of LLVM's pipelines at which a plugin can add passes, with the phase of LTO that the pipeline is for.
#ifndef SLUICE_BRIDGE_PHASES_H
#define SLUICE_BRIDGE_PHASES_H

#include <llvm/Passes/PassBuilder.h>

#if LLVM_VERSION_MAJOR >= 22
#include <llvm/Plugins/PassPlugin.h>
#else
#include <llvm/Passes/PassPlugin.h>
#endif

using PhaseCallback = void (*)(llvm::ModulePassManager &, llvm::OptimizationLevel, llvm::ThinOrFullLTOPhase);

// The callbacks must not tell the two phases before a link apart.
void registerPhaseCallbacks(llvm::PassBuilder &builder, PhaseCallback earlySimplification, PhaseCallback optimizerLast);

#endif
