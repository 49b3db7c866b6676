/* Frees the interior of a loop from the tables in which it looks its neighbours up. */
#include "sluice/passes.h"

/* Whether the loop reads one array at two places, of which a table picks one. */
static bool looks_like_stencil(State *state, const Scope *loop) {
  Table first = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      const Memlet *other = node->memlet ? table_get(&first, node->memlet->container) : NULL;
      if (other && other != node->memlet && !(memlet_is_affine(other) && memlet_is_affine(node->memlet))) return true;
      if (node->memlet && !other) table_put(state->arena, &first, node->memlet->container, node->memlet);
    }
  return false;
}

static bool inspect(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  if (loop->trips <= 2 * TINY_LOOP || effective_depth(hottest) != loop->depth + 1) return false;
  /* Other rewrites should not be lost for the sake of a table that holds something else. */
  bool is_alone = true;
  EACH(remark, state->remarks) is_alone &= remark.kind != REMARK_PASSED || !strcmp(remark.name, "TablesInspected");
  if (!is_alone && !looks_like_stencil(state, loop)) return false;
  const Scope *parts = apply_step(state, (Step){STEP_INSPECT, loop, .number = !is_alone && state->is_proposed}).result;
  if (!parts) return false;
  state_remark(state, REMARK_PASSED, "TablesInspected", loop->location,
               "the interior of the loop over '%s' needs no index table, where that holds neighbours", loop->name);
  state_propose(state);
  return true;
}

void free_from_tables(State *state) { visit_loops(state, inspect); }
