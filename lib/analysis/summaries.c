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

static bool iterations_meet(State *state, Summary summary, int dim) {
  isl_map *pairs = isl_map_apply_range(COPY(summary.written), isl_map_reverse(COPY(summary.touched)));
  pairs = KEEP(state->arena, map_equate_outer(pairs, dim));
  return !map_was_empty(isl_map_order_lt(COPY(pairs), isl_dim_in, dim, isl_dim_out, dim)) ||
         !map_was_empty(isl_map_order_gt(COPY(pairs), isl_dim_in, dim, isl_dim_out, dim));
}

/* Where iterations do meet, a few of the users mostly show it, so it asks again whenever their number has doubled. */
static bool summaries_meet(State *state, TaskletList users, const Container *container, int dim) {
  enum { FEW = 8 };
  Arena *arena = state->arena;
  Summary summary = {0};
  Table seen[2] = {0};
  for (int count = 1; count <= users.count; count++) {
    const Tasklet *tasklet = users.items[count - 1];
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != container || (!access.is_write && access.memlet == tasklet->write)) continue;
      if (access.relation && !table_add(arena, &seen[access.is_write], access.relation)) continue;
      isl_map *own =
          KEEP(arena, isl_map_project_out(COPY(access.relation), isl_dim_in, dim + 1, tasklet->depth - dim - 1));
      summary.touched = KEEP(arena, with_more(COPY(summary.touched), own));
      if (access.is_write) summary.written = KEEP(arena, with_more(COPY(summary.written), own));
    }
    bool is_due = count == users.count || (count >= FEW && !(count & (count - 1)) && summary.written);
    if (is_due && iterations_meet(state, summary, dim)) return true;
  }
  return false;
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

Obstacle crossing_on(State *state, const Scope *loop, const Container *container) {
  TaskletList tasklets = scope_tasklets(state, loop), users = {0};
  MemletList memlets = {0};
  Table seen = {0};
  const Tasklet *writer = NULL;
  EACH(tasklet, tasklets) {
    MemletList own = memlets_of(state, tasklet, container);
    EACH(memlet, own)
      if (table_add(state->arena, &seen, memlet)) PUSH(state->arena, memlets, memlet);
    if (own.count) PUSH(state->arena, users, tasklet);
    if (!writer && tasklet_writes(tasklet, container)) writer = tasklet;
  }
  if (!writer || container->private_depth > loop->depth || is_only_updated(state, users, container, loop->depth) ||
      has_own_slices(state, memlets, loop->depth) || !summaries_meet(state, users, container, loop->depth))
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

isl_map *earlier_iterations(State *state, int dim) {
  isl_map *pairs = map_equate_outer(isl_map_universe(isl_space_map_from_set(state_space(state, dim + 1))), dim);
  return isl_map_order_gt(pairs, isl_dim_in, dim, isl_dim_out, dim);
}

static __isl_give isl_map *at_depth(__isl_take isl_map *map, int depth) {
  int now = map ? isl_map_dim(map, isl_dim_in) : depth;
  return now < depth ? isl_map_add_dims(map, isl_dim_in, depth - now)
                     : isl_map_project_out(map, isl_dim_in, depth, now - depth);
}

typedef struct {
  State *state;
  const Container *container;
  int depth; /* Of the body of the loop in question. */
  IterationUse use;
  Table settled; /* The relations whose elements are known to have been written. */
} Walk;

/* What one run of the scope certainly writes beyond what is settled, as a map from the first `depth` counters. */
static isl_map *new_writes(Walk *walk, const Scope *scope, int depth) {
  State *state = walk->state;
  isl_map *all = isl_map_from_domain_and_range(isl_set_empty(state_space(state, depth)),
                                               state_universe(state, walk->container->rank));
  MapList writes = relations_to(state, scope, walk->container, true);
  EACH(write, writes)
    if (!table_get(&walk->settled, write)) all = isl_map_coalesce(isl_map_union(all, at_depth(COPY(write), depth)));
  return KEEP(state->arena, all);
}

/* Whether `defined`, a map from the counters around the tasklet, holds the elements of the access. */
static bool is_covered(Walk *walk, Access access, isl_map *defined) {
  if (access.memlet->container != walk->container || (access.is_write && access.is_exact) ||
      table_get(&walk->settled, access.relation))
    return true;
  isl_map *known = KEEP(walk->state->arena, at_depth(COPY(defined), isl_map_dim(access.relation, isl_dim_in)));
  return isl_map_is_subset(access.relation, known) == isl_bool_true &&
         table_add(walk->state->arena, &walk->settled, access.relation);
}

static bool is_all_covered(Walk *walk, const Scope *scope, isl_map *defined) {
  TaskletList tasklets = scope_tasklets(walk->state, scope);
  EACH(tasklet, tasklets) {
    bool is_user = tasklet_reads(tasklet, walk->container) || tasklet_writes(tasklet, walk->container);
    AccessList accesses = is_user ? tasklet_accesses(walk->state, tasklet) : (AccessList){0};
    EACH(access, accesses)
      if (budget_failed(walk->state->isl) || !is_covered(walk, access, defined)) return false;
  }
  return true;
}

static bool is_certain(State *state, const Tasklet *tasklet, Access access) {
  GuardedMemletList memlets = access.is_exact ? guarded_memlets(state, tasklet) : (GuardedMemletList){0};
  EACH(guarded, memlets)
    if (guarded.memlet == access.memlet && !guarded.condition) return true;
  return false;
}

static void expose(Walk *walk, const Tasklet *tasklet, isl_map *defined) {
  Arena *arena = walk->state->arena;
  AccessList accesses = tasklet_accesses(walk->state, tasklet);
  EACH(access, accesses) {
    if (budget_failed(walk->state->isl) || is_covered(walk, access, defined)) continue;
    isl_map *missing = KEEP(arena, at_depth(isl_map_subtract(COPY(access.relation), COPY(defined)), walk->depth));
    if (is_certain(walk->state, tasklet, access))
      walk->use.exposed = with_more(walk->use.exposed, missing);
    else
      walk->use.unclear = isl_set_coalesce(isl_set_union(walk->use.unclear, isl_map_params(COPY(missing))));
  }
}

/* Takes the items of the loop's body in order. `defined` is what has been written as an iteration begins, and the
 * result is what has been as it ends. */
static isl_map *walk_body(Walk *walk, const Scope *loop, isl_map *defined) {
  State *state = walk->state;
  int depth = loop->depth + 1;
  EACH(item, loop->children) {
    if (!scope_uses(item, walk->container) || budget_failed(state->isl)) continue;
    if (item->tasklet) expose(walk, item->tasklet, defined);
    bool looks_inside = !item->tasklet && !is_all_covered(walk, item, defined);
    isl_map *written = new_writes(walk, item, depth + !item->tasklet);
    if (looks_inside) {
      isl_map *earlier = isl_map_apply_range(earlier_iterations(state, depth), COPY(written));
      walk_body(walk, item,
                KEEP(state->arena, isl_map_coalesce(isl_map_union(at_depth(COPY(defined), depth + 1), earlier))));
    }
    if (isl_map_plain_is_empty(written) != isl_bool_true)
      defined = KEEP(state->arena, with_more(COPY(defined), KEEP(state->arena, at_depth(COPY(written), depth))));
    MapList writes = relations_to(state, item, walk->container, true);
    EACH(write, writes)
      if (write) table_add(state->arena, &walk->settled, write);
  }
  return defined;
}

IterationUse use_in_iterations(State *state, const Scope *loop, const Container *container) {
  Walk walk = {state, container, .depth = loop->depth + 1};
  isl_map *nothing = new_writes(&walk, NULL, walk.depth);
  walk.use = (IterationUse){.exposed = COPY(nothing), .unclear = isl_map_params(COPY(nothing))};
  isl_map *written = walk_body(&walk, loop, nothing);
  return (IterationUse){written, KEEP(state->arena, walk.use.exposed), KEEP(state->arena, walk.use.unclear)};
}
