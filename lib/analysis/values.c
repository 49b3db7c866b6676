/* The values that a subscript can take although data picks it. The place of a least element, say, is a variable that
 * only ever receives a constant or a counter. Others are clamped, or tested before they are used. */
#include "bisection.h"

typedef struct {
  State *state;
  TaskletList tasklets;
  bool trusts_widths; /* A byte, or what a mask leaves, counts as having all its values. Its array may be shorter. */
  Table followed;
  int operation, operations; /* The number of the innermost one around the current expression, and of all so far. */
} Search;

static isl_set *numbers(State *state, int64_t least, int64_t most) {
  isl_set *all = state_universe(state, 1);
  all = isl_set_lower_bound_val(all, isl_dim_set, 0, isl_val_int_from_si(state->isl, least));
  return KEEP(state->arena, isl_set_upper_bound_val(all, isl_dim_set, 0, isl_val_int_from_si(state->isl, most)));
}

/* The values after a conversion. For symbols under which one of them does not fit, that may give anything. */
static isl_set *converted(State *state, isl_set *values, Type type, bool is_signed) {
  int64_t most = (int64_t)(UINT64_MAX >> (65 - MAX(2, type.bits)));
  isl_set *range = numbers(state, is_signed ? -most - 1 : 0, most);
  isl_set *misfits = isl_set_intersect_params(isl_set_subtract(COPY(values), COPY(range)), COPY(state->context));
  EACH(symbol, state->symbols) {
    int at = symbol->id ? isl_set_find_dim_by_id(misfits, isl_dim_param, symbol->id) : -1;
    if (at < 0 || symbol->type.bits > 32) continue;
    misfits = isl_set_lower_bound_val(misfits, isl_dim_param, at, isl_val_int_from_si(state->isl, INT32_MIN));
    misfits = isl_set_upper_bound_si(misfits, isl_dim_param, at, INT32_MAX);
  }
  if (set_is_empty(KEEP(state->arena, misfits))) return values;
  if (!is_signed || type.bits != 32) return NULL;
  return KEEP(state->arena,
              isl_set_union(COPY(values), isl_set_intersect_params(COPY(range), isl_set_params(COPY(misfits)))));
}

static isl_set *scaled(State *state, isl_set *values, int64_t factor) {
  return values ? KEEP(state->arena,
                       isl_set_apply(COPY(values), isl_map_from_aff(aff_scale(state_counter(state, 1, 0), factor))))
                : NULL;
}

static isl_set *either(State *state, isl_set *a, isl_set *b) {
  return a && b ? KEEP(state->arena, isl_set_coalesce(isl_set_union(COPY(a), COPY(b)))) : NULL;
}

/* The numbers that have one of these outcomes in a comparison with some value of the set. */
static __isl_give isl_set *compared_with(isl_set *values, unsigned outcomes) {
  isl_map *pairs = isl_map_universe(isl_space_map_from_set(isl_set_get_space(values)));
  isl_map *order = isl_map_empty(isl_map_get_space(pairs));
  if (outcomes & COMPARE_LESS)
    order = isl_map_union(order, isl_map_order_gt(COPY(pairs), isl_dim_in, 0, isl_dim_out, 0));
  if (outcomes & COMPARE_GREATER)
    order = isl_map_union(order, isl_map_order_lt(COPY(pairs), isl_dim_in, 0, isl_dim_out, 0));
  if (outcomes & COMPARE_EQUAL)
    order = isl_map_union(order, isl_map_equate(COPY(pairs), isl_dim_in, 0, isl_dim_out, 0));
  isl_map_free(pairs);
  return isl_set_coalesce(isl_set_apply(COPY(values), order));
}

static isl_set *or_any(State *state, isl_set *values) {
  return values ? values : KEEP(state->arena, state_universe(state, 1));
}

/* The least, or the greatest, of one value from each set. */
static isl_set *extremum(State *state, isl_set *a, isl_set *b, unsigned side) {
  if (!a && !b) return NULL;
  a = or_any(state, a), b = or_any(state, b);
  isl_set *first = isl_set_intersect(COPY(a), compared_with(b, side | COMPARE_EQUAL));
  isl_set *second = isl_set_intersect(COPY(b), compared_with(a, side | COMPARE_EQUAL));
  return KEEP(state->arena, isl_set_coalesce(isl_set_union(first, second)));
}

/* Those that are below some value of the set, or equal to it, without a sign. A negative value is a huge one. */
static isl_set *unsigned_below(State *state, isl_set *values, unsigned outcomes) {
  isl_set *below = isl_set_lower_bound_si(compared_with(values, outcomes), isl_dim_set, 0, 0);
  isl_set *huge = isl_set_params(isl_set_upper_bound_si(COPY(values), isl_dim_set, 0, -1));
  return KEEP(state->arena, isl_set_union(below, isl_set_intersect_params(state_universe(state, 1), huge)));
}

/* A test, and how it has come out where an expression is evaluated. */
typedef struct Known {
  const Expr *test;
  bool holds;
  const struct Known *next;
} Known;

static isl_set *values_of(Search *search, const Tasklet *tasklet, const Expr *expr, const Known *known);

/* What the outcome of the test leaves of the expression's values. */
static isl_set *narrowed(Search *search, const Tasklet *tasklet, const Expr *expr, isl_set *values, Known fact) {
  State *state = search->state;
  const Expr *test = fact.test;
  if (!test || !test->op) return values;
  if (test->op == OP_XOR && test == expr_not(state, test->operands[0]))
    return narrowed(search, tasklet, expr, values, (Known){test->operands[0], .holds = !fact.holds});
  if (fact.holds ? test->op == OP_AND || test->op == OP_AND_THEN : test->op == OP_OR || test->op == OP_OR_ELSE) {
    values = narrowed(search, tasklet, expr, values, (Known){test->operands[0], .holds = fact.holds});
    return narrowed(search, tasklet, expr, values, (Known){test->operands[1], .holds = fact.holds});
  }
  /* LLVM's `a && b` and `a || b`. Where the constant is not the outcome, the other side was taken. */
  for (int side = 1; test->op == OP_SELECT && side <= 2; side++) {
    const Expr *constant = test->operands[3 - side];
    if (constant->kind != EXPR_CONSTANT || (constant->bits != 0) == fact.holds) continue;
    values = narrowed(search, tasklet, expr, values, (Known){test->operands[0], .holds = side == 1});
    return narrowed(search, tasklet, expr, values, (Known){test->operands[side], .holds = fact.holds});
  }
  if (test->op != OP_ICMP || (test->operands[0] == expr) == (test->operands[1] == expr)) return values;
  unsigned outcomes =
      (unsigned)(fact.holds ? test->bits : ~test->bits) & (COMPARE_LESS | COMPARE_EQUAL | COMPARE_GREATER);
  if (test->operands[1] == expr) outcomes = mirrored_outcomes(outcomes);
  isl_set *other = values_of(search, tasklet, test->operands[test->operands[0] == expr], NULL);
  bool is_unsigned = test->bits & COMPARE_UNSIGNED && mirrored_outcomes(outcomes) != outcomes;
  if (!other || (is_unsigned && outcomes & COMPARE_GREATER)) return values;
  isl_set *allowed = is_unsigned ? COPY(unsigned_below(state, other, outcomes)) : compared_with(other, outcomes);
  return KEEP(state->arena, isl_set_intersect(allowed, COPY(or_any(state, values))));
}

/* Of an operation whose second operand is a positive constant. */
static isl_set *by_constant(Search *search, const Expr *expr, isl_set *values, int64_t constant) {
  State *state = search->state;
  if (expr->op == OP_AND || expr->op == OP_UREM)
    return search->trusts_widths ? numbers(state, 0, constant - (expr->op == OP_UREM)) : NULL;
  bool is_shift = expr->op == OP_SHL || expr->op == OP_LSHR || expr->op == OP_ASHR;
  if (constant >= (is_shift ? MIN(31, expr->type.bits) : INT32_MAX)) return NULL;
  if (is_shift) constant = (int64_t)1 << constant;
  if (expr->op == OP_MUL || expr->op == OP_SHL)
    return values ? converted(state, scaled(state, values, constant), expr->type, true) : NULL;
  bool is_natural = values && set_was_empty(isl_set_upper_bound_si(COPY(values), isl_dim_set, 0, -1));
  if (!is_natural && (expr->op == OP_LSHR || expr->op == OP_UDIV) && search->trusts_widths && expr->type.bits <= 32)
    return constant > 1 ? numbers(state, 0, (((int64_t)1 << expr->type.bits) - 1) / constant) : NULL;
  if (!is_natural) return NULL;
  isl_aff *quotient = isl_aff_floor(isl_aff_scale_down_ui(state_counter(state, 1, 0), (unsigned)constant));
  return KEEP(state->arena, isl_set_remove_divs(isl_set_apply(COPY(values), isl_map_from_aff(quotient))));
}

static isl_set *converted_values(Search *search, const Tasklet *tasklet, const Expr *expr, const Known *known) {
  Type from = expr->operands[0]->type;
  isl_set *values = values_of(search, tasklet, expr->operands[0], known);
  if (values && expr->op != OP_SEXT) values = converted(search->state, values, expr->type, expr->op == OP_TRUNC);
  bool is_narrow = expr->op == OP_ZEXT && search->trusts_widths && from.bits <= 16;
  return values || !is_narrow ? values : numbers(search->state, 0, (1 << from.bits) - 1);
}

static isl_set *result_of(Search *search, const Tasklet *tasklet, const Expr *expr, const Known *known) {
  State *state = search->state;
  const Expr *b = expr->operands[1];
  if (expr->op >= OP_TRUNC && expr->op <= OP_SEXT) return converted_values(search, tasklet, expr, known);
  bool has_constant = b && b->kind == EXPR_CONSTANT && expr_signed_value(b) > 0;
  switch (expr->op) {
  case OP_SMIN:
  case OP_SMAX:
    return extremum(state, values_of(search, tasklet, expr->operands[0], known), values_of(search, tasklet, b, known),
                    expr->op == OP_SMIN ? COMPARE_LESS : COMPARE_GREATER);
  case OP_UMIN: {
    isl_set *bound = values_of(search, tasklet, b, known);
    return bound ? unsigned_below(state, bound, COMPARE_LESS | COMPARE_EQUAL) : NULL;
  }
  case OP_ADD: {
    isl_set *second = values_of(search, tasklet, b, known);
    isl_set *first = second ? values_of(search, tasklet, expr->operands[0], known) : NULL;
    if (!first) return NULL;
    first = isl_set_align_params(COPY(first), isl_set_get_space(second));
    second = isl_set_align_params(COPY(second), isl_set_get_space(first));
    return converted(state, KEEP(state->arena, isl_set_remove_divs(isl_set_sum(first, second))), expr->type, true);
  }
  case OP_AND:
  case OP_UREM:
  case OP_MUL:
  case OP_SHL:
  case OP_LSHR:
  case OP_ASHR:
  case OP_UDIV:
  case OP_SDIV:
    return has_constant
               ? by_constant(search, expr, values_of(search, tasklet, expr->operands[0], known), expr_signed_value(b))
               : NULL;
  default: return NULL;
  }
}

static isl_set *own_values(Search *search, const Tasklet *tasklet, const Expr *expr, const Known *known) {
  State *state = search->state;
  if (expr->kind == EXPR_CONSTANT) return numbers(state, expr_signed_value(expr), expr_signed_value(expr));
  if (expr->kind == EXPR_INDEX)
    return KEEP(state->arena, isl_set_apply(COPY(tasklet->domain), isl_map_from_pw_aff(COPY(expr->index))));
  /* A wider symbol would need a test of its own before isl may see it. */
  if (expr->symbol && (expr->symbol->id || (expr->type.bits <= 32 && expr->symbol->kind != SYMBOL_INSPECTED))) {
    isl_aff *value = state_affine(state, poly_variable(state->arena, expr->symbol->index), 1);
    return KEEP(state->arena, isl_aff_eq_set(state_counter(state, 1, 0), value));
  }
  if (expr->op == OP_SELECT || expr->op == OP_CHOOSE)
    return either(state, values_of(search, tasklet, expr->operands[1], &(Known){expr->operands[0], true, known}),
                  values_of(search, tasklet, expr->operands[2], &(Known){expr->operands[0], false, known}));
  if (expr->op) {
    int outer = search->operation;
    search->operation = ++search->operations;
    isl_set *values = result_of(search, tasklet, expr, known);
    search->operation = outer;
    return values;
  }
  const Container *variable = expr->memlet ? expr->memlet->container : NULL;
  if (!variable || !variable->is_value) return NULL;
  isl_set *values = KEEP(state->arena, isl_set_empty(state_space(state, 1)));
  /* A variable that is met again adds nothing new, unless a further operation lies on the way. */
  const int *first = table_get(&search->followed, variable);
  if (first) return *first == search->operation ? values : NULL;
  table_put(state->arena, &search->followed, variable, arena_copy(state->arena, &search->operation, sizeof(int)));
  EACH(writer, search->tasklets)
    if (values && tasklet_writes(writer, variable))
      values =
          either(state, values, values_of(search, writer, writer->value, &(Known){writer->predicate, .holds = true}));
  return values;
}

/* Under the signed reading; null if they are not known. */
static isl_set *values_of(Search *search, const Tasklet *tasklet, const Expr *expr, const Known *known) {
  enum { MAX_STEPS = 200 };
  if (expr->type.kind != TYPE_INTEGER || expr->type.bits == 1 || search->operations > MAX_STEPS) return NULL;
  isl_set *values = own_values(search, tasklet, expr, known);
  for (; known && expr->kind > EXPR_INDEX; known = known->next)
    values = narrowed(search, tasklet, expr, values, *known);
  return values;
}

isl_set *picked_values(State *state, const Scope *root, const Tasklet *tasklet, const Expr *computed,
                       bool trusts_widths) {
  Search search = {state, scope_tasklets(state, root), .trusts_widths = trusts_widths};
  /* A subscript of a record's field is a multiple of the variable. Like all subscripts, that does not wrap. */
  const Expr *scale =
      computed->op == OP_MUL && computed->operands[0]->kind == EXPR_CONSTANT ? computed->operands[0] : NULL;
  /* What the predicate itself reads is not under it. */
  Known known = {tasklet->predicate, .holds = true};
  ExprList tested = expr_nodes(state, tasklet->predicate);
  EACH(node, tested)
    if (node == computed) known.test = NULL;
  if (scale) computed = computed->operands[1];
  isl_set *values = values_of(&search, tasklet, computed, &known);
  if (!trusts_widths && (!values || isl_set_is_bounded(values) == isl_bool_false)) {
    isl_set *bisected = bisected_values(state, root, tasklet, computed);
    if (bisected) values = KEEP(state->arena, isl_set_intersect(COPY(bisected), COPY(or_any(state, values))));
  }
  return scale ? scaled(state, values, expr_signed_value(scale)) : values;
}

isl_set *elements_in_reach(State *state, const Scope *scope, const Container *container) {
  isl_set *elements = isl_set_empty(state_space(state, container->rank));
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    MemletList memlets = memlets_of(state, tasklet, container);
    EACH(memlet, memlets) {
      isl_map *relation = isl_map_from_domain(COPY(tasklet->domain));
      for (int d = 0; d < container->rank; d++) {
        Subscript subscript = memlet->subscripts[d];
        isl_map *own = isl_map_from_pw_aff(COPY(subscript.affine));
        isl_set *values = subscript.computed ? picked_values(state, scope, tasklet, subscript.computed, false) : NULL;
        if (subscript.computed) {
          isl_map *picked =
              isl_map_from_domain_and_range(COPY(tasklet->domain), values ? COPY(values) : state_universe(state, 1));
          own = isl_map_align_params(own, isl_map_get_space(picked));
          own = map_sum(own, picked);
        }
        relation = isl_map_flat_range_product(relation, own);
      }
      elements = isl_set_union(elements, isl_map_range(relation));
    }
  }
  return isl_set_coalesce(elements);
}
