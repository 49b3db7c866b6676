/* Removes code whose conditions are false for all values of the symbols. Lifting makes no tasklet for an empty
 * domain; what is left to do is to see that the loops go from the program too. */
#include "sluice/passes.h"

void remove_dead_states(State *state) {
  EACH(location, state->dead_loops) {
    state_remark(state, REMARK_PASSED, "DeadState", location, "removed a loop that never runs");
    /* That saves no time by itself, so it is no reason to replace other loops. */
    if (!scope_loops(state, state->root).count) state_propose(state);
  }
}
