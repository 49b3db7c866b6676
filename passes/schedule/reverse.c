/* Makes independent loops count up. That gains nothing by itself, but lets the later passes see the usual shapes. */
#include "sluice/passes.h"

static bool reverse(State *state, const Scope *loop) {
  return loop->trips > TINY_LOOP && falling_subscript(state, loop) &&
         apply_step(state, (Step){STEP_REVERSE, .loop = loop}).result;
}

void reverse_loops(State *state) { visit_loops(state, reverse); }
