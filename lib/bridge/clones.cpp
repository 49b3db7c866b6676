// Clones functions, redirects their calls, and cleans up after the loops that make those calls.
#include "host.h"
#include "sluice/bridge_calls.h"
#include "sluice/bridge_link.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/AttributeMask.h>
#include <llvm/IR/EHPersonalities.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace {

Loop *loopOf(Host *host, BasicBlock &block) {
  return host->analyses.getResult<LoopAnalysis>(*block.getParent()).getLoopFor(&block);
}

SmallVector<CallInst *> throwingCalls(const Loop &loop) {
  SmallVector<CallInst *> calls;
  if (loop.getHeader()->getParent()->doesNotThrow()) return calls;
  for (BasicBlock *block : loop.blocks())
    for (Instruction &instruction : *block)
      if (auto *call = dyn_cast<CallInst>(&instruction); call && !call->doesNotThrow()) calls.push_back(call);
  return calls;
}

// One that the program links already.
Constant *personalityFor(Function &function) {
  return function.hasPersonalityFn() ? function.getPersonalityFn()
                                     : function.getParent()->getFunction("__gxx_personality_v0");
}

// What the function was found to do, and what its new argument makes untrue.
AttributeMask effectAttributes() {
  AttributeMask mask;
  for (auto kind : {Attribute::Memory, Attribute::NoFree, Attribute::Speculatable}) mask.addAttribute(kind);
  return mask;
}

void makeLocal(Function &clone) {
  clone.setVisibility(GlobalValue::DefaultVisibility);
  clone.setDLLStorageClass(GlobalValue::DefaultStorageClass);
  clone.setLinkage(GlobalValue::InternalLinkage);
  clone.setComdat(nullptr);
  clone.eraseMetadata(LLVMContext::MD_type);
}

} // namespace

LLVMBasicBlockRef host_outermost_header(Host *host, LLVMBasicBlockRef block) {
  Loop *loop = loopOf(host, *unwrap(block));
  return loop ? wrap(loop->getOutermostLoop()->getHeader()) : nullptr;
}

int host_loop_depth(Host *host, LLVMBasicBlockRef block) {
  Loop *loop = loopOf(host, *unwrap(block));
  return loop ? static_cast<int>(loop->getLoopDepth()) : 0;
}

bool host_walks_array(Host *host, LLVMValueRef access, LLVMValueRef address) {
  auto &instruction = *unwrap<Instruction>(access);
  const SCEV *evolution =
      host->analyses.getResult<ScalarEvolutionAnalysis>(*instruction.getFunction()).getSCEV(unwrap(address));
  const auto *recurrence = dyn_cast<SCEVAddRecExpr>(evolution);
  return recurrence && recurrence->isAffine() && recurrence->getLoop() == loopOf(host, *instruction.getParent());
}

void host_changed(Host *host, LLVMValueRef function) {
  host->analyses.clear(*unwrap<Function>(function), unwrap(function)->getName());
}

bool can_call_on_leaving(Host *host, LLVMBasicBlockRef header) {
  Function &function = *unwrap(header)->getParent();
  SmallVector<CallInst *> calls = throwingCalls(*loopOf(host, *unwrap(header)));
  if (function.hasPersonalityFn() && classifyEHPersonality(function.getPersonalityFn()) != EHPersonality::GNU_CXX)
    return false;
  return calls.empty() || (personalityFor(function) && none_of(calls, [](CallInst *call) {
                             return call->isInlineAsm() || isa<IntrinsicInst>(call) || call->hasOperandBundles();
                           }));
}

void call_on_leaving(Host *host, LLVMBasicBlockRef header, LLVMValueRef cleanup, LLVMValueRef pointer) {
  Function &function = *unwrap(header)->getParent();
  const Loop &loop = *loopOf(host, *unwrap(header));
  SmallVector<BasicBlock *> exits;
  loop.getUniqueExitBlocks(exits);
  SmallVector<CallInst *> calls = throwingCalls(loop);
  IRBuilder<> builder(function.getContext());
  if (!calls.empty()) {
    function.setPersonalityFn(personalityFor(function));
    exits.push_back(BasicBlock::Create(function.getContext(), "sluice.unwind", &function));
    builder.SetInsertPoint(exits.back());
    LandingPadInst *pad = builder.CreateLandingPad(StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 0);
    pad->setCleanup(true);
    builder.CreateResume(pad);
  }
  for (CallInst *call : calls) changeToInvokeAndSplitBasicBlock(call, exits.back());
  for (BasicBlock *exit : exits) {
    builder.SetInsertPoint(exit->getFirstInsertionPt());
    builder.CreateCall(unwrap<Function>(cleanup), {unwrap(pointer)});
  }
  host_changed(host, wrap(&function));
}

bool can_clone(LLVMValueRef function) {
  Function &own = *unwrap<Function>(function);
  if (own.isVarArg() || own.hasPrefixData() || own.hasPrologueData() || own.hasSection()) return false;
  for (BasicBlock &block : own)
    if (block.hasAddressTaken()) return false;
  return none_of(instructions(own), [](Instruction &instruction) {
    auto *call = dyn_cast<CallBase>(&instruction);
    return call && (call->isInlineAsm() || call->cannotDuplicate() || call->isMustTailCall());
  });
}

LLVMValueRef clone_with_pointer(LLVMValueRef function, const char *suffix, LLVMValueRef *values, int count) {
  Function &source = *unwrap<Function>(function);
  SmallVector<Type *> parameters(source.getFunctionType()->params());
  parameters.push_back(PointerType::getUnqual(source.getContext()));
  Function *clone = Function::Create(FunctionType::get(source.getReturnType(), parameters, false),
                                     GlobalValue::ExternalLinkage, source.getName() + suffix, source.getParent());
  ValueToValueMapTy map;
  for (auto [from, to] : zip(source.args(), clone->args())) map[&from] = &to;
  SmallVector<ReturnInst *> returns;
  CloneFunctionInto(clone, &source, map, CloneFunctionChangeType::LocalChangesOnly, returns);
  makeLocal(*clone);
  clone->removeFnAttrs(effectAttributes());
  for (int i = 0; i < count; i++) values[i] = wrap(map.lookup(unwrap(values[i])));
  return wrap(clone);
}

LLVMValueRef clone_with_constants(LLVMValueRef function, const LLVMValueRef *constants) {
  Function &source = *unwrap<Function>(function);
  ValueToValueMapTy map;
  Function *clone = CloneFunction(&source, map);
  clone->setName(source.getName() + ".sized");
  clone->addFnAttr(GENERAL_ATTRIBUTE, source.getName());
  makeLocal(*clone);
  for (Argument &argument : clone->args())
    if (constants && constants[argument.getArgNo()])
      argument.replaceAllUsesWith(unwrap(constants[argument.getArgNo()]));
  for (Instruction &instruction : instructions(*clone))
    if (Constant *folded = instruction.isBinaryOp() || instruction.isCast()
                               ? ConstantFoldInstruction(&instruction, source.getDataLayout())
                               : nullptr)
      instruction.replaceAllUsesWith(folded);
  return wrap(clone);
}

bool is_sized_copy(LLVMValueRef function) { return unwrap<Function>(function)->hasFnAttribute(GENERAL_ATTRIBUTE); }

void redirect_call(LLVMValueRef call, LLVMValueRef callee, LLVMValueRef pointer, bool keeps_attributes) {
  auto &old = *unwrap<CallBase>(call);
  Function &target = *unwrap<Function>(callee);
  SmallVector<Value *> arguments(old.arg_begin(), old.arg_begin() + target.arg_size() - 1);
  arguments.push_back(unwrap(pointer));
  IRBuilder<> builder(&old);
  auto *invoke = dyn_cast<InvokeInst>(&old);
  CallBase *site = invoke ? static_cast<CallBase *>(builder.CreateInvoke(&target, invoke->getNormalDest(),
                                                                         invoke->getUnwindDest(), arguments))
                          : builder.CreateCall(&target, arguments);
  site->setCallingConv(target.getCallingConv());
  if (keeps_attributes)
    site->setAttributes(old.getAttributes().removeFnAttributes(old.getContext(), effectAttributes()));
  old.replaceAllUsesWith(site);
  old.eraseFromParent();
}
