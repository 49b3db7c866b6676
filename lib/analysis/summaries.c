/* Summaries: what one iteration of a loop touches, for each container as a whole. To see that the iterations are
 * independent then takes a few questions for each container, however many statements the body has. */
#include "sluice/analysis.h"

/* From the iterations of the loop, and of those around it, to elements. */
typedef struct {
  isl_map *written, *touched;
} Summary;

static bool has_same_walk(const Memlet *a, const Memlet *b, int d) {
  return !b->subscripts[d].computed &&
         isl_pw_aff_plain_is_equal(a->subscripts[d].affine, b->subscripts[d].affine) == isl_bool_true;
}

/* The subscript as a function of the counters up to the loop's, if it has that counter and no later one. */
static isl_aff *iteration_key(State *state, const Memlet *memlet, int d, int dim) {
  Subscript subscript = memlet->subscripts[d];
  isl_aff *aff = subscript.computed ? NULL : KEEP(state->arena, pw_aff_single(subscript.affine));
  int inner = aff ? isl_aff_dim(aff, isl_dim_in) - dim - 1 : 0;
  if (!aff_is_linear(aff) || !aff_coefficient(aff, dim) ||
      isl_aff_involves_dims(aff, isl_dim_in, dim + 1, inner) != isl_bool_false)
    return NULL;
  return KEEP(state->arena, isl_aff_align_params(isl_aff_drop_dims(COPY(aff), isl_dim_in, dim + 1, inner),
                                                 isl_set_get_space(state->context)));
}

/* The usual case needs no sets: in one dimension, all subscripts are the same function of the counter. */
static bool has_own_slices(State *state, MemletList memlets, int dim) {
  for (int d = 0; d < memlets.items[0]->container->rank; d++) {
    isl_aff *key = iteration_key(state, memlets.items[0], d, dim);
    for (int i = 1; key && i < memlets.count; i++) {
      if (has_same_walk(memlets.items[i - 1], memlets.items[i], d)) continue;
      isl_aff *own = iteration_key(state, memlets.items[i], d, dim);
      if (!own || isl_aff_plain_is_equal(key, own) != isl_bool_true) key = NULL;
    }
    if (key) return true;
  }
  return false;
}

static __isl_give isl_map *with_more(__isl_take isl_map *all, __isl_keep isl_map *more) {
  if (!all) return COPY(more);
  return isl_map_is_subset(more, all) == isl_bool_true ? all : isl_map_coalesce(isl_map_union(all, COPY(more)));
}

static Summary summarize(State *state, TaskletList users, const Container *container, int dim) {
  Summary summary = {0};
  EACH(tasklet, users) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != container || (!access.is_write && access.memlet == tasklet->write)) continue;
      isl_map *own = isl_map_project_out(COPY(access.relation), isl_dim_in, dim + 1, tasklet->depth - dim - 1);
      summary.touched = with_more(summary.touched, own);
      if (access.is_write) summary.written = with_more(summary.written, own);
      isl_map_free(own);
    }
  }
  return (Summary){KEEP(state->arena, summary.written), KEEP(state->arena, summary.touched)};
}

bool moves_with(State *state, const Memlet *memlet, int dim) {
  for (int d = 0; d < memlet->container->rank; d++) {
    int64_t step;
    if (!memlet->subscripts[d].computed && subscript_step(state, memlet->subscripts[d], dim, &step) && step)
      return true;
  }
  return false;
}

/* At any one point of the body, the iterations update the same element or all different ones. */
static bool is_only_updated(State *state, TaskletList users, const Container *container, int dim) {
  EACH(tasklet, users)
    if (!tasklet_writes(tasklet, container) || !tasklet->may_commute || tasklet->update != users.items[0]->update ||
        memlets_of(state, tasklet, container).count > 1 ||
        (memlet_dims(state, tasklet->write) >> dim & 1 && !moves_with(state, tasklet->write, dim)))
      return false;
  return true;
}

static bool iterations_meet(State *state, Summary summary, int dim) {
  isl_map *pairs = isl_map_apply_range(COPY(summary.written), isl_map_reverse(COPY(summary.touched)));
  pairs = KEEP(state->arena, map_equate_outer(pairs, dim));
  return !map_was_empty(isl_map_order_lt(COPY(pairs), isl_dim_in, dim, isl_dim_out, dim)) ||
         !map_was_empty(isl_map_order_gt(COPY(pairs), isl_dim_in, dim, isl_dim_out, dim));
}

Obstacle crossing_on(State *state, const Scope *loop, const Container *container) {
  TaskletList tasklets = scope_tasklets(state, loop), users = {0};
  MemletList memlets = {0};
  const Tasklet *writer = NULL;
  EACH(tasklet, tasklets) {
    MemletList own = memlets_of(state, tasklet, container);
    EACH(memlet, own) PUSH(state->arena, memlets, memlet);
    if (own.count) PUSH(state->arena, users, tasklet);
    if (!writer && tasklet_writes(tasklet, container)) writer = tasklet;
  }
  if (!writer || container->private_depth > loop->depth || is_only_updated(state, users, container, loop->depth) ||
      has_own_slices(state, memlets, loop->depth) ||
      !iterations_meet(state, summarize(state, users, container, loop->depth), loop->depth))
    return (Obstacle){0};
  return (Obstacle){writer, users.items[users.count - 1], container};
}

Obstacle find_crossed_container(State *state, const Scope *loop) {
  Obstacle obstacle = {0};
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (!obstacle.source) obstacle = crossing_on(state, loop, container);
  return obstacle;
}

/* What one run of the scope certainly writes, as a map from the first `depth` counters. */
static __isl_give isl_map *certain_writes(State *state, const Scope *scope, const Container *container, int depth) {
  isl_map *all =
      isl_map_from_domain_and_range(isl_set_empty(state_space(state, depth)), state_universe(state, container->rank));
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_writes(tasklet, container) ? tasklet_accesses(state, tasklet) : (AccessList){0};
    if (!accesses.count || !accesses.items[accesses.count - 1].is_exact) continue;
    isl_map *own = isl_map_project_out(COPY(accesses.items[accesses.count - 1].relation), isl_dim_in, depth,
                                       tasklet->depth - depth);
    all = with_more(all, own);
    isl_map_free(own);
  }
  return all;
}

/* Whether `defined`, a map from the counters around the scope, holds all that the scope reads or only may write. */
static bool is_covered(State *state, const Scope *scope, const Container *container, isl_map *defined) {
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    AccessList accesses =
        memlets_of(state, tasklet, container).count ? tasklet_accesses(state, tasklet) : (AccessList){0};
    isl_map *known =
        accesses.count ? KEEP(state->arena, isl_map_add_dims(COPY(defined), isl_dim_in, tasklet->depth - scope->depth))
                       : NULL;
    EACH(access, accesses)
      if (access.memlet->container == container && !(access.is_write && access.is_exact) &&
          isl_map_is_subset(access.relation, known) != isl_bool_true)
        return false;
  }
  return true;
}

/* Takes the items of the loop's body in order. `defined` is what has been written as an iteration begins. */
static bool writes_before_reading(State *state, const Scope *loop, const Container *container, isl_map *defined) {
  int depth = loop->depth + 1;
  EACH(item, loop->children) {
    if (!scope_uses(item, container)) continue;
    if (!is_covered(state, item, container, defined)) {
      if (item->tasklet) return false;
      isl_map *later = map_equate_outer(isl_map_universe(isl_space_map_from_set(state_space(state, depth + 1))), depth);
      later = isl_map_order_gt(later, isl_dim_in, depth, isl_dim_out, depth);
      isl_map *earlier = isl_map_apply_range(later, certain_writes(state, item, container, depth + 1));
      isl_map *inside = isl_map_coalesce(isl_map_union(isl_map_add_dims(COPY(defined), isl_dim_in, 1), earlier));
      if (!writes_before_reading(state, item, container, KEEP(state->arena, inside))) return false;
    }
    if (scope_writes(item, container))
      defined = KEEP(state->arena,
                     with_more(COPY(defined), KEEP(state->arena, certain_writes(state, item, container, depth))));
  }
  return !budget_failed(state->isl);
}

isl_map *elements_defined_first(State *state, const Scope *loop, const Container *container) {
  isl_map *nothing = KEEP(state->arena, certain_writes(state, NULL, container, loop->depth + 1));
  return writes_before_reading(state, loop, container, nothing)
             ? KEEP(state->arena, certain_writes(state, loop, container, loop->depth + 1))
             : NULL;
}
