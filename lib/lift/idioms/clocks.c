/* Time loops that count in reals:
 *
 *   for (t = 0; t < end; t += dt) …
 *
 * How often that runs depends on how each sum is rounded. So the guard runs the clock by itself first, and its count is
 * then an ordinary bound. */
#include "../lifter.h"

/* Whether the branch is the only way out of a loop that holds others, and is reached in each iteration. */
static bool ends_time_loop(Lifter *lifter, const Block *block) {
  const Loop *loop = block->loop;
  const Edge *exit = sole_exit(lifter->arena, loop);
  return exit && exit->from == block && (block == loop->header || block == loop->latch) && has_inner_loop(loop);
}

/* The phi of the loop's header that the value is, or to which it adds; otherwise null. */
static LLVMValueRef clock_in(const Loop *loop, LLVMValueRef value) {
  for (int i = -1; i < (opcode_of(value) == LLVMFAdd ? 2 : 0); i++) {
    LLVMValueRef phi = i < 0 ? value : LLVMGetOperand(value, i);
    if (is_header_phi(loop, phi) && (i < 0 || incoming_value(phi, loop->latch) == value)) return phi;
  }
  return NULL;
}

/* Without `end` unless operand `side` of the comparison is a clock, and all that goes into it is fixed. */
static Clock read_clock(Lifter *lifter, const Loop *loop, LLVMValueRef test, int side) {
  LLVMValueRef now = LLVMGetOperand(test, side), phi = clock_in(loop, now);
  LLVMValueRef next = phi ? incoming_value(phi, loop->latch) : NULL;
  if (!next || opcode_of(next) != LLVMFAdd || (LLVMGetOperand(next, 0) != phi && LLVMGetOperand(next, 1) != phi))
    return (Clock){0};
  Clock clock = {.start = invariant_of(lifter, incoming_value(phi, loop->preheader)),
                 .step = invariant_of(lifter, LLVMGetOperand(next, LLVMGetOperand(next, 0) == phi))};
  if (!clock.start || !clock.step) return (Clock){0};
  if (now == next) clock.start = expr_binary(lifter->state, OP_FADD, clock.start, clock.step);
  clock.end = invariant_of(lifter, LLVMGetOperand(test, !side));
  return clock;
}

const Poly *ticks_left(Lifter *lifter, LLVMValueRef test, bool *goes_on_if_true) {
  LLVMUseRef use = LLVMGetFirstUse(test);
  LLVMValueRef branch = use && !LLVMGetNextUse(use) ? LLVMIsABranchInst(LLVMGetUser(use)) : NULL;
  const BlockModel *block = branch ? block_model_of(lifter, branch) : NULL;
  if (!block || !block->loop->loop || block->loop->dim || !ends_time_loop(lifter, block->block)) return NULL;
  const Loop *loop = block->block->loop;
  *goes_on_if_true = loop_contains(loop, block->block->out.items[0]->to);
  unsigned outcomes = *goes_on_if_true ? comparison_of(test) : ~comparison_of(test) & (2 * COMPARE_UNORDERED - 1);
  Clock clock = read_clock(lifter, loop, test, 0);
  clock.outcomes = outcomes;
  if (!clock.end) {
    clock = read_clock(lifter, loop, test, 1);
    clock.outcomes = mirrored_outcomes(outcomes);
  }
  if (!clock.end) return NULL;
  Arena *arena = lifter->arena;
  Symbol *symbol = state_add_symbol(lifter->state, SYMBOL_TICKS, (Type){TYPE_INTEGER, 32},
                                    state_unique_name(lifter->state, "ticks"));
  symbol->clock = arena_copy(arena, &clock, sizeof clock);
  const Poly *ticks = poly_variable(arena, symbol->index);
  isl_pw_aff *excess = poly_function(lifter, poly_sub(arena, ticks, poly_constant(arena, MAX_TICKS)), 0);
  assume_outside(lifter, isl_set_params(isl_pw_aff_nonneg_set(excess)), value_location(lifter, test),
                 "its clock takes too many steps");
  return poly_sub(arena, ticks, iteration_number(lifter, block->loop));
}
