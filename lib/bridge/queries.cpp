// Questions to LLVM's analyses, and edits that the C API cannot make.
#include "scratch.h"
#include "versions.h"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/Analysis/Loads.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Operator.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/Utils/SSAUpdater.h>

using namespace llvm;

static Loop *loopOf(Scratch *scratch, LLVMBasicBlockRef block) {
  return scratch->get<LoopAnalysis>().getLoopFor(unwrap(block));
}

static LLVMBasicBlockRef headerOf(const Loop *loop) { return loop ? wrap(loop->getHeader()) : nullptr; }

LLVMValueRef number_loaded_from(LLVMValueRef load, LLVMValueRef object, LLVMValueRef contents) {
  LoadInst &access = *unwrap<LoadInst>(load);
  const DataLayout &layout = access.getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(access.getPointerOperandType()), 0);
  if (access.getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true) != unwrap(object))
    return nullptr;
  Constant *entry = ConstantFoldLoadFromConst(unwrap<Constant>(contents), access.getType(), offset, layout);
  return isa_and_nonnull<ConstantInt, ConstantFP>(entry) ? wrap(entry) : nullptr;
}

LLVMBasicBlockRef scratch_loop_header(Scratch *scratch, LLVMBasicBlockRef block) {
  return headerOf(loopOf(scratch, block));
}

LLVMBasicBlockRef scratch_outer_header(Scratch *scratch, LLVMBasicBlockRef header) {
  return headerOf(loopOf(scratch, header)->getParentLoop());
}

LLVMMetadataRef scratch_loop_location(Scratch *scratch, LLVMBasicBlockRef header) {
  return wrap(loopOf(scratch, header)->getStartLoc().get());
}

bool scratch_loop_must_progress(Scratch *scratch, LLVMBasicBlockRef header) {
  const Loop *loop = loopOf(scratch, header);
  return isMustProgress(loop) ||
         !isa<SCEVCouldNotCompute>(scratch->get<ScalarEvolutionAnalysis>().getSymbolicMaxBackedgeTakenCount(loop));
}

LLVMMetadataRef scratch_loop_property(Scratch *scratch, LLVMBasicBlockRef header, const char *name) {
  return wrap(findOptionMDForLoop(loopOf(scratch, header), name));
}

void scratch_loop_add_property(Scratch *scratch, LLVMBasicBlockRef header, const char *name) {
  Loop *loop = loopOf(scratch, header);
  if (!loop) return; // It cannot be reached.
  LLVMContext &context = scratch->module->getContext();
  MDNode *property = MDNode::get(context, MDString::get(context, name));
  loop->setLoopID(makePostTransformationMetadata(context, loop->getLoopID(), {}, {property}));
}

bool is_dereferenceable(LLVMModuleRef module, LLVMValueRef pointer, int64_t offset, int bytes, int alignment) {
  const DataLayout &layout = unwrap(module)->getDataLayout();
  bool mayBeNull = false, mayBeFreed = false;
  uint64_t known = unwrap(pointer)->getPointerDereferenceableBytes(layout, mayBeNull, mayBeFreed);
  return !mayBeNull && offset >= 0 && uint64_t(offset) + bytes <= known &&
         commonAlignment(unwrap(pointer)->getPointerAlignment(layout), offset) >= Align(alignment);
}

static const SCEV *unwrapEvolution(EvolutionRef evolution) { return reinterpret_cast<const SCEV *>(evolution); }

EvolutionRef scratch_evolution(Scratch *scratch, LLVMValueRef value) {
  auto *instruction = unwrap<Instruction>(value);
  const Loop *loop = loopOf(scratch, wrap(instruction->getParent()));
  return reinterpret_cast<EvolutionRef>(scratch->get<ScalarEvolutionAnalysis>().getSCEVAtScope(instruction, loop));
}

EvolutionRef scratch_back_edge_count(Scratch *scratch, LLVMBasicBlockRef header) {
  return reinterpret_cast<EvolutionRef>(
      scratch->get<ScalarEvolutionAnalysis>().getBackedgeTakenCount(loopOf(scratch, header)));
}

EvolutionNode evolution_node(EvolutionRef evolution) {
  const SCEV *scev = unwrapEvolution(evolution);
  EvolutionNode node = {};
  if (isa<SCEVCouldNotCompute>(scev)) return node;
  node.bits = int(scev->getType()->getScalarSizeInBits());
  node.count = int(scev->operands().size());
  if (const auto *operation = dyn_cast<SCEVNAryExpr>(scev)) node.no_signed_wrap = operation->hasNoSignedWrap();
  if (const auto *constant = dyn_cast<SCEVConstant>(scev)) node.value = wrap(constant->getValue());
  if (const auto *unknown = dyn_cast<SCEVUnknown>(scev)) node.value = wrap(unknown->getValue());
  if (const auto *recurrence = dyn_cast<SCEVAddRecExpr>(scev)) node.header = headerOf(recurrence->getLoop());
  switch (scev->getSCEVType()) {
  case scConstant:
  case scUnknown: node.kind = EVOLUTION_VALUE; break;
  case scAddExpr: node.kind = EVOLUTION_SUM; break;
  case scMulExpr: node.kind = EVOLUTION_PRODUCT; break;
  case scSMaxExpr: node.kind = EVOLUTION_SIGNED_MAX; break;
  case scSMinExpr: node.kind = EVOLUTION_SIGNED_MIN; break;
  case scTruncate: node.kind = EVOLUTION_TRUNCATE; break;
  case scZeroExtend: node.kind = EVOLUTION_ZERO_EXTEND; break;
  case scSignExtend: node.kind = EVOLUTION_SIGN_EXTEND; break;
  case scAddRecExpr: node.kind = node.count == 2 ? EVOLUTION_RECURRENCE : EVOLUTION_OTHER; break;
  default: break;
  }
  return node;
}

EvolutionRef evolution_operand(EvolutionRef evolution, int index) {
  return reinterpret_cast<EvolutionRef>(unwrapEvolution(evolution)->operands()[index]);
}

LLVMBasicBlockRef split_block_before(LLVMValueRef instruction) {
  auto *first = unwrap<Instruction>(instruction);
  return wrap(first->getParent()->splitBasicBlock(first));
}

void merge_definitions(LLVMValueRef original, LLVMValueRef replacement, LLVMBasicBlockRef block) {
  auto *definition = unwrap<Instruction>(original);
  SSAUpdater updater;
  updater.Initialize(definition->getType(), definition->getName());
  updater.AddAvailableValue(definition->getParent(), definition);
  updater.AddAvailableValue(unwrap(block), unwrap(replacement));
  SmallVector<Use *> uses(make_pointer_range(definition->uses()));
  for (Use *use : uses) {
    auto *user = cast<Instruction>(use->getUser());
    if (isa<PHINode>(user) || user->getParent() != definition->getParent()) updater.RewriteUse(*use);
  }
  updater.UpdateDebugValues(definition);
}

LLVMMetadataRef self_referential_node(LLVMContextRef context, const LLVMMetadataRef *operands, int count) {
  SmallVector<Metadata *> all{nullptr};
  for (int i = 0; i < count; i++) all.push_back(unwrap(operands[i]));
  MDNode *node = MDNode::getDistinct(*unwrap(context), all);
  node->replaceOperandWith(0, node);
  return wrap(node);
}

LLVMMetadataRef access_group(LLVMContextRef context) { return wrap(MDNode::getDistinct(*unwrap(context), {})); }

bool link_assembly(LLVMModuleRef module, const char *text) {
  LLVMContext &context = unwrap(module)->getContext();
  bool discards = context.shouldDiscardValueNames();
  context.setDiscardValueNames(false);
  SMDiagnostic error;
  // Parsing into the module itself would strip its debug information.
  std::unique_ptr<Module> parsed = parseAssemblyString(text, error, context);
  context.setDiscardValueNames(discards);
  if (!parsed) return false;
  for (Function &function : make_early_inc_range(*parsed)) {
    if (function.isDeclaration()) {
      function.replaceAllUsesWith(
          unwrap(module)->getOrInsertFunction(function.getName(), function.getFunctionType()).getCallee());
      continue;
    }
    function.removeFromParent();
    unwrap(module)->getFunctionList().push_back(&function);
  }
  for (GlobalVariable &variable : make_early_inc_range(parsed->globals())) {
    variable.removeFromParent();
    unwrap(module)->insertGlobalVariable(&variable);
  }
  return true;
}

int decompose_gep(LLVMModuleRef module, LLVMValueRef gep, int64_t *constant, LLVMValueRef *indices, int64_t *scales,
                  int capacity) {
  const DataLayout &layout = unwrap(module)->getDataLayout();
  auto *address = cast<GEPOperator>(unwrap(gep));
  unsigned bits = layout.getIndexTypeSizeInBits(address->getType());
  SmallVector<std::pair<Value *, APInt>, 4> variables;
  APInt offset(bits, 0);
  if (bits > 64 || !collectOffset(*address, layout, offset, variables) || int(variables.size()) > capacity) return -1;
  *constant = offset.getSExtValue();
  int count = 0;
  for (auto &[index, scale] : variables) {
    if (index->getType()->getScalarSizeInBits() > bits) return -1;
    indices[count] = wrap(index);
    scales[count++] = scale.getSExtValue();
  }
  return count;
}

LLVMValueRef underlying_object(LLVMValueRef pointer) { return wrap(getUnderlyingObject(unwrap(pointer), 16)); }

uint64_t float_constant_bits(LLVMValueRef constant) {
  return unwrap<ConstantFP>(constant)->getValueAPF().bitcastToAPInt().getZExtValue();
}

CallFacts call_facts(LLVMValueRef call) {
  const auto &site = *unwrap<CallBase>(call);
  const Function *callee = site.getCalledFunction();
  CallFacts facts = {};
  if (!callee || site.hasOperandBundles() || site.isMustTailCall() || site.isStrictFP()) return facts;
  facts.is_pure = site.doesNotAccessMemory() && site.doesNotThrow() && site.willReturn() && !site.isConvergent() &&
                  !site.cannotDuplicate();
  facts.is_widenable = facts.is_arithmetic = isTriviallyVectorizable(callee->getIntrinsicID());
  for (unsigned i = 0; facts.is_widenable && i < site.arg_size(); i++)
    facts.is_widenable = site.getArgOperand(i)->getType() == site.getType() || site.paramHasAttr(i, Attribute::ImmArg);
  // Lowering names the vector form by its result type alone, and widens every operand of that type.
  for (unsigned i = 0; facts.is_widenable && i < site.arg_size(); i++)
    facts.is_widenable =
        !isOverloadedAt(callee->getIntrinsicID(), int(i)) &&
        !(site.getArgOperand(i)->getType() == site.getType() && site.paramHasAttr(i, Attribute::ImmArg));
  return facts;
}
