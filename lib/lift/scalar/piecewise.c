/* Forms of the operations that are affine only in pieces: divisions, masks and extrema. Each becomes an atom
 * that isl understands. */
#include "../lifter.h"

static void add_fact(Lifter *lifter, __isl_take isl_set *fact) {
  State *state = lifter->state;
  isl_set *context = KEEP(lifter->arena, isl_set_intersect(COPY(state->context), isl_set_params(fact)));
  if (context) state->context = context;
}

/* An invariant quotient is a symbol, so that it can be a stride. isl learns how it relates to its numerator. */
static const Form *invariant_quotient(Lifter *lifter, LLVMValueRef value, const Form *numerator, int64_t divisor) {
  const Form *quotient = opaque_form(lifter, value);
  const Form *plain = plain_form(lifter, LLVMGetOperand(value, 0));
  LLVMOpcode opcode = opcode_of(value);
  if (!plain->is_signed || plain->pending || !poly_is_invariant(quotient->poly) || poly_degree(numerator->poly) > 1 ||
      opcode == LLVMUDiv || opcode == LLVMLShr || divisor > 1 << 16 || LLVMGetExact(value))
    return quotient;
  /* No-wrap flags hold only where the code runs, so the relation is checked. */
  const Poly *rest = poly_sub(lifter->arena, numerator->poly, poly_scale(lifter->arena, quotient->poly, divisor));
  if (!poly_is_affine(lifter, rest)) return quotient;
  isl_pw_aff *function = poly_function(lifter, rest, 0);
  isl_pw_aff *limit = poly_function(lifter, poly_constant(lifter->arena, divisor), 0);
  isl_set *below = isl_pw_aff_le_set(COPY(function), isl_pw_aff_neg(COPY(limit)));
  exclude(lifter, isl_set_params(isl_set_union(below, isl_pw_aff_ge_set(function, limit))),
          value_location(lifter, value), "a size overflows");
  return quotient;
}

/* The graph will not show the division, but the original pays for it in the loop that changes its numerator. */
static void count_division(Lifter *lifter, LoopModel *loop, const Poly *numerator) {
  while (loop->parent && loop->dim >= poly_depth(lifter, numerator)) loop = loop->parent;
  loop->divisions++;
}

/* Divides x = whole * n + rest by a symbolic n. The rest is taken to wrap at most once, as at a periodic boundary. */
static const Form *wrapped_form(Lifter *lifter, LLVMValueRef value) {
  Arena *arena = lifter->arena;
  LLVMOpcode opcode = opcode_of(value);
  const BlockModel *block = is_inside(lifter, value) ? block_model_of(lifter, value) : NULL;
  lifter->premature += !block && is_inside(lifter, value);
  const Form *x = exact_form(lifter, LLVMGetOperand(value, 0), true),
             *n = exact_form(lifter, LLVMGetOperand(value, 1), true);
  if (!block || !x || !n || !poly_is_affine(lifter, n->poly) || poly_is_invariant(x->poly) ||
      !poly_is_invariant(n->poly))
    return NULL;
  const Poly *rest, *whole = poly_divide(arena, x->poly, n->poly, &rest), *one = poly_constant(arena, 1);
  bool is_remainder = opcode == LLVMSRem || opcode == LLVMURem;
  const Obligation *pending = merge_obligations(lifter, x->pending, n->pending);
  if (whole && !poly_has_data(lifter, whole) && is_within_rows(lifter, block->loop, rest, n->poly)) {
    count_division(lifter, block->loop, x->poly);
    if (!x->is_unsigned) pending = oblige(lifter, pending, whole, 0, INT64_MAX, value);
    return form_create(lifter, (Form){NULL, is_remainder ? rest : whole, true, true, pending});
  }
  const Poly *shortfall = poly_sub(arena, n->poly, rest),
             *room = poly_sub(arena, poly_add(arena, n->poly, shortfall), one);
  if (!is_remainder || !poly_is_affine(lifter, whole) || !poly_is_affine(lifter, rest) || !poly_is_affine(lifter, room))
    return NULL;
  /* A signed division rounds toward zero, and so leaves a small negative numerator alone. */
  bool keeps_sign = opcode == LLVMSRem && !whole->count;
  int depth = poly_depth(lifter, x->poly);
  isl_pw_aff *plain = KEEP(arena, poly_function(lifter, rest, depth)),
             *size = KEEP(arena, poly_function(lifter, n->poly, depth));
  isl_pw_aff *is_over = isl_set_indicator_function(isl_pw_aff_ge_set(COPY(plain), COPY(size)));
  isl_pw_aff *wrapped = isl_pw_aff_cond(is_over, isl_pw_aff_sub(COPY(plain), COPY(size)), COPY(plain));
  const Poly *above_least = poly_add(arena, rest, n->poly);
  if (keeps_sign) {
    above_least = poly_sub(arena, above_least, one);
  } else if (whole->count) {
    isl_pw_aff *is_under = isl_set_indicator_function(isl_pw_aff_pos_set(isl_pw_aff_neg(COPY(plain))));
    const Poly *quotient = poly_sub(arena, whole, function_atom(lifter, COPY(is_under)));
    wrapped = isl_pw_aff_cond(is_under, isl_pw_aff_add(COPY(plain), COPY(size)), wrapped);
    if (quotient) pending = oblige(lifter, pending, quotient, 0, INT64_MAX, value);
    if (!quotient) wrapped = isl_pw_aff_free(wrapped);
  } else {
    above_least = rest;
  }
  pending =
      oblige_as_guess(lifter, oblige_as_guess(lifter, pending, above_least, shortfall, value), room, shortfall, value);
  count_division(lifter, block->loop, x->poly);
  return form_create(lifter, (Form){NULL, function_atom(lifter, wrapped), true, !keeps_sign, pending});
}

const Form *solved_division(const Lifter *lifter, LLVMValueRef value) {
  Operator op = operator_of(value);
  const Form *form = op >= OP_SDIV && op <= OP_UREM && !LLVMIsAConstant(LLVMGetOperand(value, 1))
                         ? table_get(&lifter->forms, value)
                         : NULL;
  return form && form->poly && !form->pending && !poly_is_invariant(form->poly) && !poly_has_data(lifter, form->poly)
             ? form
             : NULL;
}

/* A part of a product with such a factor is a hash. It has no pieces worth knowing, and isl takes minutes over it. */
static bool has_huge_factor(const Poly *poly) {
  enum { HUGE_FACTOR = 1 << 17 };
  EACH(term, *poly)
    if (term.degree && (term.coefficient > HUGE_FACTOR || term.coefficient < -HUGE_FACTOR)) return true;
  return false;
}

static const Form *division_form(Lifter *lifter, LLVMValueRef value) {
  LLVMOpcode opcode = opcode_of(value);
  LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
  int64_t divisor = LLVMIsAConstantInt(right) ? LLVMConstIntGetSExtValue(right) : 0;
  bool is_shift = opcode == LLVMAShr || opcode == LLVMLShr, is_remainder = opcode == LLVMSRem || opcode == LLVMURem;
  if (opcode == LLVMAShr && divisor == 32 && opcode_of(left) == LLVMShl && LLVMGetOperand(left, 1) == right) {
    const Form *low_half = plain_form(lifter, LLVMGetOperand(left, 0));
    if (poly_has_data(lifter, low_half->poly)) return NULL;
    const Poly *poly = in_low_halves(lifter, low_half->poly);
    return form_create(lifter, (Form){.poly = poly,
                                      .is_signed = true,
                                      .pending = oblige(lifter, low_half->pending, poly, INT32_MIN, INT32_MAX, value)});
  }
  if (opcode == LLVMAShr && divisor == 32 && opcode_of(left) == LLVMAdd) {
    const Form *sum = plain_form(lifter, left);
    const Poly *low_half =
        poly_divide_exactly(lifter->arena, sum->poly, poly_constant(lifter->arena, (int64_t)1 << 32));
    if (!low_half || poly_has_data(lifter, low_half)) return NULL;
    return form_create(lifter, (Form){.poly = low_half,
                                      .is_signed = true,
                                      .pending = oblige(lifter, sum->pending, low_half, INT32_MIN, INT32_MAX, value)});
  }
  if (!is_shift && !LLVMIsAConstant(right)) return wrapped_form(lifter, value);
  if (divisor <= 0 || divisor >= (is_shift ? 31 : INT32_MAX)) return NULL;
  if (is_shift) divisor = (int64_t)1 << divisor;
  bool is_signed = opcode == LLVMSDiv || opcode == LLVMSRem || opcode == LLVMAShr;
  const Form *numerator = exact_form(lifter, left, is_signed);
  if (!numerator) return NULL;
  Form result = {.is_signed = is_signed || divisor > 1, .is_unsigned = !is_signed, .pending = numerator->pending};
  result.poly =
      is_remainder ? NULL : poly_divide_exactly(lifter->arena, numerator->poly, poly_constant(lifter->arena, divisor));
  if (result.poly) return form_create(lifter, result);
  if (!is_remainder && LLVMGetExact(value)) learn_unit(lifter, numerator->poly, divisor);
  if (poly_is_invariant(numerator->poly))
    return is_remainder ? NULL : invariant_quotient(lifter, value, numerator, divisor);
  if (!poly_is_affine(lifter, numerator->poly) || has_huge_factor(numerator->poly)) return NULL;
  int depth = poly_depth(lifter, numerator->poly);
  isl_pw_aff *function = poly_function(lifter, numerator->poly, depth);
  isl_pw_aff *by = poly_function(lifter, poly_constant(lifter->arena, divisor), depth);
  if (opcode == LLVMSDiv || opcode == LLVMSRem) {
    function = is_remainder ? isl_pw_aff_tdiv_r(function, by) : isl_pw_aff_tdiv_q(function, by);
  } else if (is_remainder) {
    isl_pw_aff_free(by);
    function = isl_pw_aff_mod_val(function, isl_val_int_from_si(lifter->state->isl, divisor));
  } else {
    function = isl_pw_aff_floor(isl_pw_aff_div(function, by));
  }
  result.poly = function_atom(lifter, function);
  return form_create(lifter, result);
}

static const Form *mask_form(Lifter *lifter, LLVMValueRef value) {
  Arena *arena = lifter->arena;
  LLVMValueRef right = LLVMGetOperand(value, 1);
  if (!LLVMIsAConstantInt(right)) return opcode_of(value) == LLVMAnd ? masked_form(lifter, value) : NULL;
  int64_t mask = LLVMConstIntGetSExtValue(right);
  const Form *a = plain_form(lifter, LLVMGetOperand(value, 0));
  if (opcode_of(value) == LLVMXor && mask == 1 && a->is_unsigned && poly_is_affine(lifter, a->poly) &&
      !poly_is_invariant(a->poly)) {
    int64_t most;
    bool is_bit =
        val_to_int(isl_pw_aff_max_val(isl_pw_aff_floor(poly_function(lifter, a->poly, poly_depth(lifter, a->poly)))),
                   &most) &&
        most <= 1;
    return is_bit ? form_create(lifter,
                                (Form){NULL, poly_sub(arena, poly_constant(arena, 1), a->poly), true, true, a->pending})
                  : NULL;
  }
  if (opcode_of(value) == LLVMXor)
    return mask != -1 ? NULL
                      : form_create(lifter, (Form){.poly = poly_sub(arena, poly_constant(arena, -1), a->poly),
                                                   .is_signed = a->is_signed,
                                                   .pending = a->pending});
  bool keeps_low_bits = mask > 0 && !((uint64_t)mask & ((uint64_t)mask + 1));
  if (keeps_low_bits && mask >= INT32_MAX && !poly_has_data(lifter, a->poly)) {
    /* A narrow x - 1 is widened as x + mask. */
    const Poly *poly =
        poly_constant_term(a->poly) > mask / 2 ? poly_add(arena, a->poly, poly_constant(arena, -mask - 1)) : a->poly;
    return poly ? form_create(lifter, (Form){NULL, poly, true, true, oblige(lifter, a->pending, poly, 0, mask, value)})
                : NULL;
  }
  bool clears_low_bits = mask < 0 && mask > INT32_MIN && !(~mask & -mask);
  if ((!keeps_low_bits && !clears_low_bits) || !poly_is_affine(lifter, a->poly) || poly_is_invariant(a->poly) ||
      has_huge_factor(a->poly))
    return NULL;
  isl_val *modulus = isl_val_int_from_si(lifter->state->isl, keeps_low_bits ? mask + 1 : -mask);
  const Poly *low =
      function_atom(lifter, isl_pw_aff_mod_val(poly_function(lifter, a->poly, poly_depth(lifter, a->poly)), modulus));
  if (keeps_low_bits) return form_create(lifter, (Form){NULL, low, true, true, a->pending});
  return form_create(lifter, (Form){NULL, poly_sub(arena, a->poly, low), a->is_signed, a->is_unsigned, a->pending});
}

static const Form *extremum_form(Lifter *lifter, LLVMValueRef value, Operator op) {
  bool is_signed = op == OP_SMIN || op == OP_SMAX, is_min = op == OP_SMIN || op == OP_UMIN;
  const Form *a = exact_form(lifter, LLVMGetOperand(value, 0), is_signed);
  const Form *b = exact_form(lifter, LLVMGetOperand(value, 1), is_signed);
  if (!a || !b || !poly_is_affine(lifter, a->poly) || !poly_is_affine(lifter, b->poly)) return NULL;
  int depth = MAX(poly_depth(lifter, a->poly), poly_depth(lifter, b->poly));
  int64_t first, second;
  /* The counters have cancelled, as in the length of a(i - 2:i + 2). */
  if (poly_is_constant(a->poly, &first) && poly_is_constant(b->poly, &second))
    return form_create(lifter, (Form){NULL, (first < second) == is_min ? a->poly : b->poly, is_signed, !is_signed,
                                      merge_obligations(lifter, a->pending, b->pending)});
  if (poly_is_invariant(a->poly) && poly_is_invariant(b->poly)) {
    const Form *symbol = opaque_form(lifter, value);
    for (int i = 0; i < 2 && is_signed && poly_is_invariant(symbol->poly); i++) {
      LLVMValueRef operand = LLVMGetOperand(value, i);
      if (!LLVMIsAConstantInt(operand) && !forms_equal(i ? b : a, opaque_form(lifter, operand))) continue;
      isl_pw_aff *result = poly_function(lifter, symbol->poly, 0), *bound = poly_function(lifter, (i ? b : a)->poly, 0);
      add_fact(lifter, is_min ? isl_pw_aff_le_set(result, bound) : isl_pw_aff_ge_set(result, bound));
    }
    return symbol;
  }
  isl_pw_aff *x = poly_function(lifter, a->poly, depth), *y = poly_function(lifter, b->poly, depth);
  return form_create(lifter, (Form){NULL, function_atom(lifter, is_min ? isl_pw_aff_min(x, y) : isl_pw_aff_max(x, y)),
                                    is_signed, !is_signed, merge_obligations(lifter, a->pending, b->pending)});
}

/* Clamps at zero and reflections reach us as these intrinsics. */
static const Form *clamp_form(Lifter *lifter, LLVMValueRef call) {
  bool is_abs = !strncmp(callee_name(call), "llvm.abs.", strlen("llvm.abs."));
  if (!is_abs && strncmp(callee_name(call), "llvm.usub.sat.", strlen("llvm.usub.sat.")) != 0) return NULL;
  const Form *a = exact_form(lifter, LLVMGetOperand(call, 0), is_abs);
  const Form *b = is_abs ? a : exact_form(lifter, LLVMGetOperand(call, 1), false);
  const Poly *poly = !a || !b ? NULL : is_abs ? a->poly : poly_sub(lifter->arena, a->poly, b->poly);
  if (!poly_is_affine(lifter, poly) || poly_is_invariant(poly)) return NULL;
  int depth = poly_depth(lifter, poly);
  isl_pw_aff *other = poly_function(lifter, poly_scale(lifter->arena, poly, is_abs ? -1 : 0), depth);
  return form_create(lifter,
                     (Form){NULL, function_atom(lifter, isl_pw_aff_max(poly_function(lifter, poly, depth), other)),
                            .is_unsigned = true, .pending = merge_obligations(lifter, a->pending, b->pending)});
}

const Form *piecewise_form(Lifter *lifter, LLVMValueRef value) {
  Operator op = operator_of(value);
  switch (op) {
  case OP_AND:
  case OP_XOR: return mask_form(lifter, value);
  case OP_SDIV:
  case OP_UDIV:
  case OP_SREM:
  case OP_UREM:
  case OP_ASHR:
  case OP_LSHR: return division_form(lifter, value);
  case OP_SMIN:
  case OP_SMAX:
  case OP_UMIN:
  case OP_UMAX: return extremum_form(lifter, value, op);
  case OP_CALL: return clamp_form(lifter, value);
  case OP_SELECT: return choice_form(lifter, value);
  default: return NULL;
  }
}
