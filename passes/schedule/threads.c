/* Puts the outermost loop of each nest that allows it on threads: as it is, with private workspaces, cut into strips
 * that recompute their halos, without its first iterations, or skewed into a wavefront of tiles. */
#include "sluice/threads.h"
#include "sluice/passes.h"

enum { LEAST_WORK = 1 << 14 };

/* Whether the loop may have enough iterations, and enough in them. The built program tests the real amount. */
static bool may_pay(State *state, const Scope *loop) {
  if (state->options->force) return loop->trips > 1;
  const Site *hottest = hottest_site(state, loop);
  /* The loop's own guess is small if it runs over large tiles, however many there may be. */
  double trips = estimate_trips(scope_tasklets(state, loop), loop->depth, false);
  if (trips < 4 || (trips <= TINY_LOOP && effective_depth(hottest) > loop->depth + 2)) return false;
  /* A single row is too little for a fork, unless it is all that a time step has. */
  if (effective_depth(hottest) <= loop->depth + 1 && loop->depth > 1) return false;
  int64_t low, high;
  for (int d = loop->depth; d < hottest->tasklet->depth; d++)
    if (!set_constant_bounds(hottest->tasklet->domain, d, &low, &high)) return true;
  return site_instances(hottest) >= LEAST_WORK;
}

/* Copies of a whole array must be cleared and merged at each fork, which only an outermost loop can pay for. */
static bool has_cheap_copies(State *state, const Scope *loop, const ThreadPlan *plan) {
  enum { FEW_ELEMENTS = 1024 };
  if (plan->reductions.count && !state->may_use_heap) return false;
  EACH(reduction, plan->reductions) {
    int64_t elements = 1, low, high;
    /* A variable loses the dimensions of the loops around it when it is contracted. */
    if (reduction.container->is_value && reduction.container->rank <= loop->depth) continue;
    for (int d = 0; d < reduction.container->rank && elements <= FEW_ELEMENTS; d++)
      elements *=
          set_constant_bounds(reduction.elements, d, &low, &high) ? MIN(high - low, FEW_ELEMENTS) + 1 : INT32_MAX;
    if (elements > FEW_ELEMENTS &&
        (loop->depth || reduction.container->rank >= effective_depth(hottest_site(state, loop))))
      return false;
  }
  return true;
}

/* Looking for duplicates takes one thread about as long as a plain scatter would. */
static bool outweighs_inspector(State *state, const Scope *loop, const ThreadPlan *plan) {
  enum { CYCLES_PER_INDEX = 16 };
  if (!plan->scatters.count || state->options->force || loop->depth) return true;
  return estimate_cycles(state, loop) >= CYCLES_PER_INDEX * loop->trips;
}

static bool share_loop(State *state, const Scope *loop, const char *what) {
  ThreadPlan plan = plan_threads(state, loop);
  if (plan.problem || !has_cheap_copies(state, loop, &plan) || !outweighs_inspector(state, loop, &plan) ||
      !apply_step(state, (Step){STEP_PARALLELIZE, .loop = loop}).result)
    return false;
  Text text = {.arena = state->arena};
  EACH(reduction, plan.reductions)
    text_add(&text, "%s'%s'", text.length ? ", " : "; each has its own copy of ", reduction.container->name);
  if (plan.scatters.count) text_add(&text, ", if its indices have no duplicates");
  state_remark(state, REMARK_PASSED, "Threads", loop->location, "runs %s on threads%s", what, text_string(&text));
  state_propose(state);
  return true;
}

static bool share_strips(State *state, const Scope *loop) {
  int dims = effective_depth(hottest_site(state, loop)) - loop->depth;
  if (dims < 2) return false;
  int size = state->options->force ? 4 : dims == 2 ? 64 : 16;
  const Scope *strips = apply_step(state, (Step){STEP_STRIP, loop, .number = size}).result;
  return strips &&
         share_loop(state, strips,
                    arena_format(state->arena, "strips of %d iterations of the loop over '%s'", size, loop->name));
}

/* How far a dependence that the loop carries can lead back in the loop inside it. */
static int64_t reach_back(State *state, const Scope *loop) {
  int dim = loop->depth;
  int64_t farthest = 0, least;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(a, tasklets)
    EACH(b, tasklets) {
      isl_map *pairs = conflicts_within(state, a, b, dim);
      if (!pairs) continue;
      pairs = KEEP(state->arena, isl_map_order_lt(pairs, isl_dim_in, dim, isl_dim_out, dim));
      if (isl_map_is_empty(pairs) == isl_bool_true) continue;
      distance_bounds(pairs, dim + 1, dim + 1, &least, NULL);
      if (least == INT64_MIN) return INT64_MAX;
      farthest = MAX(farthest, -least);
    }
  return farthest;
}

/* Where no dependence leads back in either of two loops, the tiles on one antidiagonal are independent. If one leads
 * back into the tile before, the front is twice as steep. */
static bool share_wavefront(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  const Scope *inner = loop->children.items[0];
  int dim = loop->depth, dims = effective_depth(hottest) - dim;
  if (loop->children.count != 1 || inner->loop != LOOP_COUNTED || inner->kind != SCOPE_LOOP || dims < 3) return false;
  const char *what = arena_format(state->arena, "wavefronts of the loops over '%s' and '%s'", loop->name, inner->name);
  int size = state->options->force ? 2 : dims > 4 || inner->is_settled ? 8 : 32;
  int64_t back = reach_back(state, loop);
  const Scope *tiles = back <= size ? apply_step(state, (Step){STEP_TILE, inner, .number = size}).result : NULL;
  const Scope *skewed =
      tiles ? apply_step(state, (Step){STEP_SKEW, tiles, parent_of(state->root, tiles), .number = back ? 2 : 1}).result
            : NULL;
  const Scope *waves =
      skewed ? apply_step(state, (Step){STEP_SINK, parent_of(state->root, skewed), .number = 1}).result : NULL;
  return waves && waves->kind == SCOPE_LOOP && waves->children.count == 1 &&
         share_loop(state, waves->children.items[0], what);
}

/* In a factorization, the rows below the diagonal need only those on it. */
static bool share_rest(State *state, const Scope *loop) {
  const Scope *parts = loop->depth ? apply_step(state, (Step){STEP_SEPARATE, .loop = loop}).result : NULL;
  return parts &&
         share_loop(state, parts->children.items[1],
                    arena_format(state->arena, "all but the first iterations of the loop over '%s'", loop->name));
}

/* Iterations that share nothing but workspaces can each have their own. */
static bool share_privately(State *state, const Scope *loop) {
  Text names = {.arena = state->arena};
  loop = privatize_workspaces(state, loop, &names);
  return names.length &&
         share_loop(state, loop,
                    arena_format(state->arena, "the loop over '%s', with a private %s,", loop->name, names.data));
}

static bool attempt(State *state, const Scope *loop, bool (*share)(State *, const Scope *)) {
  Checkpoint checkpoint = state_checkpoint(state);
  if (share(state, loop)) return true;
  state_restore(state, checkpoint);
  return false;
}

static bool share_scope(State *state, const Scope *scope);

static bool share_children(State *state, const Scope *scope) {
  bool is_shared = false;
  EACH(child, scope->children) is_shared |= share_scope(state, child);
  return is_shared;
}

static bool share_scope(State *state, const Scope *scope) {
  if (scope->kind == SCOPE_TASKLET || scope_is_lanes(scope) || budget_failed(state->isl)) return false;
  if (holds_threads(scope)) return true;
  if (scope->kind == SCOPE_SEQUENCE || scope->loop == LOOP_WHILE || !may_pay(state, scope))
    return share_children(state, scope);
  if (share_loop(state, scope, arena_format(state->arena, "the loop over '%s'", scope->name)) ||
      attempt(state, scope, share_privately) || attempt(state, scope, share_strips))
    return true;
  /* Inside a tile there is too little to share. */
  if (scope->is_settled && (attempt(state, scope, share_wavefront) || attempt(state, scope, share_rest))) return true;
  if (share_children(state, scope) || (!scope->is_settled && attempt(state, scope, share_wavefront))) return true;
  Obstacle obstacle = scope->depth ? (Obstacle){0} : plan_threads(state, scope).obstacle;
  if (obstacle.source)
    state_remark(state, REMARK_MISSED, "NoThreads", scope->location, "the loop over '%s' stays on one thread, for %s%s",
                 scope->name, describe_obstacle(state, obstacle),
                 obstacle.source->update && !obstacle.source->may_commute && obstacle.source == obstacle.sink
                     ? "; -ffast-math would let its terms be reordered"
                     : "");
  return false;
}

void share_among_threads(State *state) {
  if (state->options->parallel) share_scope(state, state->root);
}
