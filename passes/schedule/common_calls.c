/* Makes each math call once that the source repeats with the same arguments, in one iteration or in a later loop. */
#include "sluice/passes.h"

void share_common_calls(State *state) {
  Checkpoint checkpoint = state_checkpoint(state);
  int count = share_calls(state);
  if (!count || budget_failed(state->isl)) {
    state_restore(state, checkpoint);
    return;
  }
  state_remark(state, REMARK_PASSED, "CommonCalls", state->location, "%d math call%s the result of an earlier one",
               count, count == 1 ? " takes" : "s take");
  state_propose(state);
}
