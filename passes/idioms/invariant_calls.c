/* Takes math calls with fixed arguments out of their loops. LLVM cannot, since they may set errno; the guard makes
 * each call once, and leaves the rare case in which it does to the original code. */
#include "sluice/passes.h"

static const Scope *hoist_call(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  bool is_fixed = tasklet->depth && tasklet->errno_effect && tasklet->value && tasklet->value->callee &&
                  !is_ordered(tasklet->value->callee);
  ExprList nodes = expr_nodes(state, is_fixed ? tasklet->value : NULL);
  EACH(node, nodes)
    is_fixed &= node->kind != EXPR_READ && node->kind != EXPR_INDEX && (node == tasklet->value || !node->callee) &&
                (!node->symbol || node->symbol->kind != SYMBOL_ALLOCATION);
  /* A call under a condition may well be there because its arguments are otherwise out of range. */
  if (!is_fixed || tasklet->predicate) return scope_tasklet(state, tasklet);
  state_remark(state, REMARK_PASSED, "InvariantCall", tasklet->location, "calls %s once, before the loop",
               tasklet->value->callee->name);
  state_propose(state);
  Tasklet model = *tasklet;
  model.value = expr_symbol(state, state_derive_symbol(state, tasklet->value));
  return scope_tasklet(state, tasklet_create(state, model));
}

void hoist_invariant_calls(State *state) { state->root = scope_map(state, state->root, 0, hoist_call, NULL); }
