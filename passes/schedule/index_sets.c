/* Splits an innermost loop where a few of its iterations are all that keeps it from being vectorized: one that the
 * others depend on, or those at the border, for which a condition differs. */
#include "sluice/passes.h"

/* The one iteration that all carried dependences start or end in. */
static isl_aff *find_pivot(State *state, const Scope *loop) {
  int dim = loop->depth;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(a, tasklets)
    EACH(b, tasklets) {
      isl_map *pairs = conflicts_within(state, a, b, dim);
      SetList parts = {0};
      if (pairs)
        parts = set_parts(state->arena,
                          KEEP(state->arena, isl_map_wrap(isl_map_order_lt(pairs, isl_dim_in, dim, isl_dim_out, dim))));
      EACH(part, parts) {
        Tasklet sources = {.domain = KEEP(state->arena, isl_map_domain(isl_set_unwrap(COPY(part))))};
        isl_aff *pivot = set_is_empty(sources.domain) ? NULL : KEEP(state->arena, only_value(state, &sources, dim));
        if (pivot) return pivot;
      }
    }
  return NULL;
}

static bool is_any_vectorized(State *state, const Scope *scope) {
  ScopeList loops = scope_loops(state, scope);
  EACH(loop, loops)
    if (loop_vectorizes(state, loop)) return true;
  return false;
}

static bool split(State *state, const Scope *loop) {
  const Memlet *write = hottest_site(state, loop)->tasklet->write;
  /* Over records, LLVM's short vectors within one iteration are as good. */
  bool may_gain = loop->trips > 2 * TINY_LOOP && write && stride_class(state, write, loop->depth) != STRIDE_SHORT;
  isl_aff *pivot = may_gain && loop_latency(state, loop) ? find_pivot(state, loop) : NULL;
  ScopeList halves =
      scope_items(state, pivot ? apply_step(state, (Step){STEP_SPLIT, loop, .cut = pivot}).result : NULL);
  const Scope *late = halves.count ? halves.items[halves.count - 1] : NULL;
  if (!late || late->kind != SCOPE_LOOP) return false;
  isl_aff *next = KEEP(state->arena, isl_aff_add_constant_si(COPY(pivot), 1));
  const Scope *parts = apply_step(state, (Step){STEP_SPLIT, late, .cut = next}).result;
  if (!parts || !is_any_vectorized(state, parts)) return false;
  state_remark(state, REMARK_PASSED, "IndexSetSplit", loop->location,
               "split the loop over '%s' around the one iteration that the others depend on", loop->name);
  state_propose(state);
  return true;
}

/* A load that spans two recent stores has to wait for both to reach the cache, so the distance is twice the lanes. */
static bool vectorize_far_recurrence(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->trips <= 4 * TINY_LOOP || loop->children.count > TINY_LOOP ||
      loop->depth + 2 > MAX_DEPTH || loop_is_map(state, loop) || !walks_at_symbolic_offset(state, loop))
    return false;
  int lanes = 2 * vector_width(state, loop);
  const Scope *far = apply_step(state, (Step){STEP_DISTANCE, loop, .number = 2 * lanes}).result;
  const Scope *tiles = far ? apply_step(state, (Step){STEP_VECTORIZE, far, .number = lanes}).result : NULL;
  if (!tiles) return false;
  EACH(child, tiles->children)
    if (child->loop != LOOP_VECTOR) return false;
  state_remark(state, REMARK_PASSED, "Lanes", loop->location,
               "runs %d iterations of the loop over '%s' at once, if they read none of each other's results", lanes,
               loop->name);
  state_propose(state);
  return true;
}

void split_index_sets(State *state) {
  /* Conditions on the counter are part of the domains, so generating such a loop anew splits it. */
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops)
    if (loop->has_conditions && loop->trips > 2 * TINY_LOOP && loop_vectorizes(state, loop)) {
      state_remark(state, REMARK_PASSED, "IndexSetSplit", loop->location,
                   "split the loop over '%s' into its borders and its interior", loop->name);
      state_propose(state);
    }
  visit_loops(state, split);
  visit_loops(state, vectorize_far_recurrence);
}
