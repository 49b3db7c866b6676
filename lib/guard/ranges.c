/* The inspector that finds the least and greatest value of subscripts which depend on data. */
#include "sluice/guard.h"

/* The extremes of some values, in their own type, where vectors hold more of them. */
typedef struct {
  const Container *low, *high;
  const Container *array; /* If set, the values are its elements in `domain`. */
  isl_set *domain;
} Measure;

typedef struct {
  Unknown unknown;
  const Measure *measure;
} Contribution;

typedef struct {
  UnknownList unknowns;
  VEC(Measure *) measures;
  VEC(Contribution) contributions;
  Table seeds;
} Measuring;

static const Scope *update(State *state, Tasklet model, const Container *bound, Operator op, const Expr *value) {
  model.write = memlet_create(state, bound, NULL);
  model.value = op ? expr_binary(state, op, expr_read(state, model.write), value) : value;
  return scope_tasklet(state, tasklet_create(state, model));
}

static const Scope *update_both(State *state, Tasklet model, const Measure *measure, const Expr *value) {
  return scope_pair(state, update(state, model, measure->low, OP_SMIN, value),
                    update(state, model, measure->high, OP_SMAX, value));
}

static Measure *add_measure(State *state, Measuring *job, Measure model, Type type) {
  model.low = state_add_container(state, STORAGE_OUTPUT, type, 0, "least");
  model.high = state_add_container(state, STORAGE_OUTPUT, type, 0, "greatest");
  Measure *measure = arena_copy(state->arena, &model, sizeof model);
  PUSH(state->arena, job->measures, measure);
  return measure;
}

/* Whether the state reads all that the expression reads in any case. */
static bool is_read_anyway(State *state, const Expr *expr, isl_set *domain) {
  ExprList nodes = expr_nodes(state, expr);
  TaskletList tasklets = scope_tasklets(state, state->lifted);
  EACH(node, nodes) {
    if (node_cost(node) > 1 ||
        (node->memlet && (!memlet_is_affine(node->memlet) || node->memlet->container->storage != STORAGE_MEMORY)))
      return false;
    bool is_read = !node->memlet;
    EACH(tasklet, tasklets) {
      if (is_read || !tasklet_always_runs(tasklet) || !tasklet_reads(tasklet, node->memlet->container)) continue;
      isl_set *needed = KEEP(state->arena, isl_map_range(memlet_relation(state, node->memlet, domain)));
      GuardedMemletList memlets = guarded_memlets(state, tasklet);
      EACH(other, memlets)
        is_read =
            is_read ||
            (other.memlet->container == node->memlet->container && !other.condition && memlet_is_affine(other.memlet) &&
             set_is_subset(needed,
                           KEEP(state->arena, isl_map_range(memlet_relation(state, other.memlet, tasklet->domain)))));
    }
    if (!is_read) return false;
  }
  return true;
}

/* A condition on what the state computes is beyond an inspector, but leaving it out only widens the bounds. */
static const Expr *inspectable_condition(State *state, const Tasklet *tasklet, const Expr *value,
                                         const Expr *condition) {
  ExprList nodes = expr_nodes(state, condition);
  EACH(node, nodes)
    if (node->memlet && scope_writes(state->lifted, node->memlet->container))
      return is_read_anyway(state, value, tasklet->domain) ? NULL : condition;
  return condition;
}

static bool has_same_shape(State *state, isl_set *a, isl_set *b) {
  int rank = set_depth(a);
  return set_is_equal(KEEP(state->arena, isl_set_drop_constraints_not_involving_dims(COPY(a), isl_dim_set, 0, rank)),
                      KEEP(state->arena, isl_set_drop_constraints_not_involving_dims(COPY(b), isl_dim_set, 0, rank)));
}

/* An index array that is certainly read is measured once, in the order in which it lies in memory. */
static const Measure *measure_array(State *state, Measuring *job, const Tasklet *tasklet, const Memlet *read) {
  const Container *array = read ? read->container : NULL;
  if (!array || array->storage != STORAGE_MEMORY || !array->rank || tasklet->may_be_cut || !memlet_is_affine(read) ||
      array->bases[0]->kind == SYMBOL_ALLOCATION || array->base_count > 1 || scope_writes(state->lifted, array))
    return NULL;
  isl_set *elements = KEEP(state->arena, set_tidy(isl_map_range(memlet_relation(state, read, tasklet->domain))));
  EACH(measure, job->measures) {
    if (measure->array != array || !has_same_shape(state, measure->domain, elements)) continue;
    measure->domain = KEEP(state->arena, set_tidy(isl_set_union(COPY(measure->domain), COPY(elements))));
    return measure;
  }
  return add_measure(state, job, (Measure){.domain = elements, .array = array}, array->type);
}

static const Measure *measure_value(State *state, Measuring *job, Tasklet model, const Expr *value, ScopeList *items) {
  const Measure *measure = add_measure(state, job, (Measure){0}, value->type);
  const Scope *updates = update_both(state, model, measure, value);
  EACH(child, updates->children) table_add(state->arena, &job->seeds, child->tasklet);
  PUSH(state->arena, *items, updates);
  return measure;
}

static const Scope *measure_subscripts(State *state, const Tasklet *tasklet, void *user) {
  Measuring *job = user;
  ScopeList items = {0};
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets)
    EACH(unknown, job->unknowns) {
      if (guarded.memlet->container != unknown.container) continue;
      const Expr *value = subscript_expr(state, guarded.memlet, unknown.dim);
      Tasklet model = {tasklet->domain, .predicate = inspectable_condition(state, tasklet, value, guarded.condition),
                       .may_be_cut = tasklet->may_be_cut, .location = tasklet->location};
      if (value->op == OP_SEXT) value = value->operands[0];
      const Measure *measure = model.predicate ? NULL : measure_array(state, job, tasklet, value->memlet);
      if (!measure) measure = measure_value(state, job, model, value, &items);
      PUSH(state->arena, job->contributions, (Contribution){unknown, measure});
    }
  PUSH(state->arena, items, scope_tasklet(state, tasklet));
  return scope_sequence(state, items);
}

static const Scope *scan_array(State *state, const Measure *measure) {
  int rank = measure->array->rank;
  const Expr *element = expr_read(state, memlet_of_counters(state, measure->array, rank, NULL));
  const Scope *nest = update_both(state, (Tasklet){.domain = measure->domain}, measure, element);
  TaskletList tasklets = scope_tasklets(state, nest);
  for (int d = rank - 1; d >= 0; d--)
    nest = scope_loop(state, &(Scope){.name = "entry", .trips = estimate_trips(tasklets, d, false)}, d, nest);
  return nest;
}

static const Scope *start_empty(State *state, Tasklet once, const Container *low, const Container *high) {
  uint64_t least = (uint64_t)1 << (low->type.bits - 1);
  return scope_pair(state, update(state, once, low, OP_NONE, expr_constant(state, low->type, least - 1)),
                    update(state, once, high, OP_NONE, expr_constant(state, low->type, least)));
}

static const Expr *result_of(State *state, const Container *bound) {
  return expr_convert(state, expr_read(state, memlet_create(state, bound, NULL)), INDEX_TYPE);
}

const Scope *range_inspector(State *state, UnknownList unknowns, const Container *verdict, const Scope **order_test) {
  Measuring job = {.unknowns = unknowns};
  const Scope *measured = scope_map(state, state->lifted, 0, measure_subscripts, &job);
  const Scope *slice = job.seeds.count ? inspector_slice(state, measured, &job.seeds) : NULL;
  if (job.seeds.count && !slice) return NULL;
  Tasklet once = {.domain = KEEP(state->arena, state_universe(state, 0))};
  ScopeList items = {0};
  EACH(unknown, unknowns) PUSH(state->arena, items, start_empty(state, once, unknown.low, unknown.high));
  EACH(measure, job.measures) {
    PUSH(state->arena, items, start_empty(state, once, measure->low, measure->high));
    if (measure->array) PUSH(state->arena, items, scan_array(state, measure));
  }
  PUSH(state->arena, items, join_sparse_rows(state, slice, verdict, order_test));
  EACH(part, job.contributions) {
    const Expr *low = result_of(state, part.measure->low), *high = result_of(state, part.measure->high);
    once.predicate = expr_compare(state, COMPARE_LESS | COMPARE_EQUAL, low, high);
    PUSH(state->arena, items, update(state, once, part.unknown.low, OP_SMIN, low));
    PUSH(state->arena, items, update(state, once, part.unknown.high, OP_SMAX, high));
  }
  return scope_sequence(state, items);
}
