/* Changes of coordinates: shifting, strip-mining, sinking and splitting. */
#include "sluice/transform.h"

const Tasklet *tasklet_move_dim(State *state, const Tasklet *tasklet, int from, int to) {
  if (from == to) return tasklet;
  int depth = tasklet->depth, direction = from < to ? 1 : -1;
  isl_multi_aff *to_old =
      isl_multi_aff_set_at(state_coordinates(state, depth, depth), from, state_counter(state, depth, to));
  for (int d = from; d != to; d += direction)
    to_old = isl_multi_aff_set_at(to_old, d + direction, state_counter(state, depth, d));
  return tasklet_reindex(state, tasklet, to_old, NULL);
}

/* From coordinates with one more dimension, at `dim`, to those without. */
static __isl_give isl_multi_aff *skipping(State *state, int old_depth, int dim) {
  isl_multi_aff *to_old = state_coordinates(state, old_depth + 1, old_depth);
  for (int d = dim; d < old_depth; d++)
    to_old = isl_multi_aff_set_at(to_old, d, state_counter(state, old_depth + 1, d + 1));
  return to_old;
}

const Tasklet *tasklet_insert_dim(State *state, const Tasklet *tasklet, int dim, isl_aff *value) {
  isl_multi_aff *to_old = skipping(state, tasklet->depth, dim);
  isl_pw_aff *moved = isl_pw_aff_pullback_multi_aff(isl_pw_aff_from_aff(value), COPY(to_old));
  return tasklet_reindex(state, tasklet, to_old,
                         isl_pw_aff_eq_set(moved, isl_pw_aff_from_aff(state_counter(state, tasklet->depth + 1, dim))));
}

isl_aff *only_value(State *state, const Tasklet *tasklet, int dim) {
  isl_set *hull = set_affine_hull(COPY(tasklet->domain));
  hull = KEEP(state->arena, isl_set_remove_divs(set_at_depth(hull, dim + 1)));
  if (isl_set_involves_dims(hull, isl_dim_set, dim, 1) != isl_bool_true) return NULL;
  isl_map *by_outer = isl_map_move_dims(isl_map_from_range(COPY(hull)), isl_dim_in, 0, isl_dim_out, 0, dim);
  if (isl_map_is_single_valued(by_outer) != isl_bool_true) return (isl_aff *)isl_map_free(by_outer);
  isl_pw_aff *function = isl_map_dim_min(by_outer, 0);
  isl_aff *value = pw_aff_single(function);
  isl_pw_aff_free(function);
  return aff_is_linear(value) ? isl_aff_align_params(value, isl_set_get_space(state->context)) : isl_aff_free(value);
}

typedef struct {
  int dim;
  Table values;
} Removal;

static const Scope *remove_dim(State *state, const Tasklet *tasklet, void *user) {
  const Removal *removal = user;
  int dim = removal->dim, depth = tasklet->depth - 1;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth + 1);
  for (int d = dim; d < depth; d++) to_old = isl_multi_aff_set_at(to_old, d + 1, state_counter(state, depth, d));
  to_old = isl_multi_aff_set_at(
      to_old, dim, isl_aff_add_dims(isl_aff_copy(table_get(&removal->values, tasklet)), isl_dim_in, depth - dim));
  return scope_tasklet(state, tasklet_reindex(state, tasklet, to_old, NULL));
}

static const Scope *drop_if_single(State *state, const Scope *loop, bool is_bold) {
  Removal removal = {.dim = loop->depth};
  isl_aff *first = NULL;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    isl_aff *value = loop->loop == LOOP_WHILE || !tasklet_has_fixed_dim(tasklet, loop->depth)
                         ? NULL
                         : KEEP(state->arena, only_value(state, tasklet, loop->depth));
    if (!value || (first && !is_bold && isl_aff_plain_is_equal(first, value) != isl_bool_true)) return loop;
    first = value;
    table_put(state->arena, &removal.values, tasklet, value);
  }
  return scope_map(state, scope_body(state, loop), -1, remove_dim, &removal);
}

static const Scope *drop_surely(State *state, const Scope *loop) { return drop_if_single(state, loop, false); }

static const Scope *drop_boldly(State *state, const Scope *loop) { return drop_if_single(state, loop, true); }

const Scope *drop_single_iterations(State *state, const Scope *scope, bool is_bold) {
  return scope_map_loops(state, scope, is_bold ? drop_boldly : drop_surely);
}

typedef struct {
  int dim, outer_dim, factor;
  int64_t constant;
} Shift;

static const Scope *shift_tasklet(State *state, const Tasklet *tasklet, void *user) {
  const Shift *shift = user;
  int depth = tasklet->depth;
  isl_aff *old =
      isl_aff_sub(state_counter(state, depth, shift->dim), aff_constant(state_space(state, depth), shift->constant));
  if (shift->factor) old = isl_aff_set_coefficient_si(old, isl_dim_in, shift->outer_dim, -shift->factor);
  return scope_tasklet(
      state, tasklet_reindex(state, tasklet,
                             isl_multi_aff_set_at(state_coordinates(state, depth, depth), shift->dim, old), NULL));
}

const Scope *shift_loop(State *state, const Scope *loop, int outer_dim, int factor, int64_t constant) {
  return factor || constant
             ? scope_map(state, loop, 0, shift_tasklet, &(Shift){loop->depth, outer_dim, factor, constant})
             : loop;
}

typedef struct {
  int dim, size;
} Strip;

static const Scope *strip_tasklet(State *state, const Tasklet *tasklet, void *user) {
  const Strip *strip = user;
  int depth = tasklet->depth + 1, dim = strip->dim;
  isl_aff *old = isl_aff_set_coefficient_si(state_counter(state, depth, dim + 1), isl_dim_in, dim, strip->size);
  isl_set *within = isl_set_lower_bound_si(state_universe(state, depth), isl_dim_set, dim + 1, 0);
  within = isl_set_upper_bound_si(within, isl_dim_set, dim + 1, strip->size - 1);
  return scope_tasklet(
      state,
      tasklet_reindex(state, tasklet, isl_multi_aff_set_at(skipping(state, tasklet->depth, dim), dim, old), within));
}

const Scope *strip_mine(State *state, const Scope *loop, int size) {
  Scope tiles = *loop, points = *loop;
  tiles.name = arena_format(state->arena, "%s_tile", loop->name);
  tiles.trips = MAX(1, loop->trips / size);
  points.trips = MIN(loop->trips, size);
  points.is_threaded = false;
  points.domain_source = tiles.domain_source = NULL;
  const Scope *body = scope_map(state, scope_body(state, loop), 1, strip_tasklet, &(Strip){loop->depth, size});
  return scope_loop(state, &tiles, loop->depth, scope_loop(state, &points, loop->depth + 1, body));
}

static const Scope *swap_with_next(State *state, const Tasklet *tasklet, void *dim) {
  return scope_tasklet(state, tasklet_move_dim(state, tasklet, *(int *)dim, *(int *)dim + 1));
}

/* A loop can pass into a while loop whose exits it does not influence. */
static bool can_enter(State *state, const Scope *loop, const Scope *inner) {
  if (inner->loop != LOOP_WHILE) return !scope_is_lanes(inner);
  SiteList sites = scope_sites(state, inner);
  EACH(site, sites) {
    const Tasklet *exit = site->tasklet;
    if (exit->write) continue;
    isl_set *anywhere = KEEP(state->arena, isl_set_eliminate(COPY(exit->domain), isl_dim_set, loop->depth, 1));
    if (exit->depth != inner->depth + 1 || expr_uses_dim(state, exit->predicate, loop->depth)) return false;
    EACH(node, exit->nodes)
      if (node->memlet && scope_writes(loop, node->memlet->container)) return false;
    /* It must apply to every iteration of the loop that has work in the while loop. */
    EACH(other, sites) {
      isl_set *working = isl_set_intersect(
          set_at_depth(set_at_depth(COPY(other->tasklet->domain), inner->depth), exit->depth), COPY(anywhere));
      if (!set_is_subset(KEEP(state->arena, working), exit->domain)) return false;
    }
  }
  return true;
}

/* `loop`, around the items from `start` up to `end`. */
static const Scope *wrap_items(State *state, const Scope *loop, int start, int end) {
  return scope_loop(state, loop, loop->depth,
                    scope_sequence(state, (ScopeList){loop->children.items + start, end - start, 0}));
}

static const Scope *sink_into(State *state, const Scope *loop, const Scope *inner, int levels) {
  int dim = loop->depth;
  ScopeList items = {0}, run = {0};
  for (int i = 0; i <= inner->children.count; i++) {
    const Scope *child = i < inner->children.count ? inner->children.items[i] : NULL;
    if (child && (child->kind != SCOPE_TASKLET || child->tasklet->write)) {
      PUSH(state->arena, run, scope_map(state, child, 0, swap_with_next, &dim));
      continue;
    }
    const Scope *moved = scope_loop(state, loop, dim + 1, scope_sequence(state, run));
    PUSH(state->arena, items, moved && levels != 1 ? sink_loop(state, moved, levels > 0 ? levels - 1 : levels) : moved);
    if (child) PUSH(state->arena, items, scope_tasklet(state, tasklet_project(state, child->tasklet, dim)));
    run = (ScopeList){0};
  }
  return scope_loop(state, inner, dim, scope_sequence(state, items));
}

const Scope *sink_loop(State *state, const Scope *loop, int levels) {
  ScopeList items = {0};
  int start = 0;
  for (int i = 0; i < loop->children.count; i++) {
    const Scope *child = loop->children.items[i];
    if (child->kind != SCOPE_LOOP ||
        (!levels && (child->loop == LOOP_WHILE || child->trips <= TINY_LOOP) && scope_loops(state, child).count == 1) ||
        !can_enter(state, loop, child))
      continue;
    if (levels == SINK_INTO_CHAINS && child->children.count > 1 && loop_vectorizes(state, child)) continue;
    PUSH(state->arena, items, wrap_items(state, loop, start, i));
    PUSH(state->arena, items, sink_into(state, loop, child, levels));
    start = i + 1;
  }
  if (!start) return loop;
  PUSH(state->arena, items, wrap_items(state, loop, start, loop->children.count));
  return scope_sequence(state, items);
}

static const Scope *restrict_tasklet(State *state, const Tasklet *tasklet, void *part) {
  return scope_tasklet(state, tasklet_restrict(state, tasklet, set_at_depth(isl_set_copy(part), tasklet->depth)));
}

const Scope *partition_loop(State *state, const Scope *loop, isl_set *early) {
  isl_set *late = KEEP(state->arena, isl_set_complement(COPY(early)));
  return scope_pair(state, scope_map(state, loop, 0, restrict_tasklet, early),
                    scope_map(state, loop, 0, restrict_tasklet, late));
}

isl_aff *cut_at(State *state, isl_aff *constraint, int dim) {
  bool is_lower = aff_coefficient(constraint, dim) > 0;
  isl_aff *rest = isl_aff_drop_dims(constraint, isl_dim_in, dim, isl_aff_dim(constraint, isl_dim_in) - dim);
  return KEEP(state->arena, is_lower ? isl_aff_neg(rest) : isl_aff_add_constant_si(rest, 1));
}

const Scope *split_loop(State *state, const Scope *loop, isl_aff *cut) {
  isl_pw_aff *counter = isl_pw_aff_from_aff(state_counter(state, loop->depth + 1, loop->depth));
  isl_set *early = isl_pw_aff_lt_set(counter, isl_pw_aff_from_aff(isl_aff_add_dims(COPY(cut), isl_dim_in, 1)));
  return partition_loop(state, loop, KEEP(state->arena, early));
}
