/* Claims the gain of the loops whose math calls a vector library takes over, and says what holds the others back.
 * Lifting has made those calls widenable, so the passes before this one have already planned with them. */
#include "sluice/passes.h"

static void review_loop(State *state, const Scope *loop) {
  Text widened = {.arena = state->arena};
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      const Callee *callee = node->callee;
      if (!callee || !callee->vector_function || !table_add(state->arena, &seen, callee)) continue;
      if (callee->is_widenable)
        text_add(&widened, "%s%s", widened.length ? ", " : "", callee->vector_function);
      else
        state_remark(state, REMARK_MISSED, "MathErrno", tasklet->location,
                     "%s stays a scalar call, since it may set errno; compile with -fno-math-errno",
                     callee->vector_function);
    }
  if (!widened.length || !(loop->loop == LOOP_VECTOR || loop_vectorizes(state, loop))) return;
  state_remark(state, REMARK_PASSED, "VectorMath", loop->location, "uses %s from %s on vectors", text_string(&widened),
               state->options->vector_math);
  state_propose(state);
}

void review_vector_math(State *state) {
  if (!*state->options->vector_math) return;
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops)
    if (scope_is_innermost(loop)) review_loop(state, loop);
}
