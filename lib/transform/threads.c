/* Steps that prepare a loop for threads: marking it, and cutting it into parts that do not need each other. */
#include "sluice/threads.h"
#include "sluice/transform.h"

enum { MAX_HALO = 16 };

Outcome parallelize_loop(State *state, const Scope *loop) {
  if (!state->options->parallel) return refused("threads need -sluice-parallel");
  bool is_nested = holds_threads(loop);
  for (const Scope *at = parent_of(state->root, loop); at; at = parent_of(state->root, at))
    is_nested |= at->is_threaded;
  if (is_nested) return refused("a loop of its nest already runs on threads");
  ThreadPlan plan = plan_threads(state, loop);
  if (plan.problem) return (Outcome){.problem = plan.problem, .obstacle = plan.obstacle};
  Scope threaded = *loop;
  threaded.is_threaded = true;
  return (Outcome){.result = scope_loop(state, &threaded, loop->depth, scope_body(state, loop))};
}

/* The iterations on which later ones of the same run depend. */
static isl_set *carrying_iterations(State *state, const Scope *loop) {
  int dim = loop->depth;
  isl_set *sources = isl_set_empty(state_space(state, dim + 1));
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(a, tasklets)
    EACH(b, tasklets) {
      isl_map *pairs = conflicts_within(state, a, b, dim);
      if (!pairs) continue;
      isl_set *own = isl_map_domain(isl_map_order_lt(pairs, isl_dim_in, dim, isl_dim_out, dim));
      sources = isl_set_union(sources, isl_set_remove_divs(set_at_depth(own, dim + 1)));
    }
  return KEEP(state->arena, isl_set_from_basic_set(isl_set_simple_hull(sources)));
}

/* Any one upper bound of those iterations is a cut. One that leaves a long loop behind it is worth making. */
Outcome separate_loop(State *state, const Scope *loop) {
  AffList bounds = inequalities_of(state->arena, carrying_iterations(state, loop));
  EACH(bound, bounds) {
    if (aff_coefficient(bound, loop->depth) >= 0) continue;
    isl_set *early = KEEP(state->arena, isl_pw_aff_nonneg_set(isl_pw_aff_from_aff(COPY(bound))));
    const Scope *result = partition_loop(state, loop, early);
    ScopeList parts = scope_items(state, result);
    if (parts.count == 2 && estimate_trips(scope_tasklets(state, parts.items[1]), loop->depth, false) > TINY_LOOP &&
        has_simple_lanes(state, result))
      return (Outcome){.result = result};
  }
  return refused("its dependences do not all begin in its first iterations");
}

typedef struct {
  int dim, size;
  TaskletList tasklets;
  int64_t *halos; /* For each tasklet: the iterations before a strip in which it must also run. */
} Strips;

/* Whether the container holds values only while one run of the loop lasts. */
static bool is_local(State *state, const Scope *loop, const Container *container) {
  if (container->storage != STORAGE_TRANSIENT || container->rank >= MAX_RANK || container->private_depth ||
      scope_uses(scope_replace(state, state->root, loop, NULL), container))
    return false;
  isl_map *used = NULL;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != container) continue;
      isl_map *own = isl_map_project_out(COPY(access.relation), isl_dim_in, loop->depth, tasklet->depth - loop->depth);
      used = used ? isl_map_union(used, own) : own;
    }
  }
  return isl_map_is_injective(KEEP(state->arena, used)) == isl_bool_true;
}

/* How many iterations before the reader a write that it may see can lie; -1 if there is none. */
static int64_t reach(State *state, const Scope *loop, const Tasklet *writer, const Tasklet *reader) {
  int64_t farthest = -1;
  AccessList writes = tasklet_accesses(state, writer), reads = tasklet_accesses(state, reader);
  EACH(read, reads) {
    if (read.is_write || read.memlet->container != writer->write->container) continue;
    isl_map *pairs =
        isl_map_apply_range(COPY(writes.items[writes.count - 1].relation), isl_map_reverse(COPY(read.relation)));
    if (isl_map_is_empty(KEEP(state->arena, pairs)) == isl_bool_true) continue;
    int64_t greatest;
    distance_bounds(pairs, loop->depth, loop->depth, NULL, &greatest);
    farthest = MAX(farthest, MIN(greatest, MAX_HALO + 1));
  }
  return farthest;
}

/* The longest paths along the flows through local containers. Returns the widest halo. */
static int64_t find_halos(State *state, const Scope *loop, const Table *locals, Strips *strips) {
  int count = strips->tasklets.count;
  const Tasklet **tasklets = strips->tasklets.items;
  int64_t *reaches = NEW_ARRAY(state->arena, int64_t, count *count), widest = 0;
  for (int w = 0; w < count; w++)
    for (int r = 0; r < count; r++)
      reaches[w * count + r] =
          table_get(locals, tasklets[w]->write->container) && tasklet_reads(tasklets[r], tasklets[w]->write->container)
              ? reach(state, loop, tasklets[w], tasklets[r])
              : -1;
  for (bool has_grown = true; has_grown && widest <= MAX_HALO;) {
    has_grown = false;
    for (int w = 0; w < count; w++)
      for (int r = 0; r < count; r++) {
        int64_t needed = strips->halos[r] + reaches[w * count + r];
        if (reaches[w * count + r] < 0 || needed <= strips->halos[w]) continue;
        strips->halos[w] = needed;
        widest = MAX(widest, needed);
        has_grown = true;
      }
  }
  return widest;
}

static const Scope *place_in_strips(State *state, const Tasklet *tasklet, void *user) {
  const Strips *strips = user;
  int depth = tasklet->depth + 1, dim = strips->dim, index = 0;
  while (strips->tasklets.items[index] != tasklet) index++;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth - 1);
  for (int d = dim; d < depth - 1; d++) to_old = isl_multi_aff_set_at(to_old, d, state_counter(state, depth, d + 1));
  isl_aff *offset = state_counter(state, depth, dim + 1);
  to_old = isl_multi_aff_set_at(to_old, dim, isl_aff_set_coefficient_si(COPY(offset), isl_dim_in, dim, strips->size));
  isl_set *within = isl_aff_ge_set(COPY(offset), aff_constant(state_space(state, depth), -strips->halos[index]));
  within = isl_set_intersect(within, isl_aff_lt_set(offset, aff_constant(state_space(state, depth), strips->size)));
  return scope_tasklet(state, tasklet_reindex(state, tasklet, to_old, within));
}

static void prepend_strip(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *dim) {
  subscripts[0].affine = KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, tasklet->depth, *(int *)dim)));
  memcpy(subscripts + 1, old->subscripts, sizeof(Subscript) * (size_t)old->container->rank);
}

static const Scope *copy_for_each_strip(State *state, const Scope *strips, const Container *container) {
  Container *own = state_clone_container(state, container, container->rank + 1);
  own->is_expanded = true;
  for (int d = 0; d < own->rank; d++) {
    own->extent[d] = d ? container->extent[d - 1] : NULL;
    own->fold[d] = d ? container->fold[d - 1] : 0;
  }
  return replace_container(state, strips, container, own, prepend_strip, &(int){strips->depth});
}

/* Each strip gets its own copy of the loop's local transients, and first repeats the writes to them that it needs
 * from the strip before. Everything else runs once, so the strips must then be independent. */
Outcome cut_into_strips(State *state, const Scope *loop, int size) {
  Strips strips = {loop->depth, size, .tasklets = scope_tasklets(state, loop)};
  unsigned errors = ERRNO_NONE;
  EACH(tasklet, strips.tasklets) {
    if (tasklet->may_be_cut || !tasklet->write) return refused("it holds a while loop");
    errors |= tasklet->errno_effect;
  }
  Table locals = {0};
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (is_local(state, loop, container)) table_add(state->arena, &locals, container);
  strips.halos = NEW_ARRAY(state->arena, int64_t, strips.tasklets.count);
  int64_t widest = find_halos(state, loop, &locals, &strips);
  if (!widest || widest > MAX_HALO) return refused("it passes on no temporaries, or passes them too far");
  for (int i = 0; i < strips.tasklets.count; i++)
    if (strips.halos[i] && strips.tasklets.items[i]->errno_effect && errors == ERRNO_ANY)
      return refused("a repeated call could bring back an earlier errno");

  Scope outer = *loop, inner = *loop;
  outer.name = arena_format(state->arena, "%s_strip", loop->name);
  outer.trips = MAX(1, loop->trips / size);
  inner.trips = MIN(loop->trips, size);
  outer.domain_source = inner.domain_source = NULL;
  const Scope *body = scope_map(state, scope_body(state, loop), 1, place_in_strips, &strips);
  const Scope *result = scope_loop(state, &outer, loop->depth, scope_loop(state, &inner, loop->depth + 1, body));
  EACH(container, containers)
    if (result && table_get(&locals, container)) result = copy_for_each_strip(state, result, container);
  if (!result) return refused("the budget is spent");
  ThreadPlan plan = plan_threads(state, result);
  if (plan.scatters.count) return refused("it scatters");
  return (Outcome){.result = plan.problem ? NULL : result, .problem = plan.problem, .obstacle = plan.obstacle};
}
