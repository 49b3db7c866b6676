// What a loop of a copy needs in order to keep something from one iteration to the next.
#include "host.h"
#include "scratch.h"
#include "sluice/bridge_calls.h"
#include "versions.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

using namespace llvm;

namespace {

// A program that does not link the personality of C++ has nothing that throws, so a weak reference serves.
void declarePersonality(Scratch &scratch) {
  constexpr StringLiteral name = "__gxx_personality_v0";
  Module &source = *scratch.original->getParent();
  if (Function *existing = source.getFunction(name))
    scratch_import(&scratch, wrap(existing));
  else if (Triple(source.getTargetTriple()).isOSLinux() && !scratch.module->getFunction(name))
    Function::Create(FunctionType::get(Type::getInt32Ty(source.getContext()), true), GlobalValue::ExternalWeakLinkage,
                     name, *scratch.module);
}

} // namespace

bool scratch_can_call_on_leaving(Scratch *scratch, LLVMBasicBlockRef header) {
  Host host{scratch->analyses};
  declarePersonality(*scratch);
  return can_call_on_leaving(&host, header);
}

void scratch_call_on_leaving(Scratch *scratch, LLVMBasicBlockRef header, LLVMValueRef cleanup, LLVMValueRef pointer) {
  Host host{scratch->analyses};
  scratch_changed(scratch);
  call_on_leaving(&host, header, cleanup, pointer);
}

LLVMValueRef scratch_expand_trips(Scratch *scratch, LLVMBasicBlockRef header, bool *is_exact) {
  const Loop *loop = scratch->get<LoopAnalysis>().getLoopFor(unwrap(header));
  ScalarEvolution &evolution = scratch->get<ScalarEvolutionAnalysis>();
  const SCEV *count = evolution.getSymbolicMaxBackedgeTakenCount(loop);
  if (!loop->getLoopPreheader() || isa<SCEVCouldNotCompute>(count) || count->getType()->getIntegerBitWidth() > 64)
    return nullptr;
  *is_exact = evolution.getBackedgeTakenCount(loop) == count;
  Instruction *place = loop->getLoopPreheader()->getTerminator();
  SCEVExpander expander = expanderOf(evolution, "trips");
  if (!expander.isSafeToExpandAt(count, place)) return nullptr;
  Type *wide = Type::getInt64Ty(place->getContext());
  Value *trips = expander.expandCodeFor(evolution.getNoopOrZeroExtend(count, wide), wide, place);
  return wrap(isa<Constant>(trips) ? trips : IRBuilder<>(place).CreateFreeze(trips));
}

bool scratch_dominates(Scratch *scratch, LLVMBasicBlockRef first, LLVMBasicBlockRef second) {
  return scratch->get<DominatorTreeAnalysis>().dominates(unwrap(first), unwrap(second));
}
