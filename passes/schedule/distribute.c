/* Splits a loop that cannot be vectorized, because of a call or a recurrence, so that the rest of its work can be.
 * The parts take turns on strips that are short enough to stay in the cache. */
#include "sluice/passes.h"

enum { STRIP = 128, SHORT_STRIP = 16 };

static int calls_in(State *state, const Scope *loop) {
  int calls = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) calls += node->callee && !node->callee->is_widenable && !node->callee->errno_effect;
  return calls;
}

/* Whether vectors feed a recurrence. While that waits for itself, the processor can begin the next strip, if strips are
 * short. The other way round, vectors would have to wait for the stores of their elements. A search will skip its
 * strips. */
static bool feeds_recurrence(State *state, const Scope *tiles) {
  TaskletList tasklets = scope_tasklets(state, tiles);
  EACH(tasklet, tasklets)
    if (!tasklet_is_widenable(tasklet)) return false;
  return tiles->children.count == 2 && loop_vectorizes(state, tiles->children.items[0]) &&
         tiles->children.items[1]->kind == SCOPE_LOOP && loop_latency(state, tiles->children.items[1]) &&
         !is_search(state, tiles->children.items[1]);
}

static bool isolate(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->loop != LOOP_COUNTED || loop->trips < 4 * TINY_LOOP || loop->is_settled ||
      loop->depth + 2 > MAX_DEPTH || loop_vectorizes(state, loop))
    return false;
  Checkpoint whole = state_checkpoint(state);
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
  if (feeds_recurrence(state, tiles)) {
    state_restore(state, whole);
    tiles =
        apply_step(state, (Step){STEP_DETACH, loop, .number = MAX(SHORT_STRIP, 4 * vector_width(state, loop))}).result;
    if (!tiles) return false;
  }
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
