/* Gives a small array affine subscripts where data picks its elements, as in a sort or in the choice of a pivot. The
 * lanes of a gang then keep it in vectors, and need neither gathers nor scatters.
 *
 *   x = v[k]   =>   x = k == 0 ? v[0] : k == 1 ? v[1] : v[2]
 *   v[k] = x   =>   for e in 0:3: if (k == e) v[e] = x */
#include "sluice/transform.h"

enum { MAX_ELEMENTS = 36 };

typedef struct {
  const Container *array;
  const Tasklet *tasklet;
} Job;

static int64_t extent_of(const Container *array, int dim) {
  int64_t extent;
  return poly_is_constant(array->extent[dim], &extent) ? extent : 0;
}

bool can_unpick(State *state, const Scope *loop, const Container *array) {
  if (array->storage != STORAGE_TRANSIENT || array->is_value) return false;
  bool is_picked = false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    MemletList memlets = memlets_of(state, tasklet, array);
    EACH(memlet, memlets) {
      int64_t elements = 1;
      int picked = 0;
      for (int d = 0; d < array->rank; d++)
        if (memlet->subscripts[d].computed) picked++, elements *= extent_of(array, d);
      if (!picked) continue;
      if (picked > 1 || !elements || elements > MAX_ELEMENTS || tasklet->errno_effect || tasklet->depth + 1 >= MAX_RANK)
        return false;
      is_picked = true;
    }
  }
  return is_picked;
}

typedef struct {
  int dim;
  int64_t first, last;
  const Expr *place; /* No wider than the elements, so that its vectors fit theirs. */
} Pick;

static Pick pick_of(State *state, const Job *job, const Memlet *memlet) {
  Pick pick = {0};
  while (!memlet->subscripts[pick.dim].computed) pick.dim++;
  Subscript subscript = memlet->subscripts[pick.dim];
  pick.last = extent_of(job->array, pick.dim) - 1;
  isl_set *values = picked_values(state, state->root, job->tasklet, subscript.computed, false);
  isl_aff *offset = KEEP(state->arena, pw_aff_single(subscript.affine));
  int64_t low, high;
  if (values && offset && isl_aff_plain_is_zero(offset) == isl_bool_true &&
      set_constant_bounds(values, 0, &low, &high) && MAX(low, 0) <= MIN(high, pick.last))
    pick.first = MAX(low, 0), pick.last = MIN(high, pick.last);
  pick.place = expr_convert(state, subscript_expr(state, memlet, pick.dim),
                            (Type){TYPE_INTEGER, 8 * type_bytes(job->array->type)});
  return pick;
}

static const Memlet *with_subscript(State *state, const Memlet *memlet, int dim, __isl_take isl_aff *value) {
  Subscript subscripts[MAX_RANK];
  memcpy(subscripts, memlet->subscripts, sizeof(Subscript) * (size_t)memlet->container->rank);
  subscripts[dim] = (Subscript){.affine = KEEP(state->arena, isl_pw_aff_from_aff(value))};
  return memlet_create(state, memlet->container, subscripts);
}

static const Expr *select_element(Rewrite *rewrite, const Expr *expr) {
  State *state = rewrite->state;
  const Job *job = rewrite->user;
  if (!expr->memlet || expr->memlet->container != job->array || memlet_is_affine(expr->memlet)) return expr;
  Pick pick = pick_of(state, job, expr->memlet);
  const Expr *chosen = NULL;
  for (int64_t e = pick.last; e >= pick.first; e--) {
    const Expr *element = expr_read(
        state, with_subscript(state, expr->memlet, pick.dim, aff_constant(state_space(state, job->tasklet->depth), e)));
    const Expr *is_it =
        expr_compare(state, COMPARE_EQUAL, pick.place, expr_constant(state, pick.place->type, (uint64_t)e));
    chosen = chosen ? expr_choice(state, OP_SELECT, is_it, element, chosen) : element;
  }
  return chosen;
}

/* Adds a tasklet that keeps the value in a variable, and gives that for one more loop. */
static const Expr *kept(State *state, const Tasklet *model, const Expr *value, const Expr *otherwise,
                        ScopeList *items) {
  Container *variable = state_add_value(state, value->type, model->depth, "picked");
  if (model->predicate) value = expr_choice(state, OP_CHOOSE, model->predicate, value, otherwise);
  Tasklet keeping = {model->domain, memlet_of_counters(state, variable, model->depth, NULL), value,
                     .may_be_cut = model->may_be_cut, .location = model->location};
  PUSH(state->arena, *items, scope_tasklet(state, tasklet_create(state, keeping)));
  return expr_read(state, memlet_of_counters(state, variable, model->depth + 1, NULL));
}

static const Scope *write_each_element(State *state, const Job *job, const Tasklet *tasklet) {
  int depth = tasklet->depth + 1;
  Pick pick = pick_of(state, job, tasklet->write);
  ScopeList items = {0};
  Type type = pick.place->type;
  const Expr *place = kept(state, tasklet, pick.place, expr_constant(state, type, MAX_ELEMENTS), &items);
  const Expr *value = kept(state, tasklet, tasklet->value, expr_constant(state, tasklet->value->type, 0), &items);
  isl_set *domain =
      isl_set_lower_bound_si(set_at_depth(COPY(tasklet->domain), depth), isl_dim_set, depth - 1, (int)pick.first);
  domain = KEEP(state->arena, isl_set_upper_bound_si(domain, isl_dim_set, depth - 1, (int)pick.last));
  isl_aff *element = state_counter(state, depth, depth - 1);
  const Expr *counter = expr_convert(state, expr_index(state, isl_pw_aff_from_aff(COPY(element))), type);
  const Memlet *deeper =
      memlet_pull_back(state, tasklet->write, KEEP(state->arena, state_coordinates(state, depth, depth - 1)));
  Tasklet each = {domain,
                  with_subscript(state, deeper, pick.dim, element),
                  value,
                  expr_compare(state, COMPARE_EQUAL, place, counter),
                  tasklet->may_be_cut,
                  .location = tasklet->location};
  PUSH(state->arena, items, in_element_loops(state, tasklet_create(state, each), depth - 1));
  return scope_sequence(state, items);
}

static const Scope *unpick_tasklet(State *state, const Tasklet *tasklet, void *user) {
  Job *job = user;
  job->tasklet = tasklet;
  tasklet = tasklet_rewrite(&(Rewrite){state, job, .expr = select_element}, tasklet);
  bool is_picked = tasklet_writes(tasklet, job->array) && !memlet_is_affine(tasklet->write);
  return is_picked ? write_each_element(state, job, tasklet) : scope_tasklet(state, tasklet);
}

Outcome unpick_array(State *state, const Scope *loop, const Container *array) {
  if (!can_unpick(state, loop, array)) return refused("it is no small temporary whose elements data picks");
  return (Outcome){.result = scope_map(state, loop, 0, unpick_tasklet, &(Job){.array = array})};
}
