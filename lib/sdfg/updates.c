/* Updates, x = x op y, and their operators. */
#include "sluice/sdfg.h"

Operator update_family(const Expr *expr) {
  switch (expr->op) {
  case OP_SUB: return OP_ADD;
  case OP_FSUB:
  case OP_FMULADD: return OP_FADD;
  case OP_ADD:
  case OP_MUL:
  case OP_AND:
  case OP_OR:
  case OP_XOR:
  case OP_SMIN:
  case OP_SMAX:
  case OP_UMIN:
  case OP_UMAX:
  case OP_FADD:
  case OP_FMUL: return expr->op;
  default: return OP_NONE;
  }
}

const Expr *expr_identity(State *state, Operator op, Type type) {
  uint64_t ones = UINT64_MAX >> (64 - type.bits);
  switch (op) {
  case OP_FADD: return expr_float(state, type, -0.0);
  case OP_FMUL: return expr_float(state, type, 1);
  case OP_MUL: return expr_constant(state, type, 1);
  case OP_AND:
  case OP_UMIN: return expr_constant(state, type, ones);
  case OP_SMIN: return expr_constant(state, type, ones >> 1);
  case OP_SMAX: return expr_constant(state, type, (ones >> 1) + 1);
  default: return expr_constant(state, type, 0);
  }
}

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

const Tasklet *tasklet_as_update(State *state, const Tasklet *tasklet) {
  Tasklet model = *tasklet;
  const Expr *old = tasklet->write ? expr_read(state, tasklet->write) : NULL;
  model.update = old && !tasklet->update ? update_family(tasklet->value) : OP_NONE;
  model.may_commute = true;
  bool is_update = model.update && !contains(state, tasklet->predicate, old) &&
                   is_chain(state, tasklet->value, old, model.update, &model.may_commute);
  return is_update ? tasklet_create(state, model) : tasklet;
}
