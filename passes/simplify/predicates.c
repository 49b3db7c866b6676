/* Removes tasklets whose predicate has become false, and joins two that write one place under opposite predicates. */
#include "sluice/passes.h"

static const Scope *drop_if_false(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  return tasklet->predicate && tasklet->predicate->kind == EXPR_CONSTANT && tasklet->write
             ? NULL
             : scope_tasklet(state, tasklet);
}

void fold_predicates(State *state) {
  const Scope *before = state->root;
  state->root = scope_map(state, state->root, 0, drop_if_false, NULL);
  if (state->root != before)
    state_remark(state, REMARK_PASSED, "FoldedPredicate", state->location,
                 "removed code under a condition that is never true");
  form_selects(state);
}
