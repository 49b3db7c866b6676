/* Loops that append to a vector. Its inlined code compares the end of the elements with that of the block, and takes a
 * cold edge to grow. Lifting follows the two ends if the loop carries them in variables, so those of a vector in memory
 * get copies there. */
#include "prepare.h"

/* The comparison that decides on growth, in the loop itself; or null. */
static LLVMValueRef growth_test(const Loop *loop) {
  EACH(member, loop->members)
    EACH(edge, member->out)
      if (edge->grows && member->loop == loop && loop->preheader && loop->latch &&
          LLVMIsABranchInst(terminator_of(member)))
        return LLVMIsAICmpInst(LLVMGetCondition(terminator_of(member)));
  return NULL;
}

/* One end of a vector in memory, and what the warm blocks of a loop do with it. */
typedef struct {
  Arena *arena;
  Scratch *scratch;
  LLVMModuleRef module;
  LLVMValueRef load;
  Spot field;
  ValueList accesses;
  BasicBlockList returns; /* The cold blocks that lead back into the loop. */
} End;

static bool note_instruction(End *end, LLVMValueRef instruction) {
  bool is_store = LLVMIsAStoreInst(instruction) != NULL;
  if (is_call(instruction)) return classify_call(instruction) != CALL_OPAQUE && classify_call(instruction) <= CALL_PURE;
  if (instruction_refusal(end->module, instruction)) return false;
  if (!is_store && !LLVMIsALoadInst(instruction)) return true;
  Spot own = spot_of(end->module, instruction);
  LLVMTypeRef type = LLVMTypeOf(is_store ? LLVMGetOperand(instruction, 0) : instruction);
  if (own.root == end->field.root && own.offset == end->field.offset && type == LLVMTypeOf(end->load)) {
    PUSH(end->arena, end->accesses, instruction);
    return true;
  }
  return !is_store || !scratch_types_may_alias(end->scratch, end->load, instruction) ||
         (own.root == end->field.root && type == LLVMTypeOf(end->load) &&
          (own.offset - end->field.offset) % LLVMPointerSize(LLVMGetModuleDataLayout(end->module)) == 0);
}

static bool survey_loop(End *end, const Cfg *cfg, const Loop *loop) {
  EACH(block, cfg->order) {
    if (!loop_contains(loop, block)) continue;
    EACH_INSTRUCTION(instruction, block->ref)
      if (!note_instruction(end, instruction)) return false;
    EACH_USE(use, LLVMBasicBlockAsValue(block->ref)) {
      LLVMValueRef jump = LLVMGetUser(use);
      const Block *from = cfg_block_of(cfg, jump);
      if (from && from->order) continue;
      if (!from || !LLVMIsABranchInst(jump)) return false;
      PUSH(end->arena, end->returns, from->ref);
    }
  }
  return true;
}

static bool can_carry(End *end, const Cfg *cfg, const Loop *loop) {
  if (!LLVMIsALoadInst(end->load) || LLVMGetTypeKind(LLVMTypeOf(end->load)) != LLVMPointerTypeKind) return false;
  end->field = spot_of(end->module, end->load);
  const Block *home = cfg_block_of(cfg, end->field.root);
  return !(home && loop_contains(loop, home)) &&
         is_dereferenceable(end->module, end->field.root, end->field.offset,
                            (int)LLVMPointerSize(LLVMGetModuleDataLayout(end->module)),
                            (int)LLVMGetAlignment(end->load)) &&
         survey_loop(end, cfg, loop);
}

static void refresh(const End *end, LLVMBuilderRef builder, LLVMValueRef copy, LLVMBasicBlockRef block) {
  LLVMContextRef context = LLVMGetModuleContext(end->module);
  LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(block));
  LLVMValueRef offset = LLVMConstInt(LLVMInt64TypeInContext(context), (uint64_t)end->field.offset, true);
  LLVMValueRef load = LLVMInstructionClone(end->load);
  LLVMSetOperand(load, 0, LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), end->field.root, &offset, 1, ""));
  LLVMInsertIntoBuilder(builder, load);
  LLVMBuildStore(builder, load, copy);
}

static void carry(const End *end, LLVMBuilderRef builder, const Loop *loop) {
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(scratch_function(end->scratch))));
  LLVMValueRef copy = LLVMBuildAlloca(builder, LLVMTypeOf(end->load), "");
  refresh(end, builder, copy, loop->preheader->ref);
  EACH(block, end->returns) refresh(end, builder, copy, block);
  EACH(access, end->accesses) {
    LLVMPositionBuilderBefore(builder, access);
    if (LLVMIsAStoreInst(access))
      LLVMBuildStore(builder, LLVMGetOperand(access, 0), copy);
    else
      LLVMSetOperand(access, 0, copy);
  }
}

bool carry_vector_ends(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  const Cfg *cfg = cfg_build(arena, scratch);
  EACH(loop, cfg->loops) {
    LLVMValueRef test = growth_test(loop);
    End ends[2];
    bool is_possible = test != NULL;
    for (unsigned i = 0; is_possible && i < 2; i++) {
      ends[i] = (End){arena, scratch, LLVMGetGlobalParent(scratch_function(scratch)), .load = LLVMGetOperand(test, i)};
      is_possible = can_carry(&ends[i], cfg, loop);
    }
    if (!is_possible || ends[0].load == ends[1].load) continue;
    for (int i = 0; i < 2; i++) carry(&ends[i], builder, loop);
    scratch_changed(scratch);
    return true;
  }
  return false;
}

/* The bytes by which an iteration moves the pointer, if nothing grows; 0 unless that is a constant. */
static int64_t step_without_growth(Scratch *scratch, const Cfg *cfg, const Loop *loop, LLVMValueRef phi) {
  LLVMModuleRef module = LLVMGetGlobalParent(scratch_function(scratch));
  int64_t step = 0;
  for (LLVMValueRef at = incoming_value(phi, loop->latch); at != phi;) {
    const Block *block = cfg_block_of(cfg, at);
    int64_t bytes = 0, scale;
    LLVMValueRef index;
    if (!block || block->loop != loop) return 0;
    if (LLVMIsAPHINode(at) && block->in.count == 1) {
      at = incoming_value(at, block->in.items[0]->from);
      continue;
    }
    if (!LLVMIsAGetElementPtrInst(at) || decompose_gep(module, at, &bytes, &index, &scale, 1) != 0 || bytes <= 0 ||
        bytes > INT16_MAX)
      return 0;
    step += bytes;
    at = LLVMGetOperand(at, 0);
  }
  return step;
}

Appending appending_of(Scratch *scratch, const Cfg *cfg, const Loop *loop) {
  LLVMValueRef test = growth_test(loop);
  if (!test) return (Appending){0};
  Appending found = {LLVMGetOperand(test, 0), .limit = LLVMGetOperand(test, 1)};
  if (!is_header_phi(loop, found.end) || !is_header_phi(loop, found.limit)) return (Appending){0};
  if (!step_without_growth(scratch, cfg, loop, found.end)) found = (Appending){found.limit, .limit = found.end};
  LLVMValueRef first = incoming_value(found.limit, loop->preheader);
  if (LLVMIsAConstantPointerNull(first) || LLVMIsALoadInst(first))
    found.step = step_without_growth(scratch, cfg, loop, found.end);
  return found;
}
