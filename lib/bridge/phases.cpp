// LLVM 22 tells a callback the phase of LTO. For LLVM 19 it is worked out: only the pipeline of a compile has a start
// point, and clang flags each module that it writes for a link before it runs the passes.
#include "phases.h"

#include <llvm/IR/Module.h>

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 22

void registerPhaseCallbacks(PassBuilder &builder, PhaseCallback earlySimplification, PhaseCallback optimizerLast) {
  builder.registerPipelineEarlySimplificationEPCallback(earlySimplification);
  builder.registerOptimizerLastEPCallback(optimizerLast);
}

#else

namespace {

struct ChooseByModule : PassInfoMixin<ChooseByModule> {
  ModulePassManager beforeLink, withoutLto;
  static StringRef name() { return "sluice-phase"; }
  static bool isRequired() { return true; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    return (module.getModuleFlag("EnableSplitLTOUnit") ? beforeLink : withoutLto).run(module, analyses);
  }
};

void addPasses(ModulePassManager &manager, OptimizationLevel level, PhaseCallback callback, bool isCompile) {
  if (!isCompile) return callback(manager, level, ThinOrFullLTOPhase::ThinLTOPostLink);
  ChooseByModule choice;
  callback(choice.beforeLink, level, ThinOrFullLTOPhase::ThinLTOPreLink);
  callback(choice.withoutLto, level, ThinOrFullLTOPhase::None);
  if (!choice.beforeLink.isEmpty() || !choice.withoutLto.isEmpty()) manager.addPass(std::move(choice));
}

} // namespace

void registerPhaseCallbacks(PassBuilder &builder, PhaseCallback earlySimplification, PhaseCallback optimizerLast) {
  auto isCompile = std::make_shared<bool>(false);
  builder.registerPipelineStartEPCallback([=](ModulePassManager &, OptimizationLevel) { *isCompile = true; });
  builder.registerPipelineEarlySimplificationEPCallback([=](ModulePassManager &manager, OptimizationLevel level) {
    addPasses(manager, level, earlySimplification, *isCompile);
  });
  // For a fat object, the pipeline of a link follows.
  builder.registerOptimizerLastEPCallback([=](ModulePassManager &manager, OptimizationLevel level) {
    addPasses(manager, level, optimizerLast, std::exchange(*isCompile, false));
  });
}

#endif
