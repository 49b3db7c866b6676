/* Finds the tasklets of the form x = x op y. Those that may be reassociated need not keep their order. */
#include "sluice/passes.h"

static bool contains(State *state, const Expr *expr, const Expr *part) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (node == part) return true;
  return false;
}

/* Whether `old` occurs once, at the end of a chain of operations of one family. */
static bool is_chain(State *state, const Expr *expr, const Expr *old, Operator family, bool *may_commute) {
  if (expr == old) return true;
  if (update_family(expr) != family) return false;
  *may_commute &= expr->type.kind == TYPE_INTEGER || expr->fast_math & FAST_MATH_REASSOCIATE;
  int holder = -1;
  for (int i = 0; i < expr->count; i++) {
    if (!contains(state, expr->operands[i], old)) continue;
    bool is_subtracted = (expr->op == OP_SUB || expr->op == OP_FSUB) && i == 1;
    if (holder >= 0 || is_subtracted || (expr->op == OP_FMULADD && i != 2)) return false;
    holder = i;
  }
  return holder >= 0 && is_chain(state, expr->operands[holder], old, family, may_commute);
}

static const Scope *mark_update(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  Tasklet model = *tasklet;
  const Expr *old = tasklet->write ? expr_read(state, tasklet->write) : NULL;
  model.update = old && !tasklet->update ? update_family(tasklet->value) : OP_NONE;
  model.may_commute = true;
  if (!model.update || contains(state, tasklet->predicate, old) ||
      !is_chain(state, tasklet->value, old, model.update, &model.may_commute))
    return scope_tasklet(state, tasklet);
  state_remark(state, REMARK_ANALYSIS, "Update", tasklet->location, "'%s' is updated in place%s",
               tasklet->write->container->name, model.may_commute ? ", in any order" : "");
  return scope_tasklet(state, tasklet_create(state, model));
}

void detect_updates(State *state) { state->root = scope_map(state, state->root, 0, mark_update, NULL); }
