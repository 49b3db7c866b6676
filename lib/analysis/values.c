/* The values that a subscript can take although data picks it. The place of a least element, say, is a variable that
 * only ever receives a constant or a counter. */
#include "sluice/analysis.h"

typedef struct {
  State *state;
  TaskletList tasklets;
  Table followed;
  int conversion, conversions; /* The number of the innermost one around the current expression, and of all so far. */
} Search;

/* The values after a conversion. For symbols under which one of them does not fit, that may give anything. */
static isl_set *converted(State *state, isl_set *values, Type type, bool is_signed) {
  int64_t most = (int64_t)(UINT64_MAX >> (65 - MAX(2, type.bits)));
  isl_set *range =
      isl_set_upper_bound_val(state_universe(state, 1), isl_dim_set, 0, isl_val_int_from_si(state->isl, most));
  range = isl_set_lower_bound_val(range, isl_dim_set, 0, isl_val_int_from_si(state->isl, is_signed ? -most - 1 : 0));
  isl_set *misfits = isl_set_intersect_params(isl_set_subtract(COPY(values), COPY(range)), COPY(state->context));
  EACH(symbol, state->symbols) {
    int at = symbol->id ? isl_set_find_dim_by_id(misfits, isl_dim_param, symbol->id) : -1;
    if (at < 0 || symbol->type.bits > 32) continue;
    misfits = isl_set_lower_bound_val(misfits, isl_dim_param, at, isl_val_int_from_si(state->isl, INT32_MIN));
    misfits = isl_set_upper_bound_si(misfits, isl_dim_param, at, INT32_MAX);
  }
  KEEP(state->arena, range);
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

/* Under the signed reading; null if they are not known. */
static isl_set *values_of(Search *search, const Tasklet *tasklet, const Expr *expr) {
  State *state = search->state;
  if (expr->kind == EXPR_CONSTANT && expr->type.bits > 1)
    return KEEP(state->arena, isl_set_fix_val(state_universe(state, 1), isl_dim_set, 0,
                                              isl_val_int_from_si(state->isl, expr_signed_value(expr))));
  if (expr->kind == EXPR_INDEX)
    return KEEP(state->arena, isl_set_apply(COPY(tasklet->domain), isl_map_from_pw_aff(COPY(expr->index))));
  if (expr->op == OP_SELECT || expr->op == OP_CHOOSE)
    return either(state, values_of(search, tasklet, expr->operands[1]), values_of(search, tasklet, expr->operands[2]));
  if (expr->op == OP_SEXT || expr->op == OP_ZEXT || expr->op == OP_TRUNC) {
    int outer = search->conversion;
    search->conversion = ++search->conversions;
    isl_set *values = values_of(search, tasklet, expr->operands[0]);
    search->conversion = outer;
    return !values || expr->op == OP_SEXT ? values : converted(state, values, expr->type, expr->op == OP_TRUNC);
  }
  const Container *variable = expr->memlet ? expr->memlet->container : NULL;
  if (!variable || !variable->is_value) return NULL;
  isl_set *values = KEEP(state->arena, isl_set_empty(state_space(state, 1)));
  /* A variable that is met again adds nothing new, unless a further conversion lies on the way. */
  const int *first = table_get(&search->followed, variable);
  if (first) return *first == search->conversion ? values : NULL;
  table_put(state->arena, &search->followed, variable, arena_copy(state->arena, &search->conversion, sizeof(int)));
  EACH(writer, search->tasklets)
    if (values && tasklet_writes(writer, variable))
      values = either(state, values, values_of(search, writer, writer->value));
  return values;
}

/* A subscript of a record's field is a multiple of the variable. Like all subscripts, that does not wrap. */
static isl_set *subscript_values(Search *search, const Tasklet *tasklet, const Expr *computed) {
  bool is_scaled = computed->op == OP_MUL && computed->operands[0]->kind == EXPR_CONSTANT;
  isl_set *values = values_of(search, tasklet, is_scaled ? computed->operands[1] : computed);
  return is_scaled ? scaled(search->state, values, expr_signed_value(computed->operands[0])) : values;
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
        isl_set *values = subscript.computed
                              ? subscript_values(&(Search){state, .tasklets = tasklets}, tasklet, subscript.computed)
                              : NULL;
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
