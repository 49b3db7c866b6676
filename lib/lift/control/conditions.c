/* Bools as sets of counters and symbols. */
#include "../lifter.h"
#include "sluice/bridge_versions.h"

static const AffineCondition *create(Lifter *lifter, __isl_take isl_set *set, const Obligation *pending) {
  enum { MAX_PARTS = 12 };
  set = KEEP(lifter->arena, isl_set_coalesce(set));
  if (!set || isl_set_n_basic_set(set) > MAX_PARTS) return NULL;
  return arena_copy(lifter->arena, &(AffineCondition){set, pending}, sizeof(AffineCondition));
}

static const AffineCondition *constant_condition(Lifter *lifter, bool truth) {
  isl_space *space = state_space(lifter->state, 0);
  return create(lifter, truth ? isl_set_universe(space) : isl_set_empty(space), NULL);
}

/* Where `difference`, compared with zero, has one of the outcomes. */
static __isl_give isl_set *sign_set(Lifter *lifter, const Poly *difference, unsigned outcomes, int depth) {
  isl_pw_aff *function = poly_function(lifter, difference, depth);
  switch (outcomes & ~(unsigned)COMPARE_UNSIGNED) {
  case COMPARE_EQUAL: return isl_pw_aff_zero_set(function);
  case COMPARE_GREATER: return isl_pw_aff_pos_set(function);
  case COMPARE_GREATER | COMPARE_EQUAL: return isl_pw_aff_nonneg_set(function);
  case COMPARE_LESS: return isl_pw_aff_pos_set(isl_pw_aff_neg(function));
  case COMPARE_LESS | COMPARE_EQUAL: return isl_pw_aff_nonneg_set(isl_pw_aff_neg(function));
  default: return isl_pw_aff_non_zero_set(function);
  }
}

static bool is_plain(const Base *base) { return base->count == 1 && !base->row; }

static bool is_fresh(const Base *base) { return is_plain(base) && base->symbols[0]->kind == SYMBOL_ALLOCATION; }

static const AffineCondition *pointer_comparison(Lifter *lifter, LLVMValueRef value, unsigned outcomes) {
  LLVMValueRef right = LLVMGetOperand(value, 1);
  const Form *a = form_of(lifter, LLVMGetOperand(value, 0)), *b = form_of(lifter, right);
  if (!a || !b) return NULL;
  if (LLVMIsNull(right)) return is_fresh(a->base) ? constant_condition(lifter, outcomes & COMPARE_GREATER) : NULL;
  /* An assignment first asks whether both sides are one object. */
  bool is_equality = !(outcomes & COMPARE_LESS) == !(outcomes & COMPARE_GREATER);
  if (is_equality && is_plain(a->base) && is_plain(b->base) && !same_storage(a->base, b->base) &&
      (is_fresh(a->base) || is_fresh(b->base)))
    return constant_condition(lifter, outcomes & COMPARE_GREATER);
  bool is_related = same_storage(a->base, b->base) || has_known_distance(lifter, a->base, b->base) ||
                    !poly_is_invariant(a->poly) || !poly_is_invariant(b->poly);
  const Form *difference = is_related ? row_length_form(lifter, value, a, b, 0) : NULL;
  if (is_related && !difference) difference = pointer_difference(lifter, a, b, 0);
  if (!difference || !poly_is_affine(lifter, difference->poly)) return NULL;
  EACH(term, *difference->poly)
    if (term_varying_part(term).degree && is_equality)
      learn_unit(lifter, difference->poly, MAX(term.coefficient, -term.coefficient));
  return create(lifter, sign_set(lifter, difference->poly, outcomes, poly_depth(lifter, difference->poly)),
                difference->pending);
}

/* (a | b) & 1, as LLVM makes of tests that both are even. */
static const AffineCondition *all_even(Lifter *lifter, LLVMValueRef joined) {
  const Obligation *pending = NULL;
  const Form *forms[2];
  for (unsigned i = 0; i < 2; i++) {
    forms[i] = plain_form(lifter, LLVMGetOperand(joined, i));
    if (!poly_is_affine(lifter, forms[i]->poly)) return NULL;
    pending = merge_obligations(lifter, pending, forms[i]->pending);
  }
  int depth = MAX(poly_depth(lifter, forms[0]->poly), poly_depth(lifter, forms[1]->poly));
  isl_set *even = state_universe(lifter->state, depth);
  for (int i = 0; i < 2; i++)
    even = isl_set_intersect(even, isl_pw_aff_zero_set(isl_pw_aff_mod_val(poly_function(lifter, forms[i]->poly, depth),
                                                                          isl_val_int_from_si(lifter->state->isl, 2))));
  lifter->state->is_beyond_scripts = true;
  return create(lifter, even, pending);
}

static bool is_lowest_bit_of_union(LLVMValueRef value) {
  LLVMValueRef mask = opcode_of(value) == LLVMAnd ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : NULL;
  return mask && LLVMConstIntGetZExtValue(mask) == 1 && opcode_of(LLVMGetOperand(value, 0)) == LLVMOr;
}

/* The value is 0. LLVM joins such tests of several values with a bitwise or. */
static const AffineCondition *all_zero(Lifter *lifter, LLVMValueRef value, int depth) {
  if (opcode_of(value) != LLVMOr || !depth) {
    const Form *form = poly_has_data(lifter, form_of(lifter, value)->poly) ? NULL : exact_form(lifter, value, true);
    if (!form || !poly_is_affine(lifter, form->poly)) return NULL;
    return create(lifter, sign_set(lifter, form->poly, COMPARE_EQUAL, poly_depth(lifter, form->poly)), form->pending);
  }
  const AffineCondition *a = all_zero(lifter, LLVMGetOperand(value, 0), depth - 1),
                        *b = a ? all_zero(lifter, LLVMGetOperand(value, 1), depth - 1) : NULL;
  if (!b) return NULL;
  int dims = MAX(set_depth(a->set), set_depth(b->set));
  return create(lifter, isl_set_intersect(set_at_depth(COPY(a->set), dims), set_at_depth(COPY(b->set), dims)),
                merge_obligations(lifter, a->pending, b->pending));
}

/* The sign bit is set. That of an exclusive or tells whether two signs differ, as a remainder that rounds down asks. */
static const AffineCondition *is_negative(Lifter *lifter, LLVMValueRef value, int depth) {
  LLVMOpcode opcode = opcode_of(value);
  bool has_data = poly_has_data(lifter, form_of(lifter, value)->poly);
  if (!has_data || (opcode != LLVMXor && opcode != LLVMOr) || !depth) {
    const Form *form = has_data ? NULL : exact_form(lifter, value, true);
    if (!form || !poly_is_affine(lifter, form->poly)) return NULL;
    return create(lifter, sign_set(lifter, form->poly, COMPARE_LESS, poly_depth(lifter, form->poly)), form->pending);
  }
  const AffineCondition *a = is_negative(lifter, LLVMGetOperand(value, 0), depth - 1),
                        *b = a ? is_negative(lifter, LLVMGetOperand(value, 1), depth - 1) : NULL;
  if (!b) return NULL;
  int dims = MAX(set_depth(a->set), set_depth(b->set));
  isl_set *x = set_at_depth(COPY(a->set), dims), *y = set_at_depth(COPY(b->set), dims);
  isl_set *both = opcode == LLVMXor ? isl_set_intersect(COPY(x), COPY(y)) : NULL, *any = isl_set_union(x, y);
  return create(lifter, opcode == LLVMXor ? isl_set_subtract(any, both) : any,
                merge_obligations(lifter, a->pending, b->pending));
}

static const AffineCondition *test_of_bits(Lifter *lifter, LLVMValueRef value, unsigned outcomes) {
  enum { MAX_JOINS = 3 };
  if (outcomes == COMPARE_LESS) return is_negative(lifter, value, MAX_JOINS);
  bool is_equality = outcomes == COMPARE_EQUAL || outcomes == (COMPARE_LESS | COMPARE_GREATER);
  const AffineCondition *zero = is_equality && opcode_of(value) == LLVMOr ? all_zero(lifter, value, MAX_JOINS) : NULL;
  if (is_equality && is_lowest_bit_of_union(value) && !lifter->state->is_scripted)
    zero = all_even(lifter, LLVMGetOperand(value, 0));
  return zero && outcomes != COMPARE_EQUAL ? create(lifter, isl_set_complement(COPY(zero->set)), zero->pending) : zero;
}

static const AffineCondition *comparison(Lifter *lifter, LLVMValueRef value) {
  LLVMValueRef left = LLVMGetOperand(value, 0), right = LLVMGetOperand(value, 1);
  unsigned outcomes = comparison_of(value);
  Type type = value_type(lifter, left);
  if (type.kind == TYPE_POINTER) return pointer_comparison(lifter, value, outcomes);
  if (type.bits == 1) return NULL;
  bool is_unsigned = outcomes & COMPARE_UNSIGNED && !compares_same_signs(value);
  if (poly_has_data(lifter, form_of(lifter, left)->poly) || poly_has_data(lifter, form_of(lifter, right)->poly))
    return LLVMIsNull(right) ? test_of_bits(lifter, left, outcomes) : NULL;
  /* Of an unsigned comparison, the bound is taken to be small. The other side may well be negative, as in a range test.
   */
  if (is_unsigned &&
      poly_depth(lifter, form_of(lifter, left)->poly) < poly_depth(lifter, form_of(lifter, right)->poly)) {
    LLVMValueRef other = left;
    left = right;
    right = other;
    outcomes = mirrored_outcomes(outcomes);
  }
  const Form *a = exact_form(lifter, left, true), *b = exact_form(lifter, right, true);
  const Poly *difference = a && b ? poly_sub(lifter->arena, a->poly, b->poly) : NULL;
  if (difference && !poly_is_affine(lifter, difference)) PUSH(lifter->arena, lifter->bent_comparisons, difference);
  if (!poly_is_affine(lifter, difference) || !poly_is_affine(lifter, a->poly)) return NULL;
  int depth = MAX(poly_depth(lifter, a->poly), poly_depth(lifter, b->poly));
  const Obligation *pending = merge_obligations(lifter, a->pending, b->pending);
  int64_t bound;
  bool has_high_bound = is_unsigned && poly_is_constant(b->poly, &bound) && bound < 0;
  isl_set *set = sign_set(lifter, difference, outcomes, depth);
  if (!is_unsigned) return create(lifter, set, pending);
  if (!has_high_bound && !b->is_unsigned) pending = oblige(lifter, pending, b->poly, 0, INT64_MAX, value);
  /* Where the signs differ, the unsigned order is the opposite of the signed one. */
  isl_set *differ = sign_set(lifter, a->poly, has_high_bound ? COMPARE_GREATER | COMPARE_EQUAL : COMPARE_LESS, depth);
  bool holds_there = outcomes & (has_high_bound ? COMPARE_LESS : COMPARE_GREATER);
  return create(lifter, holds_there ? isl_set_union(set, differ) : isl_set_subtract(set, differ), pending);
}

static const AffineCondition *combination(Lifter *lifter, LLVMOpcode opcode, const LLVMValueRef *operands) {
  const AffineCondition *parts[3] = {0};
  const Obligation *pending = NULL;
  int count = opcode == LLVMSelect ? 3 : 2, depth = 0;
  for (int i = 0; i < count; i++) {
    parts[i] = condition_of(lifter, operands[i]);
    if (!parts[i]) return NULL;
    pending = merge_obligations(lifter, pending, parts[i]->pending);
    depth = MAX(depth, set_depth(parts[i]->set));
  }
  isl_set *a = set_at_depth(COPY(parts[0]->set), depth), *b = set_at_depth(COPY(parts[1]->set), depth);
  if (opcode == LLVMAnd) return create(lifter, isl_set_intersect(a, b), pending);
  /* A difference would cut the parts of a long `||` into many more. */
  if (opcode == LLVMSelect && isl_set_plain_is_universe(b) == isl_bool_true) {
    isl_set_free(b);
    return create(lifter, isl_set_union(a, set_at_depth(COPY(parts[2]->set), depth)), pending);
  }
  if (opcode == LLVMOr) return create(lifter, isl_set_union(a, b), pending);
  isl_set *otherwise =
      isl_set_subtract(opcode == LLVMXor ? COPY(b) : set_at_depth(COPY(parts[2]->set), depth), COPY(a));
  return create(lifter, isl_set_union(opcode == LLVMXor ? isl_set_subtract(a, b) : isl_set_intersect(a, b), otherwise),
                pending);
}

static const AffineCondition *find_condition(Lifter *lifter, LLVMValueRef value) {
  if (LLVMIsAConstantInt(value)) return constant_condition(lifter, !LLVMIsNull(value));
  const AffineCondition *condition = NULL;
  bool is_modelled =
      LLVMIsAInstruction(value) && !table_get(lifter->demoted, value) && !instruction_refusal(lifter->module, value);
  LLVMOpcode opcode = is_modelled ? opcode_of(value) : 0;
  if (opcode == LLVMICmp) condition = comparison(lifter, value);
  bool goes_on_if_true = false;
  const Poly *left = opcode == LLVMFCmp ? ticks_left(lifter, value, &goes_on_if_true) : NULL;
  if (poly_is_affine(lifter, left)) {
    unsigned outcomes = goes_on_if_true ? COMPARE_GREATER : COMPARE_LESS | COMPARE_EQUAL;
    condition = create(lifter, sign_set(lifter, left, outcomes, poly_depth(lifter, left)), NULL);
  }
  if (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor)
    condition = combination(lifter, opcode, (LLVMValueRef[]){LLVMGetOperand(value, 0), LLVMGetOperand(value, 1)});
  if (opcode == LLVMSelect)
    condition = combination(
        lifter, opcode, (LLVMValueRef[]){LLVMGetOperand(value, 0), LLVMGetOperand(value, 1), LLVMGetOperand(value, 2)});
  Alternatives ways;
  if (opcode == LLVMPHI && !lifter->state->is_scripted && find_choice(lifter, value, &ways)) {
    condition = combination(lifter, LLVMSelect, (LLVMValueRef[]){ways.test, ways.yes, ways.no});
    lifter->state->is_beyond_scripts |= condition != NULL;
  }
  if (opcode == LLVMTrunc) {
    const Form *wide = form_of(lifter, LLVMGetOperand(value, 0));
    if (!wide->base && poly_is_affine(lifter, wide->poly) && !poly_is_invariant(wide->poly)) {
      isl_pw_aff *function = poly_function(lifter, wide->poly, poly_depth(lifter, wide->poly));
      function = isl_pw_aff_mod_val(function, isl_val_int_from_si(lifter->state->isl, 2));
      condition = create(lifter, isl_pw_aff_pos_set(function), wide->pending);
    }
  }
  const Symbol *symbol = condition ? NULL : symbol_of(lifter, value);
  return symbol
             ? create(lifter, sign_set(lifter, poly_variable(lifter->arena, symbol->index), COMPARE_GREATER, 0), NULL)
             : condition;
}

const AffineCondition *condition_of(Lifter *lifter, LLVMValueRef value) {
  static const AffineCondition none = {0};
  enum { MAX_NESTING = 200 };
  const AffineCondition *condition = table_get(&lifter->conditions, value);
  if (condition) return condition == &none ? NULL : condition;
  if (lifter->nesting >= MAX_NESTING) return NULL;
  int premature = lifter->premature;
  lifter->nesting++;
  condition = find_condition(lifter, value);
  lifter->nesting--;
  if (premature == lifter->premature)
    table_put(lifter->arena, &lifter->conditions, value, condition ? condition : &none);
  return condition;
}
