/* Takes math calls and divisions of integers out of the loops that do not change their arguments, outer loops first,
 * and into tables. */
#include "sluice/passes.h"

static bool tabulate(State *state, const Scope *loop) {
  bool divides = loop->trips > TINY_LOOP && has_repeated_division(state, loop);
  if (loop->trips < 3 || (!divides && !has_costly_call(state, loop))) return false;
  const Scope *result = apply_step(state, (Step){STEP_TABULATE, loop, .number = divides}).result;
  if (!result || (estimate_cycles(state, result) > 0.9 * estimate_cycles(state, loop) && !state->options->force))
    return false;
  state_remark(state, REMARK_PASSED, "Tabulated", loop->location,
               "makes the %s that the loop over '%s' repeats once, before it",
               has_costly_call(state, loop) ? "math calls" : "divisions", loop->name);
  state_propose(state);
  return true;
}

void tabulate_repeated_calls(State *state) { visit_loops(state, tabulate); }
