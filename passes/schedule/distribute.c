/* Splits a loop that cannot be vectorized, because of a call or a recurrence, so that the rest of its work can be.
 * The parts take turns on strips that are short enough to stay in the cache. */
#include "sluice/passes.h"

enum { STRIP = 128 };

static int calls_in(State *state, const Scope *loop) {
  int calls = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) calls += node->callee && !node->callee->is_widenable && !node->callee->errno_effect;
  return calls;
}

static bool isolate(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->loop != LOOP_COUNTED || loop->trips < 4 * TINY_LOOP || loop->is_settled ||
      loop->depth + 2 > MAX_DEPTH || loop_vectorizes(state, loop))
    return false;
  const Scope *tiles = apply_step(state, (Step){STEP_DETACH, loop, .number = STRIP}).result;
  if (!tiles) return false;
  /* Copies alone are not worth a loop. */
  int operations = 0;
  EACH(part, tiles->children) {
    TaskletList tasklets = loop_vectorizes(state, part) ? scope_tasklets(state, part) : (TaskletList){0};
    EACH(tasklet, tasklets) operations += tasklet->value->op != OP_NONE;
  }
  bool pays = operations && estimate_cycles(state, tiles) < 0.93 * estimate_cycles(state, loop);
  if (!pays && !(state->is_proposed && calls_in(state, loop) > 1) && !state->options->force) return false;
  state_remark(state, REMARK_PASSED, "Distributed", loop->location,
               "split the loop over '%s' into %d parts, so that some can be vectorized", loop->name,
               tiles->children.count);
  if (pays) state_propose(state);
  return true;
}

void isolate_scalar_work(State *state) {
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops) {
    Checkpoint checkpoint = state_checkpoint(state);
    if (!isolate(state, loop)) state_restore(state, checkpoint);
  }
}
