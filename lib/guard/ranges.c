/* The inspector that finds the least and greatest value of subscripts which depend on data. */
#include "sluice/guard.h"

/* The extremes of some values, in their own type, where vectors hold more of them. */
typedef struct {
  const Container *low, *high;
  const Container *array; /* If set, the values are its elements in `domain`. */
  isl_set *domain;
  const Expr *value, *predicate; /* Otherwise they are these, in that domain of a tasklet. */
} Measure;

/* A subscript is `scale` times a measured value, plus something from `least` to `most`. */
typedef struct {
  Unknown unknown;
  const Measure *measure;
  const Expr *scale, *least, *most;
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
  model.update = model.value->op == op ? op : OP_NONE;
  model.may_commute = model.update != OP_NONE;
  return scope_tasklet(state, tasklet_create(state, model));
}

/* The value that leaves a minimum or a maximum as it is, or one that lies so many steps within. */
static const Expr *neutral_for(State *state, Operator op, Type type, uint64_t within) {
  uint64_t least = (uint64_t)1 << (type.bits - 1);
  return expr_constant(state, type, op == OP_SMIN ? least - 1 - within : least + within);
}

/* LLVM does not vectorize an extreme that only some iterations update, and would make one of a choice with the neutral
 * value. Its neighbour can only widen the bounds, by one, at the end of the type's range. */
static const Scope *update_extreme(State *state, Tasklet model, const Container *bound, Operator op,
                                   const Expr *value) {
  if (model.predicate)
    value = expr_choice(state, OP_CHOOSE, model.predicate, value, neutral_for(state, op, value->type, 1));
  model.predicate = NULL;
  return update(state, model, bound, op, value);
}

static const Scope *update_both(State *state, Tasklet model, const Measure *measure, const Expr *value) {
  return scope_pair(state, update_extreme(state, model, measure->low, OP_SMIN, value),
                    update_extreme(state, model, measure->high, OP_SMAX, value));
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
  EACH(node, nodes)
    if (node_cost(node) > 1 ||
        (node->memlet && (node->memlet->container->storage != STORAGE_MEMORY || !memlet_is_affine(node->memlet) ||
                          !is_safe_read(state, domain, node->memlet))))
      return false;
  return true;
}

static bool is_unchanged(State *state, const Expr *expr) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (node->memlet && scope_writes(state->lifted, node->memlet->container)) return false;
  return true;
}

/* A condition on what the state computes is beyond an inspector, but leaving it out only widens the bounds. */
static const Expr *inspectable_condition(State *state, const Tasklet *tasklet, const Expr *value,
                                         const Expr *condition) {
  return !is_unchanged(state, condition) && is_read_anyway(state, value, tasklet->domain) ? NULL : condition;
}

/* What is to be measured of a subscript. The fields of records, and the arrays that one index serves, then share it. */
static const Expr *take_apart(State *state, const Tasklet *tasklet, const Memlet *memlet, Contribution *part) {
  Subscript subscript = memlet->subscripts[part->unknown.dim];
  part->scale = expr_constant(state, INDEX_TYPE, 1);
  part->least = part->most = expr_constant(state, INDEX_TYPE, 0);
  const Expr *core = subscript.computed, *scale = part->scale;
  if (core && core->op == OP_MUL && core->operands[0]->kind == EXPR_CONSTANT)
    scale = core->operands[0], core = core->operands[1];
  isl_set *offsets =
      KEEP(state->arena, isl_set_apply(COPY(tasklet->domain), isl_map_from_pw_aff(COPY(subscript.affine))));
  int64_t least, most;
  /* So that nothing overflows. */
  if (!core || core->op != OP_SEXT || core->operands[0]->type.bits > 32 || expr_signed_value(scale) <= 0 ||
      expr_signed_value(scale) > INT16_MAX || !set_constant_bounds(offsets, 0, &least, &most) || least < INT32_MIN ||
      most > INT32_MAX)
    return subscript_expr(state, memlet, part->unknown.dim);
  *part = (Contribution){part->unknown, NULL, scale, expr_constant(state, INDEX_TYPE, (uint64_t)least),
                         expr_constant(state, INDEX_TYPE, (uint64_t)most)};
  return core;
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
  /* The corners of cells, say, each take every eighth entry. One scan of them all runs in vectors. */
  isl_set *all = isl_set_involves_locals(elements) == isl_bool_true ? certain_elements(state, read) : NULL;
  isl_set *dense =
      all ? KEEP(state->arena, isl_set_from_basic_set(isl_set_simple_hull(isl_set_remove_divs(COPY(all))))) : NULL;
  if (dense && set_is_subset(dense, all) && set_is_subset(elements, dense)) elements = dense;
  EACH(measure, job->measures) {
    if (measure->array != array || !has_same_shape(state, measure->domain, elements)) continue;
    measure->domain = KEEP(state->arena, set_tidy(isl_set_union(COPY(measure->domain), COPY(elements))));
    return measure;
  }
  return add_measure(state, job, (Measure){.domain = elements, .array = array}, array->type);
}

static const Measure *measure_value(State *state, Measuring *job, Tasklet model, const Expr *value, ScopeList *items) {
  bool is_fixed = !model.may_be_cut && is_unchanged(state, value) && is_unchanged(state, model.predicate);
  EACH(old, job->measures)
    if (is_fixed && old->value == value && old->predicate == model.predicate && set_is_equal(old->domain, model.domain))
      return old;
  Measure wanted = {.domain = model.domain, .value = is_fixed ? value : NULL, .predicate = model.predicate};
  const Measure *measure = add_measure(state, job, wanted, value->type);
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
      Contribution part = {.unknown = unknown};
      const Expr *value = take_apart(state, tasklet, guarded.memlet, &part);
      Tasklet model = {tasklet->domain, .predicate = inspectable_condition(state, tasklet, value, guarded.condition),
                       .may_be_cut = tasklet->may_be_cut, .location = tasklet->location};
      if (value->op == OP_SEXT) value = value->operands[0];
      part.measure = model.predicate ? NULL : measure_array(state, job, tasklet, value->memlet);
      if (!part.measure) part.measure = measure_value(state, job, model, value, &items);
      PUSH(state->arena, job->contributions, part);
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

/* Extremes can be taken in any order, so a nest that walks down the columns of its arrays is turned round. */
static const Scope *in_memory_order(State *state, const Scope *outer) {
  const Scope *inner = outer->children.items[0];
  if (outer->children.count > 1 || inner->tasklet || !scope_is_innermost(inner)) return outer;
  int votes = 0;
  EACH(child, inner->children) {
    const Tasklet *tasklet = child->tasklet;
    if (tasklet->may_be_cut || !tasklet->write ||
        (!tasklet->may_commute && tasklet->write->container->private_depth < tasklet->depth))
      return outer;
    EACH(node, tasklet->nodes)
      if (node->memlet && node->memlet->container->storage == STORAGE_MEMORY)
        votes += is_contiguous(state, node->memlet, outer->depth) - is_contiguous(state, node->memlet, inner->depth);
  }
  if (votes <= 0 || outer->loop != LOOP_COUNTED || inner->loop != LOOP_COUNTED || outer->trips <= TINY_LOOP)
    return outer;
  const Scope *body = scope_exchange_dims(state, scope_body(state, inner), outer->depth, inner->depth);
  return scope_loop(state, inner, outer->depth, scope_loop(state, outer, inner->depth, body));
}

static const Scope *start_empty(State *state, Tasklet once, const Container *low, const Container *high) {
  return scope_pair(state, update(state, once, low, OP_NONE, neutral_for(state, OP_SMIN, low->type, 0)),
                    update(state, once, high, OP_NONE, neutral_for(state, OP_SMAX, low->type, 0)));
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
  if (slice) slice = scope_map_loops(state, slice, in_memory_order);
  PUSH(state->arena, items, join_sparse_rows(state, slice, verdict, order_test));
  EACH(part, job.contributions) {
    const Expr *low = result_of(state, part.measure->low), *high = result_of(state, part.measure->high);
    once.predicate = expr_compare(state, COMPARE_LESS | COMPARE_EQUAL, low, high);
    low = expr_binary(state, OP_ADD, expr_binary(state, OP_MUL, low, part.scale), part.least);
    high = expr_binary(state, OP_ADD, expr_binary(state, OP_MUL, high, part.scale), part.most);
    PUSH(state->arena, items, update(state, once, part.unknown.low, OP_SMIN, low));
    PUSH(state->arena, items, update(state, once, part.unknown.high, OP_SMAX, high));
  }
  return scope_sequence(state, items);
}
