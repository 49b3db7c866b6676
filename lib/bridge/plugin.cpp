// Registers the pass and its options, and carries its messages to the host.
#include "host.h"
#include "phases.h"
#include "sluice/bridge_link.h"
#include "versions.h"

#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Transforms/IPO/GlobalDCE.h>

#include <cstring>

using namespace llvm;

namespace {

constexpr const char *passName = "sluice";

cl::opt<std::string> passes("sluice-passes", cl::desc("Run only these graph passes (a,b,c)"));
cl::opt<std::string> printAfter("sluice-print-after", cl::desc("Print each state after this graph pass"));
cl::opt<std::string> only("sluice-only", cl::desc("Optimize only functions that match this regular expression"));
cl::opt<std::string> skip("sluice-skip", cl::desc("Skip functions that match this regular expression"));
cl::opt<std::string> vectorMath("sluice-vector-math", cl::desc("Call this vector math library: libmvec or sleef"));
cl::opt<std::string> report("sluice-report", cl::desc("Write the visual report into this folder"));
cl::opt<std::string> script("sluice-script", cl::desc("Apply the graph operations in this file"));
cl::opt<unsigned> budget("sluice-budget", cl::desc("The limit on isl operations for one function"),
                         cl::init(DEFAULT_BUDGET));
cl::opt<uint64_t> sparseBytes("sluice-sparse-bytes", cl::desc("The most memory for the copy of a sparse matrix"),
                              cl::init(UINT64_MAX));
cl::opt<bool> force("sluice-force", cl::desc("Lower every graph, whatever the predicted gain"));
cl::opt<bool> verify("sluice-verify", cl::desc("Validate the graph after each pass"));
cl::opt<bool> parallel("sluice-parallel", cl::desc("Run maps on OpenMP threads"));
cl::opt<bool> traceGuards("sluice-trace-guards", cl::desc("Make the program say why a guard took the fallback"));
cl::opt<bool> traceEntries("sluice-trace-entries", cl::desc("Make the program say that a guard has passed"));
cl::opt<bool> countGuards("sluice-count-guards", cl::desc("Make the program count and time what its guards decide"));
cl::opt<bool> describe("sluice-describe", cl::desc("Describe each loop and region in a remark, as JSON"));
cl::opt<int> explore("sluice-explore", cl::desc("Offer other schedules for this region in remarks, as JSON"));
cl::opt<bool> warnings("sluice-warnings", cl::desc("Warn about accesses that are certainly wrong"), cl::init(true));

struct SluicePass : PassInfoMixin<SluicePass> {
  BuildStep step;
  bool printOnly;
  explicit SluicePass(BuildStep step, bool printOnly = false) : step(step), printOnly(printOnly) {}
  static StringRef name() { return passName; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) const {
    Options options = {};
    options.passes = passes.getNumOccurrences() ? passes.c_str() : nullptr;
    options.print_after = printAfter.c_str();
    options.only = only.c_str();
    options.skip = skip.c_str();
    options.vector_math = vectorMath.c_str();
    options.report = report.c_str();
    options.script = script.c_str();
    options.budget = budget;
    options.sparse_bytes = sparseBytes;
    options.force = force;
    options.verify = verify;
    options.parallel = parallel;
    options.trace_guards = traceGuards;
    options.trace_entries = traceEntries;
    options.count_guards = countGuards;
    options.describe = describe;
    options.explore = explore;
    options.warnings = warnings;
    options.print_only = printOnly;
    options.step = step;
    Host host{analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager()};
    return sluice_run(&host, wrap(&module), &options) ? PreservedAnalyses::none() : PreservedAnalyses::all();
  }
};

struct SealPass : PassInfoMixin<SealPass> {
  static StringRef name() { return "sluice-seal"; }
  static bool isRequired() { return true; }

  static PreservedAnalyses run(Module &module, ModuleAnalysisManager &) {
    seal_early_copies(wrap(&module));
    return PreservedAnalyses::none();
  }
};

struct LinkPass : PassInfoMixin<LinkPass> {
  // What a rewound function needs, and the link's own pipeline lacks.
  ModulePassManager catchUp;
  static StringRef name() { return passName; }

  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) {
    if (!open_early_copies(wrap(&module))) return PreservedAnalyses::all();
    analyses.invalidate(module, PreservedAnalyses::none());
    bool hasRewound = !SluicePass(BUILD_AT_LINK).run(module, analyses).areAllPreserved();
    close_early_copies(wrap(&module));
    analyses.invalidate(module, PreservedAnalyses::none());
    if (hasRewound) catchUp.run(module, analyses);
    return PreservedAnalyses::none();
  }
};

bool optimizesForSpeed(OptimizationLevel level) { return level.getSpeedupLevel() >= 2 && level.getSizeLevel() == 0; }

bool isBeforeLink(ThinOrFullLTOPhase phase) {
  return phase == ThinOrFullLTOPhase::ThinLTOPreLink || phase == ThinOrFullLTOPhase::FullLTOPreLink;
}

void addEarlyPasses(ModulePassManager &manager, OptimizationLevel level, ThinOrFullLTOPhase phase) {
  if (!optimizesForSpeed(level)) return;
  if (phase == ThinOrFullLTOPhase::ThinLTOPostLink)
    manager.addPass(LinkPass());
  else
    manager.addPass(SluicePass(isBeforeLink(phase) ? BUILD_BEFORE_LINK : BUILD_WITHOUT_LTO));
}

void addLastPasses(ModulePassManager &manager, OptimizationLevel level, ThinOrFullLTOPhase phase) {
  if (!optimizesForSpeed(level)) return;
  if (isBeforeLink(phase))
    manager.addPass(SealPass());
  else
    manager.addPass(SluicePass(BUILD_LAST));
}

void registerCallbacks(PassBuilder &builder) {
  registerPhaseCallbacks(builder, addEarlyPasses, addLastPasses);
  builder.registerFullLinkTimeOptimizationLastEPCallback([](ModulePassManager &manager, OptimizationLevel level) {
    if (optimizesForSpeed(level)) manager.addPass(SluicePass(BUILD_LAST));
  });
  builder.registerFullLinkTimeOptimizationEarlyEPCallback(
      [&builder](ModulePassManager &manager, OptimizationLevel level) {
        if (!optimizesForSpeed(level)) return;
        LinkPass pass;
        pass.catchUp.addPass(GlobalDCEPass());
        pass.catchUp.addPass(builder.buildInlinerPipeline(level, ThinOrFullLTOPhase::None));
        manager.addPass(std::move(pass));
      });
  builder.registerPipelineParsingCallback(
      [](StringRef name, ModulePassManager &manager, ArrayRef<PassBuilder::PipelineElement>) {
        if (name != "sluice" && name != "print<sluice>") return false;
        manager.addPass(SluicePass(BUILD_WITHOUT_LTO, name != "sluice"));
        return true;
      });
}

template <typename Remark>
void emit(Function &function, const char *name, const DiagnosticLocation &location, const char *message) {
  Remark remark(passName, name, location, &function.getEntryBlock());
  remark << message;
  function.getContext().diagnose(remark);
}

} // namespace

extern "C" LLVM_ATTRIBUTE_VISIBILITY_DEFAULT PassPluginLibraryInfo llvmGetPassPluginInfo() {
  // No host accepts version 0 of the interface.
  return {checkHostVersion() ? LLVM_PLUGIN_API_VERSION : 0U, "Sluice", "0.1", registerCallbacks};
}

void host_report(LLVMValueRef function, HostMessage kind, const char *name, LLVMMetadataRef location,
                 const char *message) {
  Function &body = *unwrap<Function>(function);
  DiagnosticLocation where =
      location ? DiagnosticLocation(DebugLoc(unwrap<DILocation>(location))) : DiagnosticLocation(body.getSubprogram());
  switch (kind) {
  case HOST_PASSED: emit<OptimizationRemark>(body, name, where, message); break;
  case HOST_MISSED: emit<OptimizationRemarkMissed>(body, name, where, message); break;
  case HOST_ANALYSIS: emit<OptimizationRemarkAnalysis>(body, name, where, message); break;
  case HOST_WARNING:
  case HOST_ERROR:
    body.getContext().diagnose(DiagnosticInfoUnsupported(body, Twine("sluice: ") + message, where,
                                                         kind == HOST_ERROR ? DS_Error : DS_Warning));
  }
}

bool host_wants_remarks(LLVMValueRef function) {
  return OptimizationRemarkEmitter::allowExtraAnalysis(*unwrap<Function>(function), passName);
}

void host_error(LLVMModuleRef module, const char *message) {
  unwrap(module)->getContext().emitError(Twine("sluice: ") + message);
}

void host_print(const char *text) { errs() << text; }

// A symbol of flang has the modules and hosts of a procedure first, and its own name after the only P.
char *host_demangle(const char *name) {
  StringRef procedure = StringRef(name).starts_with("_Q") ? StringRef(name).rsplit('P').second : StringRef();
  return strdup(procedure.empty() ? demangle(name).c_str() : procedure.data());
}
