/* Gives each way of a choice by data a load of its own, where a way is clamped or wraps around:
 *
 *   v = a[u[i] > 0 ? i - 1 : min(i + 1, n)];     =>     if (u[i] > 0) v = a[i - 1]; else v = a[min(i + 1, n)];
 *
 * Both subscripts are then affine in pieces. Lifting itself understands ways that lie a fixed distance apart. */
#include "prepare.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_HOPS = 8 };

/* A select, or a phi after a branch whose two ways have at most one block each. */
typedef struct {
  LLVMValueRef test, ways[2];  /* The first is for when the test holds. */
  LLVMBasicBlockRef blocks[2]; /* Those of the ways; null where a way has none. */
} Fork;

static LLVMValueRef only_jump_to(LLVMBasicBlockRef block) {
  LLVMUseRef use = LLVMGetFirstUse(LLVMBasicBlockAsValue(block));
  return use && !LLVMGetNextUse(use) ? LLVMIsABranchInst(LLVMGetUser(use)) : NULL;
}

static Fork fork_of(LLVMValueRef value) {
  if (LLVMIsASelectInst(value))
    return (Fork){LLVMGetOperand(value, 0), .ways = {LLVMGetOperand(value, 1), LLVMGetOperand(value, 2)}};
  Fork fork = {0};
  LLVMValueRef common = NULL;
  for (unsigned i = 0; LLVMIsAPHINode(value) && LLVMCountIncoming(value) == 2 && i < 2; i++) {
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(value, i), first = LLVMGetInstructionParent(value);
    LLVMValueRef branch = LLVMIsABranchInst(LLVMGetBasicBlockTerminator(from));
    bool has_block = branch && !LLVMIsConditional(branch);
    if (has_block) branch = only_jump_to(first = from);
    if (!branch || !LLVMIsConditional(branch) || (common && common != branch)) return (Fork){0};
    int side = LLVMGetSuccessor(common = branch, 0) != first;
    fork.ways[side] = LLVMGetIncomingValue(value, i);
    fork.blocks[side] = has_block ? from : NULL;
  }
  fork.test = fork.ways[0] && fork.ways[1] ? LLVMGetCondition(common) : NULL;
  return fork;
}

/* Whether it clamps a number, or wraps it around. */
static bool bends(LLVMValueRef value) {
  Operator op = LLVMIsAInstruction(value) ? operator_of(value) : OP_NONE;
  return (op >= OP_SMIN && op <= OP_UMAX) || op == OP_SREM || op == OP_UREM ||
         (op == OP_CALL && !strncmp(callee_name(value), "llvm.usub.sat.", strlen("llvm.usub.sat.")));
}

static bool is_arithmetic(LLVMValueRef value) {
  return LLVMIsABinaryOperator(value) || LLVMIsACastInst(value) || LLVMIsAGetElementPtrInst(value) || bends(value);
}

static bool tests_data(LLVMValueRef test) {
  LLVMValueRef left = LLVMIsAICmpInst(test) ? LLVMGetOperand(test, 0) : NULL;
  while (left && LLVMIsACastInst(left)) left = LLVMGetOperand(left, 0);
  return LLVMIsAFCmpInst(test) || (LLVMIsALoadInst(left) && has_variable_index(LLVMGetOperand(left, 0)));
}

static bool is_bent(LLVMValueRef value, int hops) {
  Fork fork = fork_of(value);
  if (fork.test) return !tests_data(fork.test);
  if (bends(value)) return true;
  for (int i = 0; hops && is_arithmetic(value) && i < LLVMGetNumOperands(value); i++)
    if (is_bent(LLVMGetOperand(value, i), hops - 1)) return true;
  return false;
}

static bool is_made_in(LLVMBasicBlockRef block, LLVMValueRef value) {
  return LLVMIsAInstruction(value) && LLVMGetInstructionParent(value) == block;
}

/* Whether what the block does for the value can be done again later. */
static bool can_repeat(LLVMBasicBlockRef block, LLVMValueRef value, int hops) {
  if (!is_made_in(block, value)) return true;
  bool can = hops && (is_arithmetic(value) || LLVMIsASelectInst(value) || LLVMIsAICmpInst(value));
  for (int i = 0; can && i < LLVMGetNumOperands(value); i++)
    can = can_repeat(block, LLVMGetOperand(value, i), hops - 1);
  return can;
}

/* The fork by data from which the value is computed, if a way or its result is bent; or null. */
static LLVMValueRef find_fork(LLVMValueRef value, bool is_bent_later, int hops) {
  Fork fork = fork_of(value);
  if (fork.test && tests_data(fork.test) &&
      (is_bent_later || is_bent(fork.ways[0], MAX_HOPS) || is_bent(fork.ways[1], MAX_HOPS)) &&
      can_repeat(fork.blocks[0], fork.ways[0], MAX_HOPS) && can_repeat(fork.blocks[1], fork.ways[1], MAX_HOPS))
    return value;
  LLVMValueRef found = NULL;
  for (int i = 0; !found && hops && is_arithmetic(value) && i < LLVMGetNumOperands(value); i++)
    found = find_fork(LLVMGetOperand(value, i), is_bent_later || bends(value), hops - 1);
  return found;
}

typedef struct {
  LLVMBuilderRef builder;
  LLVMValueRef chosen, way;
  LLVMBasicBlockRef block; /* That of the way. */
} Side;

/* The value as it is on that side of the fork. */
static LLVMValueRef on_side(const Side *side, LLVMValueRef value, int hops) {
  if (value == side->chosen) return on_side(side, side->way, 0);
  bool is_changed = is_made_in(side->block, value);
  LLVMValueRef copy = is_changed || (hops && is_arithmetic(value)) ? LLVMInstructionClone(value) : NULL;
  for (int i = 0; copy && i < LLVMGetNumOperands(value); i++) {
    LLVMSetOperand(copy, i, on_side(side, LLVMGetOperand(value, i), MAX(0, hops - 1)));
    is_changed |= LLVMGetOperand(copy, i) != LLVMGetOperand(value, i);
  }
  if (is_changed) LLVMInsertIntoBuilder(side->builder, copy);
  if (copy && !is_changed) LLVMDeleteInstruction(copy);
  return is_changed ? copy : value;
}

static bool follows_counter(LLVMBasicBlockRef header, LLVMValueRef value, int hops) {
  Fork fork = hops ? fork_of(value) : (Fork){0};
  if (fork.test)
    return follows_counter(header, fork.ways[0], hops - 1) && follows_counter(header, fork.ways[1], hops - 1);
  bool follows = LLVMIsAPHINode(value) && is_made_in(header, value);
  for (int i = 0; !follows && hops && is_arithmetic(value) && i < LLVMGetNumOperands(value); i++)
    follows = follows_counter(header, LLVMGetOperand(value, i), hops - 1);
  return follows;
}

/* Whether the loop repeats one division for the value. If that is conditional and leads to a masked load, LLVM 22's
 * vectorizer takes the address from the first lane, even where that lane has not divided. */
static bool repeats_division(Scratch *scratch, LLVMBasicBlockRef header, LLVMValueRef value, int hops) {
  if (!LLVMIsAInstruction(value) || scratch_loop_header(scratch, LLVMGetInstructionParent(value)) != header ||
      (LLVMIsAPHINode(value) ? is_made_in(header, value) : !is_arithmetic(value) && !LLVMIsASelectInst(value)))
    return false;
  bool repeats = !hops || (operator_of(value) >= OP_SDIV && operator_of(value) <= OP_UREM &&
                           !LLVMIsAConstantInt(LLVMGetOperand(value, 1)) && !follows_counter(header, value, MAX_HOPS));
  for (int i = 0; !repeats && i < LLVMGetNumOperands(value); i++)
    repeats = repeats_division(scratch, header, LLVMGetOperand(value, i), hops - 1);
  return repeats;
}

static bool is_chosen_load(LLVMValueRef load) {
  return LLVMIsALoadInst(load) && !LLVMGetVolatile(load) && !LLVMGetOrdering(load) &&
         LLVMGetTypeKind(LLVMTypeOf(load)) != LLVMPointerTypeKind &&
         find_fork(LLVMGetOperand(load, 0), false, MAX_HOPS);
}

static void load_on_both_sides(LLVMBuilderRef builder, LLVMValueRef load) {
  LLVMValueRef chosen = find_fork(LLVMGetOperand(load, 0), false, MAX_HOPS);
  if (!chosen) return;
  Fork fork = fork_of(chosen);
  LLVMBasicBlockRef before = LLVMGetInstructionParent(load), after = split_block_before(load), blocks[2];
  LLVMValueRef loads[2];
  for (int i = 0; i < 2; i++) {
    blocks[i] = LLVMInsertBasicBlockInContext(LLVMGetTypeContext(LLVMTypeOf(load)), after, "");
    LLVMPositionBuilderAtEnd(builder, blocks[i]);
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(load));
    loads[i] = LLVMInstructionClone(load);
    LLVMSetOperand(loads[i], 0,
                   on_side(&(Side){builder, chosen, fork.ways[i], fork.blocks[i]}, LLVMGetOperand(load, 0), MAX_HOPS));
    LLVMInsertIntoBuilder(builder, loads[i]);
    LLVMBuildBr(builder, after);
  }
  LLVMInstructionEraseFromParent(LLVMGetBasicBlockTerminator(before));
  LLVMPositionBuilderAtEnd(builder, before);
  LLVMBuildCondBr(builder, fork.test, blocks[0], blocks[1]);
  LLVMPositionBuilderBefore(builder, load);
  LLVMValueRef value = LLVMBuildPhi(builder, LLVMTypeOf(load), "");
  LLVMAddIncoming(value, loads, blocks, 2);
  LLVMReplaceAllUsesWith(load, value);
  LLVMInstructionEraseFromParent(load);
}

bool separate_chosen_loads(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  ValueList loads = collect_instructions(arena, scratch_function(scratch), is_chosen_load), in_loops = {0};
  EACH(load, loads) {
    LLVMBasicBlockRef header = scratch_loop_header(scratch, LLVMGetInstructionParent(load));
    if (header && !repeats_division(scratch, header, LLVMGetOperand(load, 0), 2 * MAX_HOPS))
      PUSH(arena, in_loops, load);
  }
  EACH(load, in_loops) load_on_both_sides(builder, load);
  if (in_loops.count) scratch_changed(scratch);
  return in_loops.count > 0;
}
