/* Forms of what programs write for sizes that are powers of two:
 *
 *   u[(y << bits) | ((x + 1) & (n - 1))]      is      u[y*n + (x + 1) % n]
 *
 * The guard tests that the mask is one less than a power of two. */
#include "../lifter.h"
#include "sluice/bridge_calls.h"

static bool is_one(LLVMValueRef value) { return LLVMIsAConstantInt(value) && LLVMConstIntGetZExtValue(value) == 1; }

/* The program's own `1 << bits`, if the region can use it. Its loops mostly run up to that. */
static LLVMValueRef power_in_source(Lifter *lifter, LLVMValueRef bits) {
  EACH_USE(use, bits) {
    LLVMValueRef user = LLVMGetUser(use);
    if (opcode_of(user) == LLVMShl && is_one(LLVMGetOperand(user, 0)) && !is_inside(lifter, user) &&
        scratch_dominates(lifter->scratch, LLVMGetInstructionParent(user), lifter->region->entry) &&
        LLVMGetInstructionParent(user) != lifter->region->entry)
      return user;
  }
  return NULL;
}

/* What the shift multiplies by, modulo its width; or null. */
static const Form *factor_of_shift(Lifter *lifter, LLVMValueRef shift) {
  State *state = lifter->state;
  LLVMValueRef amount = LLVMGetOperand(shift, 1);
  const Expr *bits = LLVMIsAConstant(amount) ? NULL : invariant_of(lifter, amount);
  if (!bits || poly_is_constant(plain_form(lifter, amount)->poly, &(int64_t){0})) return NULL;
  LLVMValueRef known = power_in_source(lifter, amount);
  if (known) return opaque_form(lifter, known);
  const Symbol *power =
      state_derive_symbol(state, expr_binary(state, OP_SHL, expr_constant(state, bits->type, 1), bits));
  return form_create(lifter, (Form){.poly = poly_variable(lifter->arena, power->index), .is_signed = true});
}

const Form *shifted_form(Lifter *lifter, LLVMValueRef shift) {
  LLVMValueRef left = LLVMGetOperand(shift, 0);
  /* A mask reaches us as ~(-1 << bits). Other fixed values stay symbols of their own. */
  bool is_mask = LLVMIsAConstantInt(left) && LLVMConstIntGetSExtValue(left) == -1;
  const Form *a = plain_form(lifter, left);
  if (poly_has_data(lifter, a->poly) || (poly_is_invariant(a->poly) && !is_mask)) return NULL;
  const Form *factor = factor_of_shift(lifter, shift);
  return factor ? form_create(lifter, (Form){.poly = poly_mul(lifter->arena, a->poly, factor->poly),
                                             .pending = merge_obligations(lifter, a->pending, factor->pending)})
                : NULL;
}

const Form *joined_bits_form(Lifter *lifter, LLVMValueRef value) {
  Arena *arena = lifter->arena;
  for (int side = 0; side < 2; side++) {
    LLVMValueRef shift = LLVMGetOperand(value, side);
    const Form *factor = opcode_of(shift) == LLVMShl ? factor_of_shift(lifter, shift) : NULL;
    if (!factor) continue;
    const Form *high = plain_form(lifter, shift), *low = plain_form(lifter, LLVMGetOperand(value, !side));
    const Poly *room = poly_sub(arena, poly_sub(arena, factor->poly, low->poly), poly_constant(arena, 1));
    if (poly_is_invariant(high->poly) || poly_has_data(lifter, high->poly) || !poly_is_affine(lifter, room)) continue;
    const Obligation *pending =
        merge_obligations(lifter, merge_obligations(lifter, high->pending, low->pending), factor->pending);
    pending = oblige_as_guess(lifter, oblige_as_guess(lifter, pending, low->poly, NULL, value), room, NULL, value);
    return form_create(lifter, (Form){.poly = poly_add(arena, high->poly, low->poly), .pending = pending});
  }
  return NULL;
}

/* 1 unless the size is a power of two or 0. */
static const Poly *has_further_bits(Lifter *lifter, const Poly *size) {
  State *state = lifter->state;
  const Expr *whole = expr_of_poly(state, size);
  const Expr *rest =
      expr_binary(state, OP_AND, whole, expr_binary(state, OP_SUB, whole, expr_constant(state, INDEX_TYPE, 1)));
  const Expr *test = expr_compare(state, COMPARE_LESS | COMPARE_GREATER, rest, expr_constant(state, INDEX_TYPE, 0));
  return poly_variable(lifter->arena, state_derive_symbol(state, test)->index);
}

/* The numerator is taken to wrap at most once. It need be right only modulo its width, of which the size is a factor.
 */
static const Form *remainder_form(Lifter *lifter, LLVMValueRef value, const Form *x, const Form *mask) {
  Arena *arena = lifter->arena;
  const Poly *one = poly_constant(arena, 1), *n = poly_add(arena, mask->poly, one), *rest;
  if (!poly_is_affine(lifter, n) || !poly_degree(n) || !poly_is_invariant(n) || poly_constant_term(n) ||
      poly_is_invariant(x->poly) || !poly_divide(arena, x->poly, n, &rest))
    return NULL;
  const Poly *shortfall = poly_sub(arena, n, rest), *room = poly_sub(arena, poly_add(arena, n, shortfall), one);
  if (!poly_is_affine(lifter, rest) || !poly_is_affine(lifter, room)) return NULL;
  int depth = poly_depth(lifter, x->poly);
  isl_pw_aff *plain = KEEP(arena, poly_function(lifter, rest, depth)),
             *size = KEEP(arena, poly_function(lifter, n, depth));
  isl_pw_aff *wrapped = isl_pw_aff_cond(isl_set_indicator_function(isl_pw_aff_ge_set(COPY(plain), COPY(size))),
                                        isl_pw_aff_sub(COPY(plain), COPY(size)), COPY(plain));
  wrapped = isl_pw_aff_cond(isl_set_indicator_function(isl_pw_aff_pos_set(isl_pw_aff_neg(COPY(plain)))),
                            isl_pw_aff_add(COPY(plain), COPY(size)), wrapped);
  const Obligation *pending = merge_obligations(lifter, x->pending, mask->pending);
  pending = oblige(lifter, pending, has_further_bits(lifter, n), 0, 0, value);
  pending = oblige(lifter, pending, n, 1, (int64_t)(UINT64_MAX >> (65 - value_type(lifter, value).bits)), value);
  pending = oblige_as_guess(lifter, pending, poly_add(arena, rest, n), shortfall, value);
  pending = oblige_as_guess(lifter, pending, room, shortfall, value);
  return form_create(lifter, (Form){NULL, function_atom(lifter, wrapped), true, true, pending});
}

const Form *masked_form(Lifter *lifter, LLVMValueRef value) {
  const Form *a = plain_form(lifter, LLVMGetOperand(value, 0)), *b = plain_form(lifter, LLVMGetOperand(value, 1));
  return poly_is_invariant(a->poly) ? remainder_form(lifter, value, b, a) : remainder_form(lifter, value, a, b);
}
