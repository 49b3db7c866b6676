/* Builds operations, and folds those whose result is known exactly. Floating-point arithmetic is left to LLVM. */
#include "sluice/sdfg.h"

#include <math.h>

static bool is_constant(const Expr *expr) { return expr && expr->kind == EXPR_CONSTANT; }

static bool is_number(const Expr *expr, int64_t value) { return is_constant(expr) && expr_signed_value(expr) == value; }

double expr_float_value(const Expr *constant) {
  double wide;
  float narrow;
  uint32_t low_bits = (uint32_t)constant->bits;
  memcpy(&wide, &constant->bits, sizeof wide);
  memcpy(&narrow, &low_bits, sizeof narrow);
  return constant->type.bits == 64 ? wide : narrow;
}

#define OUTCOME(a, b) ((a) < (b) ? COMPARE_LESS : (a) > (b) ? COMPARE_GREATER : COMPARE_EQUAL)

static const Expr *fold_constants(State *state, const Expr *model) {
  const Expr *a = model->operands[0], *b = model->operands[model->count > 1];
  uint64_t x = a->bits, y = b->bits;
  int64_t signed_x = expr_signed_value(a), signed_y = expr_signed_value(b);
  switch (model->op) {
  case OP_ADD: return expr_constant(state, model->type, x + y);
  case OP_SUB: return expr_constant(state, model->type, x - y);
  case OP_MUL: return expr_constant(state, model->type, x * y);
  case OP_AND: return expr_constant(state, model->type, x & y);
  case OP_OR: return expr_constant(state, model->type, x | y);
  case OP_XOR: return expr_constant(state, model->type, x ^ y);
  case OP_SMIN: return signed_x < signed_y ? a : b;
  case OP_SMAX: return signed_x > signed_y ? a : b;
  case OP_TRUNC:
  case OP_ZEXT:
  case OP_FREEZE:
  case OP_BITCAST: return expr_constant(state, model->type, x);
  case OP_SEXT: return expr_constant(state, model->type, (uint64_t)signed_x);
  case OP_ICMP: {
    unsigned outcome = model->bits & COMPARE_UNSIGNED ? OUTCOME(x, y) : OUTCOME(signed_x, signed_y);
    return expr_constant(state, BOOL_TYPE, (model->bits & outcome) != 0);
  }
  case OP_FCMP: {
    double left = expr_float_value(a), right = expr_float_value(b);
    /* A target may flush subnormal operands to zero. */
    if ((x && fabs(left) < 1e-37) || (y && fabs(right) < 1e-37)) return NULL;
    unsigned outcome = isunordered(left, right) ? COMPARE_UNORDERED : OUTCOME(left, right);
    return expr_constant(state, BOOL_TYPE, (model->bits & outcome) != 0);
  }
  default: return NULL;
  }
}

static bool is_operation(const Expr *expr, Operator op) { return expr->kind == EXPR_OPERATION && expr->op == op; }

static const Expr *fold_identities(State *state, const Expr *model) {
  const Expr *a = model->operands[0], *b = model->operands[1], *c = model->operands[2];
  switch (model->op) {
  case OP_XOR:
    if (is_constant(b) && is_operation(a, OP_XOR) && a->operands[1] == b) return a->operands[0];
    return is_number(a, 0) ? b : is_number(b, 0) ? a : NULL;
  case OP_ADD:
  case OP_OR: return is_number(a, 0) ? b : is_number(b, 0) ? a : NULL;
  case OP_SUB:
  case OP_PTRADD: return is_number(b, 0) ? a : NULL;
  case OP_MUL: return is_number(a, 1) || is_number(b, 0) ? b : is_number(b, 1) || is_number(a, 0) ? a : NULL;
  case OP_AND:
  case OP_AND_THEN: return is_number(a, -1) || is_number(b, 0) ? b : is_number(b, -1) || is_number(a, 0) ? a : NULL;
  case OP_OR_ELSE: return is_number(a, 0) || is_number(b, -1) ? b : is_number(b, 0) || is_number(a, -1) ? a : NULL;
  case OP_SELECT:
  case OP_CHOOSE: return is_constant(a) ? (a->bits ? b : c) : b == c ? b : NULL;
  case OP_BITCAST:
    if (is_operation(a, OP_BITCAST)) return expr_convert(state, a->operands[0], model->type);
    return NULL;
  default: return NULL;
  }
}

const Expr *expr_operation(State *state, Expr model) {
  model.kind = EXPR_OPERATION;
  bool all_constant = model.count > 0;
  for (int i = 0; i < model.count; i++) all_constant &= is_constant(model.operands[i]);
  const Expr *folded = all_constant ? fold_constants(state, &model) : NULL;
  if (!folded) folded = fold_identities(state, &model);
  return folded ? folded : expr_intern(state, model);
}

const Expr *expr_unary(State *state, Operator op, Type type, const Expr *a) {
  return expr_operation(state, (Expr){.type = type, .op = op, .count = 1, .operands = {a}});
}

const Expr *expr_binary(State *state, Operator op, const Expr *a, const Expr *b) {
  return expr_operation(state, (Expr){.type = a->type, .op = op, .count = 2, .operands = {a, b}});
}

const Expr *expr_compare(State *state, unsigned outcomes, const Expr *a, const Expr *b) {
  Operator op = a->type.kind == TYPE_FLOAT ? OP_FCMP : OP_ICMP;
  return expr_operation(state, (Expr){.type = BOOL_TYPE, .bits = outcomes, .op = op, .count = 2, .operands = {a, b}});
}

const Expr *expr_choice(State *state, Operator op, const Expr *condition, const Expr *yes, const Expr *no) {
  return expr_operation(state, (Expr){.type = yes->type, .op = op, .count = 3, .operands = {condition, yes, no}});
}

const Expr *expr_not(State *state, const Expr *a) {
  return expr_binary(state, OP_XOR, a, expr_constant(state, BOOL_TYPE, 1));
}

const Expr *expr_both(State *state, const Expr *a, const Expr *b) {
  return !a ? b : !b ? a : expr_binary(state, OP_AND_THEN, a, b);
}

const Expr *expr_convert(State *state, const Expr *a, Type type) {
  Type from = a->type;
  if (type_equal(from, type)) return a;
  if (from.kind == TYPE_INTEGER && type.kind == TYPE_INTEGER)
    return expr_unary(state, from.bits > type.bits ? OP_TRUNC : from.bits == 1 ? OP_ZEXT : OP_SEXT, type, a);
  if (from.kind == TYPE_POINTER)
    return expr_convert(state, expr_unary(state, OP_PTRTOINT, (Type){TYPE_INTEGER, type.bits}, a), type);
  if (type.kind == TYPE_POINTER)
    return expr_unary(state, OP_INTTOPTR, type, expr_convert(state, a, (Type){TYPE_INTEGER, from.bits}));
  return expr_unary(state, OP_BITCAST, type, a);
}
