// Full unrolling, of loops that the caller picks.
#include "scratch.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

using namespace llvm;

static bool unrollInFull(Scratch &scratch, Loop &loop, size_t limit) {
  ScalarEvolution &evolution = scratch.get<ScalarEvolutionAnalysis>();
  size_t size = 0;
  for (const BasicBlock *block : loop.blocks()) size += block->size();
  // The header runs once more than the body.
  unsigned count = evolution.getSmallConstantTripCount(&loop);
  if (!count || (count - 1) * size > limit) return false;
  UnrollLoopOptions options = {};
  options.Count = count;
  return UnrollLoop(&loop, options, &scratch.get<LoopAnalysis>(), &evolution, &scratch.get<DominatorTreeAnalysis>(),
                    &scratch.get<AssumptionAnalysis>(), &scratch.get<TargetIRAnalysis>(), nullptr,
                    true) != LoopUnrollResult::Unmodified;
}

bool scratch_unroll(Scratch *scratch, const LLVMBasicBlockRef *headers, int count, int limit) {
  SmallVector<WeakVH> blocks;
  for (LLVMBasicBlockRef header : ArrayRef(headers, count)) blocks.emplace_back(unwrap(header));
  scratch_run_passes(scratch, "loop-simplify,lcssa");
  bool hasChanged = false;
  for (Value *block : reverse(blocks)) {
    Loop *loop = block ? scratch->get<LoopAnalysis>().getLoopFor(cast<BasicBlock>(block)) : nullptr;
    if (loop && loop->getHeader() == block) hasChanged |= unrollInFull(*scratch, *loop, limit);
  }
  scratch_changed(scratch);
  return hasChanged;
}

bool scratch_runs_once(Scratch *scratch, LLVMBasicBlockRef header) {
  const Loop &loop = *scratch->get<LoopAnalysis>().getLoopFor(unwrap(header));
  bool testsFirst = loop.getExitingBlock() == loop.getHeader() && loop.getLoopLatch() != loop.getHeader();
  return testsFirst && scratch->get<ScalarEvolutionAnalysis>().getSmallConstantTripCount(&loop) == 2;
}
