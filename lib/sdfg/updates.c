/* The operators of updates. */
#include "sluice/sdfg.h"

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
