/* Counters that a flat loop wraps by hand, in place of a remainder:
 *
 *   if (++x == width) x = 0, y++;
 *
 * They are guessed to be the column and the row of the loop, and after the walk that is proved by induction. */
#include "../lifter.h"

static LLVMValueRef next_value(const Loop *loop, LLVMValueRef phi) { return incoming_value(phi, loop->latch); }

/* The comparison or remainder by which the phi returns to 0, its first value; or null. */
static LLVMValueRef reset_of(const Loop *loop, LLVMValueRef phi) {
  LLVMValueRef start = incoming_value(phi, loop->preheader), next = next_value(loop, phi);
  if (!LLVMIsAConstantInt(start) || !LLVMIsNull(start)) return NULL;
  bool is_reset =
      LLVMIsASelectInst(next) && (LLVMIsNull(LLVMGetOperand(next, 1)) || LLVMIsNull(LLVMGetOperand(next, 2)));
  LLVMValueRef reset = is_reset ? LLVMIsAICmpInst(LLVMGetOperand(next, 0))
                       : opcode_of(next) == LLVMSRem || opcode_of(next) == LLVMURem ? next
                                                                                    : NULL;
  LLVMValueRef tested = reset ? LLVMGetOperand(reset, 0) : NULL;
  return tested && (tested == phi || (opcode_of(tested) == LLVMAdd && LLVMGetOperand(tested, 0) == phi)) ? reset : NULL;
}

static LLVMValueRef find_column(const Loop *loop) {
  EACH_INSTRUCTION(phi, loop->header->ref)
    if (LLVMIsAPHINode(phi) && reset_of(loop, phi)) return phi;
  return NULL;
}

const Form *wrapping_length(Lifter *lifter, const Loop *loop) {
  LLVMValueRef column = find_column(loop), reset = column ? reset_of(loop, column) : NULL;
  const Form *bound = reset && invariant_of(lifter, LLVMGetOperand(reset, 1))
                          ? exact_form(lifter, LLVMGetOperand(reset, 1), true)
                          : NULL;
  if (!bound) return NULL;
  unsigned outcomes = LLVMIsAICmpInst(reset) ? comparison_of(reset) % COMPARE_UNSIGNED : COMPARE_EQUAL;
  int beyond = (LLVMGetOperand(reset, 0) == column) +
               (outcomes == COMPARE_GREATER || outcomes == (COMPARE_LESS | COMPARE_EQUAL));
  return form_create(lifter, (Form){.poly = poly_add(lifter->arena, bound->poly, poly_constant(lifter->arena, beyond)),
                                    .pending = bound->pending});
}

static bool depends_on(LLVMValueRef value, LLVMValueRef test, int hops) {
  for (int i = 0; hops && LLVMIsAInstruction(value) && !LLVMIsAPHINode(value) && i < LLVMGetNumOperands(value); i++)
    if (depends_on(LLVMGetOperand(value, i), test, hops - 1)) return true;
  return value == test;
}

void guess_wrapping_counters(Lifter *lifter, const LoopModel *loop, Rows *rows) {
  LLVMValueRef column = find_column(loop->loop), reset = reset_of(loop->loop, column);
  EACH_INSTRUCTION(phi, loop->loop->header->ref) {
    if (!LLVMIsAPHINode(phi)) break;
    LLVMValueRef start = incoming_value(phi, loop->loop->preheader);
    if (phi != column &&
        !(LLVMIsAConstantInt(start) && LLVMIsNull(start) && depends_on(next_value(loop->loop, phi), reset, 2)))
      continue;
    table_put(lifter->arena, &lifter->forms, phi,
              form_create(lifter, (Form){.poly = counter_poly(lifter, loop->dim + (phi == column))}));
    PUSH(lifter->arena, rows->guessed, phi);
  }
}

bool confirm_wrapping_counters(Lifter *lifter, const LoopModel *loop) {
  if (!loop->rows->guessed.count) return true;
  Arena *arena = lifter->arena;
  BlockModel *latch = block_model(lifter, loop->loop->latch);
  const Poly *row = counter_poly(lifter, loop->dim), *one = poly_constant(arena, 1);
  const Poly *column = poly_add(arena, counter_poly(lifter, loop->dim + 1), one);
  isl_set *at_end = KEEP(
      arena, isl_pw_aff_zero_set(poly_function(lifter, poly_sub(arena, column, loop->rows->extents[1]), loop->depth)));
  EACH(phi, loop->rows->guessed) {
    const Form *next = plain_form(lifter, next_value(loop->loop, phi));
    const Poly *expected = poly_equal(form_of(lifter, phi)->poly, row)
                               ? poly_add(arena, row, only_within(lifter, at_end, one))
                               : poly_sub(arena, column, only_within(lifter, at_end, column));
    const Poly *error = poly_sub(arena, next->poly, expected);
    if (!poly_is_affine(lifter, error) ||
        !set_was_empty(isl_set_intersect(isl_pw_aff_non_zero_set(poly_function(lifter, error, loop->depth)),
                                         COPY(loop->iterations))))
      return false;
    commit(lifter, next->pending, latch);
  }
  return true;
}
