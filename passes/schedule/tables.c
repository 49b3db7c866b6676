/* Frees the interior of a loop from the tables in which it looks its neighbours up. */
#include "sluice/passes.h"

static bool inspect(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  if (loop->trips <= 2 * TINY_LOOP || effective_depth(hottest) != loop->depth + 1) return false;
  /* Other rewrites should not be lost for the sake of a table that holds something else. */
  bool is_alone = true;
  EACH(remark, state->remarks) is_alone &= remark.kind != REMARK_PASSED || !strcmp(remark.name, "TablesInspected");
  const Scope *parts = apply_step(state, (Step){STEP_INSPECT, loop, .number = !is_alone && state->is_proposed}).result;
  if (!parts) return false;
  state_remark(state, REMARK_PASSED, "TablesInspected", loop->location,
               "the interior of the loop over '%s' needs no index table, where that holds neighbours", loop->name);
  state_propose(state);
  return true;
}

void free_from_tables(State *state) { visit_loops(state, inspect); }
