// Full unrolling and copying, of loops that the caller picks.
#include "scratch.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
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

static Value *inCopy(const ValueToValueMapTy &copies, Value *value) {
  Value *copy = copies.lookup(value);
  return copy ? copy : value;
}

static void joinEarlyExits(const Loop &loop, const ValueToValueMapTy &copies) {
  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (auto [from, to] : exits) {
    if (from == loop.getHeader()) continue;
    for (PHINode &phi : to->phis())
      phi.addIncoming(inCopy(copies, phi.getIncomingValueForBlock(from)), cast<BasicBlock>(inCopy(copies, from)));
  }
}

bool scratch_copy_loop_ahead(Scratch *scratch, LLVMBasicBlockRef header, LLVMValueRef test, bool outcome) {
  LoopInfo &loops = scratch->get<LoopAnalysis>();
  DominatorTree &dominators = scratch->get<DominatorTreeAnalysis>();
  Loop &loop = *loops.getLoopFor(unwrap(header));
  if (!loop.isSafeToClone() || !loop.isLoopSimplifyForm() || !loop.isLCSSAForm(dominators)) return false;
  BasicBlock *before = loop.getLoopPreheader();
  BasicBlock *between = SplitEdge(before, loop.getHeader(), &dominators, &loops);
  ValueToValueMapTy copies;
  SmallVector<BasicBlock *> blocks;
  const Loop &copy = *cloneLoopWithPreheader(between, before, &loop, copies, "", &loops, &dominators, blocks);
  remapInstructionsInBlocks(blocks, copies);
  before->getTerminator()->setSuccessor(0, blocks.front());
  joinEarlyExits(loop, copies);
  for (PHINode &phi : loop.getHeader()->phis()) phi.setIncomingValueForBlock(between, copies[&phi]);

  auto *branch = cast<BranchInst>(copy.getHeader()->getTerminator());
  auto *own = cast<Instruction>(copies[unwrap(test)]);
  IRBuilder<> builder(branch);
  Value *holds = builder.Insert(own->clone());
  own->replaceAllUsesWith(builder.getInt1(outcome));
  bool staysIfTrue = copy.contains(branch->getSuccessor(0));
  Value *stays = staysIfTrue ? branch->getCondition() : builder.CreateNot(branch->getCondition());
  stays = builder.CreateLogicalAnd(stays, outcome ? holds : builder.CreateNot(holds));
  BranchInst *cut = builder.CreateCondBr(stays, branch->getSuccessor(!staysIfTrue), between);
  cut->copyMetadata(*branch, {LLVMContext::MD_dbg});
  branch->eraseFromParent();
  scratch_changed(scratch);
  return true;
}

bool scratch_runs_once(Scratch *scratch, LLVMBasicBlockRef header) {
  const Loop &loop = *scratch->get<LoopAnalysis>().getLoopFor(unwrap(header));
  bool testsFirst = loop.getExitingBlock() == loop.getHeader() && loop.getLoopLatch() != loop.getHeader();
  return testsFirst && scratch->get<ScalarEvolutionAnalysis>().getSmallConstantTripCount(&loop) == 2;
}
