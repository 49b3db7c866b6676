/* Finds the tasklets of the form x = x op y. Those that may be reassociated need not keep their order. */
#include "sluice/passes.h"

static const Scope *mark_update(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  const Tasklet *marked = tasklet_as_update(state, tasklet);
  if (marked != tasklet)
    state_remark(state, REMARK_ANALYSIS, "Update", tasklet->location, "'%s' is updated in place%s",
                 tasklet->write->container->name, marked->may_commute ? ", in any order" : "");
  return scope_tasklet(state, marked);
}

void detect_updates(State *state) { state->root = scope_map(state, state->root, 0, mark_update, NULL); }
