// Runs Polly's SCoP detection and construction on a skeleton, and hands back its sets as text, since a SCoP has an isl
// context of its own. With an LLVM that lacks Polly, no loop has a model.
#include "sluice/bridge.h"

#if SLUICE_HAS_POLLY

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/DominanceFrontier.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/PostDominators.h>
#include <llvm/Analysis/RegionInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/SaveAndRestore.h>
#include <polly/ScopDetection.h>
#include <polly/ScopInfo.h>

#include <isl/set.h>
#include <mutex>

using namespace llvm;

namespace {

// Makes the parameters the leading dimensions. Null if the set needs one that is not listed, such as a product.
char *print(isl_set *set, const polly::Scop &scop, ScalarEvolution &evolution, const ScopQuestion &question) {
  set = isl_set_reset_tuple_id(isl_set_is_params(set) == isl_bool_true ? isl_set_from_params(set) : set);
  for (int i = 0; set && i < question.parameter_count; i++) {
    isl::id id = scop.getIdForParam(evolution.getSCEV(unwrap(question.parameters[i])));
    int position = id.is_null() ? -1 : isl_set_find_dim_by_id(set, isl_dim_param, id.get());
    set = position < 0 ? isl_set_insert_dims(set, isl_dim_set, i, 1)
                       : isl_set_move_dims(set, isl_dim_set, i, isl_dim_param, position, 1);
    set = isl_set_set_dim_name(set, isl_dim_set, i, ("p" + std::to_string(i)).c_str());
  }
  set = isl_set_drop_unused_params(set);
  char *text = set && isl_set_dim(set, isl_dim_param) == 0 ? isl_set_to_str(set) : nullptr;
  isl_set_free(set);
  return text;
}

bool isExact(polly::Scop &scop, const ScopQuestion &question) {
  for (const polly::ScopStmt &statement : scop)
    if (statement.isRegionStmt()) return false;
  for (int i = 0; i < question.block_count; i++)
    if (!scop.contains(unwrap(question.blocks[i]))) return false;
  return scop.getBoxedLoops().empty() && !scop.hasErrorBlock() && scop.isDomainDefined(unwrap(question.blocks[0]));
}

} // namespace

bool polly_domains(const ScopQuestion *question, char **domains, char **trusted) {
  // Polly skips small regions unless a process-wide option says otherwise.
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  const SaveAndRestore smallRegions(polly::PollyProcessUnprofitable, true);

  Function &function = *unwrap(question->blocks[0])->getParent();
  const Module &module = *function.getParent();
  DominatorTree dominators(function);
  PostDominatorTree postDominators(function);
  DominanceFrontier frontier;
  frontier.analyze(dominators);
  LoopInfo loops(dominators);
  RegionInfo regions;
  regions.recalculate(function, &dominators, &postDominators, &frontier);
  TargetLibraryInfoImpl knownFunctions{Triple(module.getTargetTriple())};
  TargetLibraryInfo library(knownFunctions);
  AssumptionCache assumptions(function);
  ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  AAResults aliases(library);
  OptimizationRemarkEmitter remarks(&function, nullptr);
  polly::ScopDetection detection(dominators, evolution, loops, regions, aliases, remarks);
  detection.detect(function);
  polly::ScopInfo scops(module.getDataLayout(), detection, evolution, loops, aliases, dominators, assumptions, remarks);

  for (const Region *region : detection) {
    polly::Scop *scop = scops.getScop(const_cast<Region *>(region));
    if (!scop || !isExact(*scop, *question)) continue;
    isl_set *holds = isl_set_intersect(scop->getAssumedContext().release(), scop->getContext().release());
    *trusted = print(isl_set_subtract(holds, scop->getInvalidContext().release()), *scop, evolution, *question);
    bool isComplete = *trusted != nullptr;
    for (int i = 0; i < question->block_count; i++) {
      BasicBlock *block = unwrap(question->blocks[i]);
      domains[i] = scop->isDomainDefined(block)
                       ? print(scop->getDomainConditions(block).release(), *scop, evolution, *question)
                       : nullptr;
      isComplete &= domains[i] != nullptr;
    }
    return isComplete;
  }
  return false;
}

#else

bool polly_domains(const ScopQuestion *, char **, char **) { return false; }

#endif
