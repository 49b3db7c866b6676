/* Fuses loops, with shifts, where that shortens the life of a transient, uses data while it is in the cache, or
 * lets ordered sums wait for their additions at the same time. */
#include "sluice/passes.h"

typedef enum { SHARES_NOTHING, SHARES_WAITING, SHARES_DATA, SHARES_TRANSIENT } Sharing;

enum { MAX_STREAMS = 24, LINE_STRIP = 1024, LONG_LINE = 16 * LINE_STRIP };

/* The dimension of the container that the loop walks along, or -1. */
static int walked_dim(State *state, const Scope *loop, const Container *container) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    MemletList memlets = memlets_of(state, tasklet, container);
    EACH(memlet, memlets)
      for (int d = 0; d < container->rank; d++)
        if (pw_aff_uses_dim(memlet->subscripts[d].affine, loop->depth)) return d;
  }
  return -1;
}

/* Whether the container is as large as the nest that uses it, so that moving it is much of the nest's time. */
static bool is_major(State *state, const Scope *loop, const Container *container) {
  const Site *hottest = hottest_site(state, loop);
  return scope_uses(loop, container) && container->rank >= effective_depth(hottest) - loop->depth;
}

/* Whether the loop only takes ordered sums, so that each iteration waits for the last. */
static bool only_sums(State *state, const Scope *loop) {
  enum { SHORT_BODY = 8 };
  if (!scope_is_innermost(loop) || loop->children.count > SHORT_BODY || loop->trips <= 4 * TINY_LOOP) return false;
  EACH(child, loop->children) {
    const Tasklet *tasklet = child->tasklet;
    if (!tasklet->write || tasklet->errno_effect ||
        (!tasklet->write->container->is_value && memlet_uses_dim(state, tasklet->write, loop->depth)))
      return false;
  }
  return loop_latency(state, loop) > 0;
}

static Sharing sharing_of(State *state, const Scope *a, const Scope *b) {
  Sharing sharing = SHARES_NOTHING;
  ContainerList containers = scope_containers(state, a);
  EACH(container, containers) {
    int dim = scope_uses(b, container) ? walked_dim(state, a, container) : -1;
    if (dim < 0 || dim != walked_dim(state, b, container)) continue;
    if (container->storage == STORAGE_TRANSIENT && !container->is_panel &&
        (container->is_value || is_worth_removing(container)))
      return SHARES_TRANSIENT;
    if (container->storage == STORAGE_MEMORY && is_major(state, a, container) && is_major(state, b, container))
      sharing = SHARES_DATA;
  }
  return only_sums(state, a) && only_sums(state, b) ? SHARES_WAITING : sharing;
}

static bool is_candidate(const Scope *scope) {
  return scope->kind == SCOPE_LOOP && scope->loop == LOOP_COUNTED && !scope->is_settled;
}

static bool has_predicate(State *state, const Scope *scope) {
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets)
    if (tasklet->predicate) return true;
  return false;
}

/* Whether the two are branches of which only one runs. */
static bool exclude_each_other(State *state, const Scope *a, const Scope *b) {
  const Tasklet *x = hottest_site(state, a)->tasklet, *y = hottest_site(state, b)->tasklet;
  return set_was_empty(
      isl_set_intersect(set_at_depth(COPY(x->domain), a->depth), set_at_depth(COPY(y->domain), a->depth)));
}

static bool is_worth_trying(State *state, const Scope *a, const Scope *b, Sharing sharing) {
  if (state->options->force) return sharing || hottest_site(state, a)->tasklet->may_be_cut;
  if (!sharing || a->trips > 4 * b->trips || b->trips > 4 * a->trips ||
      (a->trips <= TINY_LOOP && scope_is_innermost(a)) || exclude_each_other(state, a, b))
    return false;
  if (sharing != SHARES_DATA) return true;
  /* Deep in a nest, a lone loop walks a line that is in the cache already. */
  if (state->is_in_nest && !a->depth && scope_is_innermost(a)) return false;
  if (scope_tasklets(state, a).count + scope_tasklets(state, b).count > MANY_TASKLETS / 2) return false;
  /* Searches gain nothing from each other, and a loop that vectorizes must not be tied to one that does not. */
  if (hottest_site(state, a)->tasklet->may_be_cut || hottest_site(state, b)->tasklet->may_be_cut) return false;
  if (scope_is_innermost(a) != scope_is_innermost(b)) return false;
  return !scope_is_innermost(a) || (loop_vectorizes(state, a) && loop_vectorizes(state, b));
}

/* Whether the loop skips long runs of iterations between others. */
static bool has_holes(State *state, const Scope *loop) {
  isl_set *domain = hottest_site(state, loop)->tasklet->domain;
  if (set_is_polyhedron(domain)) return false;
  isl_set *holes = isl_set_subtract(isl_set_from_basic_set(isl_set_simple_hull(COPY(domain))), COPY(domain));
  return set_spans(state, KEEP(state->arena, holes), loop->depth, 4 * TINY_LOOP);
}

/* Whether lanes could take its iterations, which sums in any order do not prevent. */
static bool is_free(State *state, const Scope *loop) { return !find_crossed_container(state, loop).source; }

static bool is_good(State *state, const Scope *a, const Scope *b, const Scope *fused, Sharing sharing) {
  if (state->options->force) return true;
  TaskletList tasklets = scope_tasklets(state, fused);
  /* Shifting a short loop leaves few iterations that both share. */
  if (a->trips <= 2 * TINY_LOOP && estimate_trips(tasklets, fused->depth, false) > fused->trips) return false;
  if (!is_innermost_when_unrolled(state, fused)) return true;
  /* What only sets the borders would bring a test into each iteration. */
  if (has_holes(state, a) != has_holes(state, b)) return false;
  /* Conditions on outer counters would stand in the way of vectors. */
  isl_set *around = KEEP(state->arena, set_at_depth(COPY(tasklets.items[0]->domain), fused->depth));
  isl_set *other = KEEP(state->arena, set_at_depth(COPY(tasklets.items[tasklets.count - 1]->domain), fused->depth));
  isl_set *differ = KEEP(state->arena, isl_set_gist(COPY(other), COPY(around))),
          *back = KEEP(state->arena, isl_set_gist(COPY(around), COPY(other)));
  if (isl_set_involves_dims(differ, isl_dim_set, 0, fused->depth) ||
      isl_set_involves_dims(back, isl_dim_set, 0, fused->depth))
    return false;
  if (scope_containers(state, fused).count > MAX_STREAMS && sharing != SHARES_TRANSIENT) return false;
  /* Reading what the last iteration has just stored stalls vectors, even where it is legal. */
  bool stays_free = !is_free(state, a) || !is_free(state, b) || is_free(state, fused);
  if (!scope_is_innermost(fused)) return stays_free;
  if (loop_vectorizes(state, a) && loop_vectorizes(state, b)) return loop_vectorizes(state, fused) && stays_free;
  /* Inside another loop, the transient is a row in the cache already. */
  return !a->depth || (!loop_vectorizes(state, a) && !loop_vectorizes(state, b));
}

typedef struct {
  Sharing sharing;
  bool is_tried;
} Pair;

static Pair *pair_of(State *state, Table *pairs, const Scope *a, const Scope *b) {
  Table *partners = table_get(pairs, a);
  if (!partners) table_put(state->arena, pairs, a, partners = NEW(state->arena, Table));
  Pair *pair = table_get(partners, b);
  if (pair) return pair;
  pair = NEW(state->arena, Pair);
  pair->sharing = sharing_of(state, a, b);
  table_put(state->arena, partners, b, pair);
  return pair;
}

static bool share_array(State *state, const Scope *a, const Scope *b) {
  ContainerList containers = scope_containers(state, a);
  EACH(container, containers)
    if (scope_uses(b, container) && walked_dim(state, a, container) >= 0) return true;
  return false;
}

static bool try_fusion(State *state, const Scope *a, const Scope *b, Sharing sharing) {
  if (!is_worth_trying(state, a, b, sharing)) return false;
  Checkpoint checkpoint = state_checkpoint(state);
  Outcome outcome = apply_step(state, (Step){STEP_FUSE, a, .other = b});
  if (!outcome.result || !is_good(state, a, b, outcome.result, sharing)) {
    state_restore(state, checkpoint);
    if (outcome.obstacle.source && sharing == SHARES_TRANSIENT)
      state_remark(state, REMARK_MISSED, "FusionBlocked", b->location,
                   "not fused with the loop at line %d: %s leads too far back; use the elements in the order in which "
                   "they are made",
                   a->location.line, describe_obstacle(state, outcome.obstacle));
    return false;
  }
  /* Sums over one array are most likely equally long. Others gain only where they are. */
  bool is_uneven = sharing == SHARES_WAITING && apply_step(state, (Step){STEP_EQUATE, .loop = outcome.result}).result;
  if (is_uneven && !share_array(state, a, b)) {
    state_restore(state, checkpoint);
    return false;
  }
  state_remark(state, REMARK_PASSED, "Fused", b->location, "fused the loop over '%s' with the one at line %d", b->name,
               a->location.line);
  /* Contraction claims the gain from transients. Other data gains if it is too large for the cache. */
  bool is_outermost = !a->depth || !scope_is_innermost(a) || has_predicate(state, a);
  if (sharing == SHARES_WAITING || (sharing == SHARES_DATA && is_outermost)) state_propose(state);
  return true;
}

/* Makes one fusion, among the outermost loops that allow one. Producers of transients go first. */
static bool fuse_one(State *state, const Scope *scope, Table *pairs) {
  enum { FARTHEST_PARTNER = 16 };
  if (scope->is_settled) return false;
  ScopeList items = scope->children;
  for (Sharing wanted = SHARES_TRANSIENT; wanted >= SHARES_WAITING; wanted--)
    for (int b = 1; b < items.count; b++)
      for (int a = b - 1, passed = 0; a >= 0 && passed < FARTHEST_PARTNER && is_candidate(items.items[b]); a--) {
        passed += items.items[a]->kind == SCOPE_LOOP;
        Pair *pair = is_candidate(items.items[a]) ? pair_of(state, pairs, items.items[a], items.items[b]) : NULL;
        if (!pair || pair->is_tried || pair->sharing != wanted) continue;
        pair->is_tried = true;
        if (try_fusion(state, items.items[a], items.items[b], wanted)) return true;
      }
  EACH(child, items)
    if (fuse_one(state, child, pairs)) return true;
  return false;
}

/* By LLVM, or else in the lanes of a gang. */
static bool may_run_as_vectors(State *state, const Scope *loop) {
  return scope_is_innermost(loop) ? loop_vectorizes(state, loop) : is_free(state, loop);
}

static bool is_line(State *state, const Scope *loop) {
  if (!is_candidate(loop) || !is_innermost_when_unrolled(state, loop) || loop->trips < 4 * TINY_LOOP) return false;
  int64_t low, high;
  bool is_short =
      set_constant_bounds(hottest_site(state, loop)->tasklet->domain, 0, &low, &high) && high - low < LONG_LINE;
  return !is_short && may_run_as_vectors(state, loop);
}

/* Fuses the lines that follow `line` and take a transient from it. Returns null if there is none. */
static const Scope *absorb_lines(State *state, const Scope *line) {
  const Scope *fused = NULL;
  ScopeList items = scope_items(state, state->root);
  EACH(next, items) {
    if (!is_line(state, next) || next == line || sharing_of(state, line, next) != SHARES_TRANSIENT) continue;
    const Scope *result = apply_step(state, (Step){STEP_FUSE, line, .other = next}).result;
    if (!result) continue;
    state_remark(state, REMARK_PASSED, "Fused", next->location,
                 "fused the loop over '%s' with the one at line %d, in strips of %d", next->name, line->location.line,
                 LINE_STRIP);
    fused = line = result;
  }
  return fused;
}

/* Stages of a stencil in one dimension would stall each other's vectors in one loop, so they take turns on strips. */
static bool fuse_in_strips(State *state, const Scope *line) {
  const Scope *fused = absorb_lines(state, line);
  const Scope *strips = fused ? apply_step(state, (Step){STEP_STRIP, fused, .number = LINE_STRIP}).result : NULL;
  const Scope *stages =
      strips ? apply_step(state, (Step){STEP_DISTRIBUTE, strips->children.items[0], .number = 0}).result : NULL;
  if (!stages) return false;
  ScopeList loops = scope_items(state, stages);
  EACH(loop, loops)
    if (loop->kind == SCOPE_LOOP && !may_run_as_vectors(state, loop)) return false;
  state_propose(state);
  return true;
}

static void fuse_lines(State *state) {
  ScopeList items = scope_items(state, state->root);
  EACH(line, items) {
    Checkpoint checkpoint = state_checkpoint(state);
    if (scope_holds(state->root, line) && is_line(state, line) && !fuse_in_strips(state, line))
      state_restore(state, checkpoint);
  }
}

void fuse_nests(State *state) {
  Table pairs = {0};
  while (!budget_failed(state->isl) && fuse_one(state, state->root, &pairs)) {
  }
  if (!budget_failed(state->isl)) fuse_lines(state);
}
