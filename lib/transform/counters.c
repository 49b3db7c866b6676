/* Gives a loop another counter, so that it has the shape that all other rewrites expect: one that walks up its arrays,
 * one that is relative to an outer loop, or one that runs through all the tiles that the source has cut. */
#include "sluice/transform.h"

isl_aff *falling_subscript(State *state, const Scope *loop) {
  isl_aff *found = NULL;
  bool is_written = false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses)
      for (int d = 0; !access.memlet->container->is_value && d < access.memlet->container->rank; d++) {
        isl_aff *subscript = KEEP(state->arena, pw_aff_single(access.memlet->subscripts[d].affine));
        int64_t step = subscript ? aff_coefficient(subscript, loop->depth) : 0;
        if (step > 0) return NULL;
        /* With the subscripts of their results for counters, neighbouring nests line up. */
        if (step != -1 || !aff_is_linear(subscript) || (is_written && !access.is_write)) continue;
        found = subscript;
        is_written = access.is_write;
      }
  }
  int inner = found ? isl_aff_dim(found, isl_dim_in) - loop->depth - 1 : 0;
  return found ? KEEP(state->arena, isl_aff_drop_dims(COPY(found), isl_dim_in, loop->depth + 1, inner)) : NULL;
}

typedef struct {
  int dim;
  isl_aff *old; /* The old counter in terms of the new ones. */
  bool is_removed;
  Table values; /* From those that have an element for each iteration to what stands for them. */
} Recount;

static const Memlet *by_new_counters(Rewrite *rewrite, const Memlet *memlet) {
  const Recount *recount = rewrite->user;
  const Container *value = table_get(&recount->values, memlet->container);
  if (!value) return memlet;
  Subscript subscripts[MAX_RANK];
  for (int d = 0; d < value->rank; d++)
    subscripts[d] = memlet->subscripts[d + (recount->is_removed && d >= recount->dim)];
  if (!recount->is_removed) {
    int depth = isl_pw_aff_dim(memlet->subscripts[recount->dim].affine, isl_dim_in);
    isl_aff *counter = state_counter(rewrite->state, depth, recount->dim);
    subscripts[recount->dim].affine = KEEP(rewrite->state->arena, isl_pw_aff_from_aff(counter));
  }
  return memlet_create(rewrite->state, value, subscripts);
}

static const Scope *recount_tasklet(State *state, const Tasklet *tasklet, void *user) {
  Recount *recount = user;
  int depth = tasklet->depth - recount->is_removed;
  isl_aff *old = isl_aff_align_params(COPY(recount->old), isl_set_get_space(state->context));
  old = isl_aff_add_dims(old, isl_dim_in, depth - isl_aff_dim(recount->old, isl_dim_in));
  isl_multi_aff *to_old = isl_multi_aff_set_at(state_coordinates(state, depth, tasklet->depth), recount->dim, old);
  for (int d = recount->dim; recount->is_removed && d < depth; d++)
    to_old = isl_multi_aff_set_at(to_old, d + 1, state_counter(state, depth, d));
  const Tasklet *moved = tasklet_reindex(state, tasklet, to_old, NULL);
  if (!moved) return NULL;
  /* Renaming the elements of its own values leaves each instance what it was, so the history still holds. */
  Tasklet model = *tasklet_rewrite(&(Rewrite){state, recount, .memlet = by_new_counters}, moved);
  isl_set *plain = KEEP(state->arena, isl_set_remove_divs(COPY(model.domain)));
  if (recount->is_removed && set_is_subset(plain, model.domain)) model.domain = plain;
  Tasklet renamed = *tasklet_create(state, model);
  renamed.previous = moved->previous;
  renamed.to_previous = moved->to_previous;
  return scope_tasklet(state, arena_copy(state->arena, &renamed, sizeof renamed));
}

/* The values of the loop whose subscripts are the counters in all dimensions on which the old counter depends. */
static void find_values(State *state, const Scope *loop, Recount *recount) {
  unsigned dims = 1U << loop->depth;
  for (int d = 0; d < isl_aff_dim(recount->old, isl_dim_in); d++)
    if (isl_aff_involves_dims(recount->old, isl_dim_in, d, 1) != isl_bool_false)
      dims |= 1U << (d + (recount->is_removed && d >= recount->dim));
  ContainerList values = values_by_counters(state, loop, dims);
  EACH(value, values) {
    if (recount->is_removed && !value->is_value) continue;
    table_put(state->arena, &recount->values, value,
              recount->is_removed ? state_clone_container(state, value, value->rank - 1) : value);
  }
}

static const Scope *recount_loop(State *state, const Scope *loop, Recount recount) {
  if (!recount.old) return NULL;
  find_values(state, loop, &recount);
  return scope_map(state, recount.is_removed ? scope_body(state, loop) : loop, -recount.is_removed, recount_tasklet,
                   &recount);
}

Outcome reverse_loop(State *state, const Scope *loop) {
  /* As a mirror, it is also the old counter in terms of the new. */
  isl_aff *counter = falling_subscript(state, loop);
  if (!counter) return refused("it does not walk down its arrays");
  Outcome outcome = refused("its iterations depend on each other");
  if (loop_carries(state, loop, CARRIES_ANY, &outcome.obstacle)) return outcome;
  return (Outcome){.result = recount_loop(state, loop, (Recount){loop->depth, .old = counter})};
}

const Scope *skew_loop(State *state, const Scope *loop, int outer_dim, int factor) {
  if (!factor) return loop;
  isl_aff *old =
      isl_aff_set_coefficient_si(state_counter(state, loop->depth + 1, loop->depth), isl_dim_in, outer_dim, -factor);
  Scope skewed = *loop;
  skewed.follows_outer = false;
  const Scope *result = recount_loop(state, loop, (Recount){loop->depth, .old = KEEP(state->arena, old)});
  return result ? scope_loop(state, &skewed, loop->depth, scope_body(state, result)) : NULL;
}

isl_aff *window_start(State *state, const Scope *loop) {
  int dim = loop->depth;
  isl_set *range = isl_set_remove_divs(set_at_depth(COPY(hottest_site(state, loop)->tasklet->domain), dim + 1));
  AffList bounds =
      inequalities_of(state->arena, KEEP(state->arena, isl_set_from_basic_set(isl_set_simple_hull(range))));
  EACH(low, bounds) {
    if (aff_coefficient(low, dim) != 1 || isl_aff_involves_dims(low, isl_dim_in, 0, dim) != isl_bool_true) continue;
    EACH(high, bounds) {
      isl_aff *length = KEEP(state->arena, isl_aff_add(COPY(low), COPY(high)));
      if (isl_aff_involves_dims(length, isl_dim_in, 0, dim + 1) != isl_bool_false) continue;
      return KEEP(state->arena, isl_aff_neg(isl_aff_drop_dims(COPY(low), isl_dim_in, dim, 1)));
    }
  }
  return NULL;
}

/* The tile that holds a point, in terms of the counters that remain; or null. */
static isl_aff *tile_of_point(State *state, const Scope *tiles, const Scope *points) {
  isl_aff *start = window_start(state, points);
  int64_t size = start ? aff_coefficient(start, tiles->depth) : 0;
  if (size < 2) return NULL;
  isl_aff *first = isl_aff_add_dims(isl_aff_drop_dims(COPY(start), isl_dim_in, tiles->depth, 1), isl_dim_in, 1);
  isl_aff *point = aff_dim(isl_aff_get_domain_space(first), points->depth - 1);
  return KEEP(state->arena, isl_aff_floor(isl_aff_scale_down_ui(aff_difference(point, first), (unsigned)size)));
}

static bool is_in_own_tile(State *state, const Tasklet *tasklet, isl_aff *tile, int dim) {
  isl_aff *own = isl_aff_insert_dims(COPY(tile), isl_dim_in, dim, 1);
  own = isl_aff_add_dims(own, isl_dim_in, tasklet->depth - isl_aff_dim(tile, isl_dim_in) - 1);
  isl_set *home =
      isl_pw_aff_eq_set(isl_pw_aff_from_aff(own), isl_pw_aff_from_aff(state_counter(state, tasklet->depth, dim)));
  return set_is_subset(tasklet->domain, KEEP(state->arena, home));
}

static bool has_quotient(State *state, const Tasklet *tasklet) {
  AccessList accesses = tasklet_accesses(state, tasklet);
  EACH(access, accesses)
    for (int d = 0; d < access.memlet->container->rank; d++) {
      PieceList pieces = pw_aff_pieces(state->arena, access.memlet->subscripts[d].affine);
      EACH(piece, pieces)
        if (!aff_is_linear(piece.value)) return true;
    }
  return isl_set_involves_locals(tasklet->domain) != isl_bool_false;
}

Outcome untile_loop(State *state, const Scope *tiles, const Scope *points) {
  TaskletList tasklets = scope_tasklets(state, tiles);
  if (tiles == points || !scope_holds(tiles, points) || scope_tasklets(state, points).count < tasklets.count)
    return refused("the second loop must hold all statements of the first");
  isl_aff *tile = tile_of_point(state, tiles, points);
  EACH(tasklet, tasklets)
    if (!tile || tasklet->may_be_cut || !is_in_own_tile(state, tasklet, tile, tiles->depth))
      return refused("the second loop does not run over a tile of the first");
  Scope whole = *points;
  whole.trips = tiles->trips == NOMINAL_TRIPS ? NOMINAL_TRIPS : tiles->trips * points->trips;
  const Scope *result =
      scope_replace(state, tiles, points, scope_loop(state, &whole, whole.depth, scope_body(state, points)));
  result = recount_loop(state, result, (Recount){tiles->depth, tile, .is_removed = true});
  tasklets = scope_tasklets(state, result);
  EACH(tasklet, tasklets)
    if (has_quotient(state, tasklet)) return refused("the number of the tile would still be needed");
  return checked(state, tiles, result);
}
