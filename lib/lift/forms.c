/* Integers and pointers as polynomials over symbols, counters and atoms.
 *
 * Arithmetic is exact modulo the width. A form is exact outright where the IR's no-wrap flags say so; elsewhere, a
 * use that needs it adds an obligation, which the guard must establish. */
#include "lifter.h"

const Form *form_create(Lifter *lifter, Form model) {
  return model.poly ? arena_copy(lifter->arena, &model, sizeof model) : NULL;
}

const Obligation *oblige(Lifter *lifter, const Obligation *pending, const Poly *poly, int64_t low, int64_t high,
                         LLVMValueRef culprit) {
  int64_t value;
  if (poly_is_constant(poly, &value) && value >= low && value <= high) return pending;
  return arena_copy(lifter->arena, &(Obligation){poly, low, high, culprit, .next = pending}, sizeof(Obligation));
}

static bool same_obligation(const Obligation *a, const Obligation *b) {
  return a->low == b->low && a->high == b->high && poly_equal(a->poly, b->poly);
}

const Obligation *merge_obligations(Lifter *lifter, const Obligation *a, const Obligation *b) {
  for (; b; b = b->next) {
    const Obligation *twin = a;
    while (twin && !same_obligation(twin, b)) twin = twin->next;
    if (twin) continue;
    Obligation *copy = arena_copy(lifter->arena, b, sizeof *b);
    copy->next = a;
    a = copy;
  }
  return a;
}

void commit(Lifter *lifter, const Obligation *pending, BlockModel *block) {
  for (; pending; pending = pending->next) {
    bool is_new = true;
    EACH(old, lifter->commitments) is_new &= old.block != block || !same_obligation(old.obligation, pending);
    if (is_new) PUSH(lifter->arena, lifter->commitments, (Commitment){pending, block});
  }
}

static bool bases_equal(const Base *a, const Base *b) {
  if (!a || !b) return a == b;
  return same_storage(a, b) && (a->count == 1 || poly_equal(a->phase, b->phase)) &&
         (!a->row || poly_equal(a->row, b->row)) &&
         (a->instance == b->instance || poly_equal(a->instance, b->instance));
}

bool forms_equal(const Form *a, const Form *b) {
  return a && b && bases_equal(a->base, b->base) && poly_equal(a->poly, b->poly);
}

static const Form *base_form(Lifter *lifter, Base base, const Obligation *pending) {
  return form_create(lifter, (Form){arena_copy(lifter->arena, &base, sizeof base), poly_constant(lifter->arena, 0),
                                    .pending = pending});
}

/* A pointer that is loaded from a table, at an affine place. */
static const Form *row_form(Lifter *lifter, LLVMValueRef load) {
  if (!LLVMIsALoadInst(load) || table_get(lifter->demoted, load)) return NULL;
  const Form *address = form_of(lifter, LLVMGetOperand(load, 0));
  if (!address || address->base->row || !poly_is_affine(lifter, address->poly) ||
      (poly_is_invariant(address->poly) && address->base->count == 1))
    return NULL;
  Base base = *address->base;
  base.row = address->poly;
  base.value = load;
  return base_form(lifter, base, address->pending);
}

const Form *opaque_form(Lifter *lifter, LLVMValueRef value) {
  const Symbol *symbol = symbol_of(lifter, value);
  Type type = value_type(lifter, value);
  if (type.kind == TYPE_POINTER)
    return symbol ? base_form(lifter, (Base){{symbol}, .count = 1}, NULL) : row_form(lifter, value);
  const Poly *poly = symbol ? poly_variable(lifter->arena, symbol->index) : data_atom(lifter, value);
  return form_create(lifter, (Form){.poly = poly, .is_signed = type.bits > 1, .is_unsigned = type.bits == 1});
}

bool form_is_data(const Lifter *lifter, const Form *form, LLVMValueRef value) {
  if (!form) return true;
  if (form->base || form->poly->count != 1 || form->poly->items[0].degree != 1) return false;
  int variable = form->poly->items[0].variables[0];
  return variable >= FIRST_ATOM && lifter->atoms.items[variable - FIRST_ATOM].value == value;
}

static const Form *plain_form(Lifter *lifter, LLVMValueRef value) {
  const Form *form = form_of(lifter, value);
  return form->base ? opaque_form(lifter, value) : form;
}

const Form *exact_form(Lifter *lifter, LLVMValueRef value, bool is_signed) {
  int bits = value_type(lifter, value).bits;
  if (LLVMIsAConstantInt(value) && !is_signed && bits < 64)
    return form_create(lifter, (Form){.poly = poly_constant(lifter->arena, (int64_t)LLVMConstIntGetZExtValue(value)),
                                      .is_unsigned = true});
  const Form *form = plain_form(lifter, value);
  if (is_signed ? form->is_signed : form->is_unsigned) return form;
  if (bits == 1) return NULL;
  /* The guard cannot vouch for data, nor is a narrow value likely to leave its sign bit alone. */
  if (poly_has_data(lifter, form->poly)) return is_signed ? opaque_form(lifter, value) : NULL;
  if (!is_signed && bits < 32 && poly_is_invariant(form->poly)) return NULL;
  int64_t signed_max = (int64_t)(UINT64_MAX >> (65 - bits));
  int64_t low = !is_signed ? 0 : form->is_unsigned ? INT64_MIN : -signed_max - 1;
  int64_t high = is_signed ? signed_max : form->is_signed || bits == 64 ? INT64_MAX : 2 * signed_max + 1;
  Form exact = *form;
  exact.pending = oblige(lifter, form->pending, form->poly, low, high, value);
  *(is_signed ? &exact.is_signed : &exact.is_unsigned) = true;
  return form_create(lifter, exact);
}

static const Expr *bytes_between(State *state, const Symbol *end, const Symbol *start) {
  Type address = {TYPE_INTEGER, end->type.bits};
  return expr_binary(state, OP_SUB, expr_convert(state, expr_symbol(state, end), address),
                     expr_convert(state, expr_symbol(state, start), address));
}

static bool is_subtracted_from(LLVMValueRef start, LLVMValueRef end) {
  if (!start || !end || LLVMIsAConstant(end)) return false;
  EACH_USE(cast, end)
    EACH_USE(use, LLVMGetUser(cast)) {
      LLVMValueRef user = LLVMGetUser(use);
      if (opcode_of(user) == LLVMSub && LLVMIsAPtrToIntInst(LLVMGetOperand(user, 1)) &&
          LLVMGetOperand(LLVMGetOperand(user, 1), 0) == start)
        return true;
    }
  return false;
}

bool has_known_distance(Lifter *lifter, const Base *a, const Base *b) {
  LLVMValueRef x = a->symbols[0]->value, y = b->symbols[0]->value;
  return is_subtracted_from(x, y) || is_subtracted_from(y, x) ||
         table_get(&lifter->differences, bytes_between(lifter->state, a->symbols[0], b->symbols[0])) ||
         table_get(&lifter->differences, bytes_between(lifter->state, b->symbols[0], a->symbols[0]));
}

const Form *pointer_difference(Lifter *lifter, const Form *a, const Form *b, int64_t unit) {
  Arena *arena = lifter->arena;
  State *state = lifter->state;
  Form difference = {.poly = poly_sub(arena, a->poly, b->poly), .is_signed = true};
  difference.pending = merge_obligations(lifter, a->pending, b->pending);
  if (bases_equal(a->base, b->base)) return form_create(lifter, difference);
  const Symbol *first = a->base->symbols[0], *second = b->base->symbols[0];
  if (a->base->count > 1 || b->base->count > 1 || a->base->row || b->base->row || first->kind == SYMBOL_ALLOCATION ||
      second->kind == SYMBOL_ALLOCATION || !difference.poly)
    return NULL;
  /* The distance between two bases, such as the ends of a vector, is a symbol that counts elements. */
  Type address = {TYPE_INTEGER, first->type.bits};
  bool is_swapped =
      table_get(&lifter->differences, bytes_between(state, second, first)) ||
      (!table_get(&lifter->differences, bytes_between(state, first, second)) &&
       (is_subtracted_from(first->value, second->value) ||
        (difference.poly->count && difference.poly->items[0].degree && difference.poly->items[0].coefficient > 0)));
  const Expr *bytes = is_swapped ? bytes_between(state, second, first) : bytes_between(state, first, second);
  const Poly *distance = table_get(&lifter->differences, bytes);
  if (!distance) {
    LLVMValueRef end = (is_swapped ? second : first)->value;
    if (table_get(lifter->units, end)) unit = *(int64_t *)table_get(lifter->units, end);
    if (!unit) unit = MAX(1, poly_content(difference.poly));
    const Expr *size = expr_constant(state, address, (uint64_t)unit);
    Symbol *count = state_derive_symbol(state, expr_binary(state, OP_SDIV, bytes, size));
    count->name = state_unique_name(state, arena_format(arena, "%s.size", (is_swapped ? first : second)->name));
    table_put(arena, &lifter->differences, count, end);
    distance = poly_scale(arena, poly_variable(arena, count->index), unit);
    table_put(arena, &lifter->differences, bytes, distance);
    const Expr *rest = expr_binary(state, OP_SREM, bytes, size);
    const Symbol *uneven = state_derive_symbol(
        state, expr_compare(state, COMPARE_LESS | COMPARE_GREATER, rest, expr_constant(state, address, 0)));
    Check *check = state_add_check(state, CHECK_RANGE, state->location, "two pointers are not whole elements apart");
    Footprint range = {.points = KEEP(arena, isl_set_fix_si(state_universe(state, 1), isl_dim_set, 0, 1)),
                       .stride = {poly_variable(arena, uneven->index)}};
    check->range = arena_copy(arena, &range, sizeof range);
  }
  difference.poly = poly_add(arena, difference.poly, poly_scale(arena, distance, is_swapped ? -1 : 1));
  return form_create(lifter, difference);
}

/* The element size by which the users of a byte distance divide it. */
static int64_t unit_of_difference(LLVMValueRef difference) {
  EACH_USE(use, difference) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMOpcode opcode = opcode_of(user);
    if ((opcode != LLVMAShr && opcode != LLVMLShr && opcode != LLVMSDiv) || !LLVMGetExact(user) ||
        !LLVMIsAConstantInt(LLVMGetOperand(user, 1)))
      continue;
    int64_t by = LLVMConstIntGetSExtValue(LLVMGetOperand(user, 1));
    if (by > 0 && by < (opcode == LLVMSDiv ? 1 << 16 : 16)) return opcode == LLVMSDiv ? by : (int64_t)1 << by;
  }
  return 0;
}

static const Form *arithmetic_form(Lifter *lifter, LLVMValueRef value) {
  Arena *arena = lifter->arena;
  LLVMOpcode opcode = opcode_of(value);
  LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
  const Form *a = form_of(lifter, left), *b = form_of(lifter, right);
  if (opcode == LLVMSub && a->base && b->base)
    return a->base->count > 1 && !same_storage(a->base, b->base)
               ? ring_difference(lifter, a, b, unit_of_difference(value), value)
               : pointer_difference(lifter, a, b, unit_of_difference(value));
  bool is_sum = opcode == LLVMAdd || opcode == LLVMSub;
  if (!is_sum) a = plain_form(lifter, left);
  b = plain_form(lifter, right);
  bool no_signed_wrap = opcode == LLVMOr || LLVMGetNSW(value), no_unsigned_wrap = opcode == LLVMOr || LLVMGetNUW(value);
  /* Narrow data is worth keeping apart from its strides, even at the price of making it an atom. */
  if (no_signed_wrap && !a->base && value_type(lifter, value).bits < 64) {
    if (poly_has_data(lifter, a->poly)) a = exact_form(lifter, left, true);
    if (poly_has_data(lifter, b->poly)) b = exact_form(lifter, right, true);
  }
  Form result = {a->base, .pending = merge_obligations(lifter, a->pending, b->pending)};
  result.is_signed = no_signed_wrap && a->is_signed && b->is_signed;
  result.is_unsigned = no_unsigned_wrap && a->is_unsigned && b->is_unsigned;
  int64_t shift;
  if (opcode == LLVMShl && poly_is_constant(b->poly, &shift) && shift >= 0 && shift < 62)
    result.poly = poly_scale(arena, a->poly, (int64_t)1 << shift);
  if (opcode == LLVMAdd || opcode == LLVMOr) result.poly = poly_add(arena, a->poly, b->poly);
  if (opcode == LLVMSub) result.poly = poly_sub(arena, a->poly, b->poly);
  if (opcode == LLVMMul) result.poly = poly_mul(arena, a->poly, b->poly);
  return form_create(lifter, result);
}

/* Whether a 64-bit invariant holds two ints, as a small struct that is passed by value does. */
static bool is_packed(Lifter *lifter, LLVMValueRef value) {
  bool has_high_half = false;
  if (LLVMIsAConstant(value) || value_type(lifter, value).bits != 64 ||
      !(LLVMIsAArgument(value) || LLVMIsALoadInst(value) || LLVMIsAExtractValueInst(value)))
    return false;
  EACH_USE(use, value) {
    LLVMValueRef user = LLVMGetUser(use);
    has_high_half |= (opcode_of(user) == LLVMLShr || opcode_of(user) == LLVMAShr) &&
                     LLVMIsAConstantInt(LLVMGetOperand(user, 1)) &&
                     LLVMConstIntGetZExtValue(LLVMGetOperand(user, 1)) == 32;
  }
  return has_high_half && invariant_of(lifter, value);
}

/* One half of such a value, as the same symbol however it is taken out and extended. */
static const Form *half_form(Lifter *lifter, LLVMValueRef value) {
  LLVMOpcode opcode = opcode_of(value);
  LLVMValueRef whole = LLVMGetOperand(value, 0),
               by = opcode == LLVMTrunc ? NULL : LLVMIsAConstantInt(LLVMGetOperand(value, 1));
  bool is_high = by && opcode != LLVMAnd && LLVMConstIntGetZExtValue(by) == 32;
  if (opcode == LLVMTrunc ? value_type(lifter, value).bits != 32
                          : !is_high && !(by && opcode == LLVMAnd && LLVMConstIntGetZExtValue(by) == UINT32_MAX))
    return NULL;
  if (opcode == LLVMAShr && opcode_of(whole) == LLVMShl && LLVMGetOperand(whole, 1) == by) {
    whole = LLVMGetOperand(whole, 0);
    is_high = false;
  }
  if (!is_packed(lifter, whole)) return NULL;
  const Poly *half = poly_variable(
      lifter->arena,
      state_derive_symbol(lifter->state, half_of(lifter->state, invariant_of(lifter, whole), is_high))->index);
  bool is_zero_extended = opcode == LLVMAnd || opcode == LLVMLShr;
  return form_create(lifter, (Form){NULL, half, true, is_zero_extended,
                                    is_zero_extended ? oblige(lifter, NULL, half, 0, INT64_MAX, value) : NULL});
}

static const Form *cast_form(Lifter *lifter, LLVMValueRef value) {
  LLVMValueRef operand = LLVMGetOperand(value, 0);
  if (opcode_of(value) == LLVMTrunc) {
    const Form *wide = plain_form(lifter, operand);
    return form_create(lifter, (Form){.poly = wide->poly, .pending = wide->pending});
  }
  if (value_type(lifter, operand).bits == 1) {
    const AffineCondition *condition = opcode_of(value) == LLVMZExt ? condition_of(lifter, operand) : NULL;
    if (!condition || invariant_of(lifter, value)) return NULL;
    const Poly *indicator = function_atom(lifter, isl_set_indicator_function(COPY(condition->set)));
    return form_create(lifter, (Form){NULL, indicator, true, true, condition->pending});
  }
  bool is_zero_extension = opcode_of(value) == LLVMZExt;
  const Form *narrow = exact_form(lifter, operand, !is_zero_extension || LLVMGetNNeg(value));
  return narrow ? form_create(lifter, (Form){NULL, narrow->poly, true, is_zero_extension, narrow->pending}) : NULL;
}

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

void learn_unit(Lifter *lifter, const Poly *bytes, int64_t unit) {
  EACH(term, *bytes) {
    if (term.degree != 1 || term.variables[0] >= FIRST_COUNTER || term.coefficient % unit == 0) continue;
    LLVMValueRef end = table_get(&lifter->differences, lifter->state->symbols.items[term.variables[0]]);
    if (!end || table_get(lifter->units, end)) continue;
    table_put(lifter->arena, lifter->units, end, arena_copy(lifter->arena, &unit, sizeof unit));
    lifter->has_new_units = true;
  }
}

/* A periodic boundary, such as (i + 1) % n, wraps at most once. */
static const Form *wrapped_form(Lifter *lifter, LLVMValueRef value) {
  Arena *arena = lifter->arena;
  const Form *x = exact_form(lifter, LLVMGetOperand(value, 0), true),
             *n = exact_form(lifter, LLVMGetOperand(value, 1), true);
  if (!x || !n || !poly_is_affine(lifter, x->poly) || !poly_is_affine(lifter, n->poly) || poly_is_invariant(x->poly) ||
      !poly_is_invariant(n->poly))
    return NULL;
  const Poly *wrapped = poly_sub(arena, x->poly, n->poly), *room = poly_sub(arena, n->poly, wrapped);
  if (!poly_is_affine(lifter, wrapped) || !poly_is_affine(lifter, room)) return NULL;
  int depth = poly_depth(lifter, x->poly);
  isl_pw_aff *late = poly_function(lifter, wrapped, depth);
  isl_pw_aff *has_wrapped = isl_set_indicator_function(isl_pw_aff_nonneg_set(COPY(late)));
  const Obligation *pending = merge_obligations(lifter, x->pending, n->pending);
  for (int is_high = 0; is_high < 2; is_high++)
    pending = arena_copy(arena, &(Obligation){is_high ? room : x->poly, is_high, INT64_MAX, value, pending, true},
                         sizeof(Obligation));
  const Poly *choice = function_atom(lifter, isl_pw_aff_cond(has_wrapped, late, poly_function(lifter, x->poly, depth)));
  return form_create(lifter, (Form){NULL, choice, true, true, pending});
}

static const Form *division_form(Lifter *lifter, LLVMValueRef value) {
  LLVMOpcode opcode = opcode_of(value);
  LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
  int64_t divisor = LLVMIsAConstantInt(right) ? LLVMConstIntGetSExtValue(right) : 0;
  bool is_shift = opcode == LLVMAShr || opcode == LLVMLShr, is_remainder = opcode == LLVMSRem || opcode == LLVMURem;
  if (opcode == LLVMAShr && divisor == 32 && opcode_of(left) == LLVMShl && LLVMGetOperand(left, 1) == right) {
    const Form *low_half = plain_form(lifter, LLVMGetOperand(left, 0));
    if (poly_has_data(lifter, low_half->poly)) return NULL;
    return form_create(
        lifter, (Form){.poly = low_half->poly,
                       .is_signed = true,
                       .pending = oblige(lifter, low_half->pending, low_half->poly, INT32_MIN, INT32_MAX, value)});
  }
  if (is_remainder && !LLVMIsAConstant(right)) return wrapped_form(lifter, value);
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
  if (!poly_is_affine(lifter, numerator->poly)) return NULL;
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
  if (!LLVMIsAConstantInt(right)) return NULL;
  int64_t mask = LLVMConstIntGetSExtValue(right);
  const Form *a = plain_form(lifter, LLVMGetOperand(value, 0));
  if (opcode_of(value) == LLVMXor && mask == 1 && a->is_unsigned && poly_is_affine(lifter, a->poly) &&
      !poly_is_invariant(a->poly)) {
    int64_t most;
    bool is_bit =
        val_to_int(isl_pw_aff_max_val(poly_function(lifter, a->poly, poly_depth(lifter, a->poly))), &most) && most <= 1;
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
  if ((!keeps_low_bits && !clears_low_bits) || !poly_is_affine(lifter, a->poly) || poly_is_invariant(a->poly))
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

static const Form *select_form(Lifter *lifter, LLVMValueRef value) {
  const Form *a = form_of(lifter, LLVMGetOperand(value, 1)), *b = form_of(lifter, LLVMGetOperand(value, 2));
  bool has_allocation = (a && a->base && a->base->symbols[0]->kind == SYMBOL_ALLOCATION) ||
                        (b && b->base && b->base->symbols[0]->kind == SYMBOL_ALLOCATION);
  if (!has_allocation && invariant_of(lifter, value)) return NULL;
  const AffineCondition *condition = condition_of(lifter, LLVMGetOperand(value, 0));
  if (!condition) return NULL;
  if (!condition->pending && set_is_empty(condition->set)) return b;
  if (!condition->pending && isl_set_plain_is_universe(condition->set) == isl_bool_true) return a;
  if (a && b && a->base && b->base && !same_storage(a->base, b->base) && !has_allocation)
    return chosen_base_form(lifter, condition, a, b);
  if (!a || !b || !bases_equal(a->base, b->base) || !poly_is_affine(lifter, a->poly) ||
      !poly_is_affine(lifter, b->poly))
    return NULL;
  int depth = MAX(set_depth(condition->set), MAX(poly_depth(lifter, a->poly), poly_depth(lifter, b->poly)));
  isl_pw_aff *test = isl_set_indicator_function(set_at_depth(COPY(condition->set), depth));
  /* A pointer's offset is chosen in its own units, so that it stays divisible by the element size. */
  int64_t unit = a->base ? MAX(1, gcd(poly_content(a->poly), poly_content(b->poly))) : 1;
  const Poly *size = poly_constant(lifter->arena, unit);
  isl_pw_aff *choice =
      isl_pw_aff_cond(test, poly_function(lifter, poly_divide_exactly(lifter->arena, a->poly, size), depth),
                      poly_function(lifter, poly_divide_exactly(lifter->arena, b->poly, size), depth));
  const Obligation *pending =
      merge_obligations(lifter, merge_obligations(lifter, a->pending, b->pending), condition->pending);
  return form_create(lifter, (Form){a->base, poly_scale(lifter->arena, function_atom(lifter, choice), unit),
                                    a->is_signed && b->is_signed, a->is_unsigned && b->is_unsigned, pending});
}

static const Form *address_form(Lifter *lifter, LLVMValueRef gep) {
  LLVMValueRef indices[MAX_RANK];
  int64_t scales[MAX_RANK], constant;
  int count = decompose_gep(lifter->module, gep, &constant, indices, scales, MAX_RANK);
  const Form *start = count < 0 ? NULL : form_of(lifter, LLVMGetOperand(gep, 0));
  if (!start) return NULL;
  Form address = {start->base, poly_add(lifter->arena, start->poly, poly_constant(lifter->arena, constant)),
                  .pending = start->pending};
  for (int i = 0; i < count; i++) {
    bool is_wide = value_type(lifter, indices[i]).bits == 64;
    const Form *index = is_wide ? plain_form(lifter, indices[i]) : exact_form(lifter, indices[i], true);
    if (!index) return NULL;
    address.poly = poly_add(lifter->arena, address.poly, poly_scale(lifter->arena, index->poly, scales[i]));
    address.pending = merge_obligations(lifter, address.pending, index->pending);
  }
  return form_create(lifter, address);
}

static const Form *structured_form(Lifter *lifter, LLVMValueRef value) {
  Type type = value_type(lifter, value);
  if (LLVMIsAConstantInt(value)) {
    int64_t number = type.bits == 1 ? !LLVMIsNull(value) : LLVMConstIntGetSExtValue(value);
    return form_create(
        lifter,
        (Form){.poly = poly_constant(lifter->arena, number), .is_signed = type.bits > 1, .is_unsigned = number >= 0});
  }
  LLVMOpcode opcode = opcode_of(value);
  if (opcode == LLVMGetElementPtr) return address_form(lifter, value);
  if (opcode == LLVMLoad) return loaded_pointer_form(lifter, value);
  if (!LLVMIsAInstruction(value) || type.bits == 1 || instruction_refusal(lifter->module, value)) return NULL;
  Operator op = operator_of(value);
  const Form *half = op == OP_TRUNC || op == OP_AND || op == OP_LSHR || op == OP_ASHR ? half_form(lifter, value) : NULL;
  if (half) return half;
  switch (op) {
  case OP_OR: return LLVMGetIsDisjoint(value) ? arithmetic_form(lifter, value) : NULL;
  case OP_ADD:
  case OP_SUB:
  case OP_MUL:
  case OP_SHL: return arithmetic_form(lifter, value);
  case OP_AND:
  case OP_XOR: return mask_form(lifter, value);
  case OP_SDIV:
  case OP_UDIV:
  case OP_SREM:
  case OP_UREM:
  case OP_ASHR:
  case OP_LSHR: return division_form(lifter, value);
  case OP_TRUNC:
  case OP_ZEXT:
  case OP_SEXT: return cast_form(lifter, value);
  case OP_SMIN:
  case OP_SMAX:
  case OP_UMIN:
  case OP_UMAX: return extremum_form(lifter, value, op);
  case OP_CALL: return clamp_form(lifter, value);
  case OP_SELECT: return is_inside(lifter, value) ? select_form(lifter, value) : NULL;
  case OP_PTRTOINT:
    return type.bits == value_type(lifter, LLVMGetOperand(value, 0)).bits ? form_of(lifter, LLVMGetOperand(value, 0))
                                                                          : NULL;
  default: return opcode == LLVMPHI && is_inside(lifter, value) ? phi_form(lifter, value) : NULL;
  }
}

const Form *form_of(Lifter *lifter, LLVMValueRef value) {
  static const Form none = {0}, in_progress = {0};
  enum { MAX_NESTING = 200 };
  const Form *form = table_get(&lifter->forms, value);
  if (form == &in_progress) return opaque_form(lifter, value);
  if (form) return form == &none ? NULL : form;
  table_put(lifter->arena, &lifter->forms, value, &in_progress);
  int premature = lifter->premature;
  if (!table_get(lifter->demoted, value) && lifter->nesting < MAX_NESTING) {
    lifter->nesting++;
    form = structured_form(lifter, value);
    lifter->nesting--;
  }
  if (!form) form = opaque_form(lifter, value);
  table_put(lifter->arena, &lifter->forms, value, premature != lifter->premature ? NULL : form ? form : &none);
  return form;
}
