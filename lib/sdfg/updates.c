/* The operators of updates. */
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
