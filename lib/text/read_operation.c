/* Gives operands their types. Those of one operation take the widest among them: a number adopts it, and a narrower
 * integer is sign-extended. Any other conversion must be written. */
#include "reader.h"

#include <errno.h>
#include <stdlib.h>

static const char *digits_of(Reader *reader, Operand number) {
  return arena_format(reader->arena, "%.*s", (int)number.length, number.at);
}

static bool is_real(Reader *reader, Operand number) { return strpbrk(digits_of(reader, number), ".eEn") != NULL; }

static const Expr *integer_constant(Reader *reader, Operand number, Type type) {
  const char *digits = digits_of(reader, number);
  errno = 0;
  uint64_t magnitude = strtoull(digits + (*digits == '-'), NULL, 10), ones = UINT64_MAX >> (64 - type.bits);
  if (is_real(reader, number) || errno || magnitude > (*digits == '-' ? ones / 2 + 1 : ones))
    fail_at(reader, number.at, "%s is no %s", digits, type_word(reader->arena, type));
  return expr_constant(reader->state, type, *digits == '-' ? -magnitude : magnitude);
}

static bool is_wide_integer(Type type) { return type.kind == TYPE_INTEGER && type.bits > 1; }

const Expr *with_type(Reader *reader, Operand operand, Type type) {
  if (!operand.expr && type.kind != TYPE_FLOAT) return integer_constant(reader, operand, type);
  if (!operand.expr) {
    const char *digits = digits_of(reader, operand);
    return expr_float(reader->state, type, type.bits == 32 ? strtof(digits, NULL) : strtod(digits, NULL));
  }
  Type own = operand.expr->type;
  if (type_equal(own, type)) return operand.expr;
  if (!is_wide_integer(own) || type.kind != TYPE_INTEGER || own.bits > type.bits)
    fail_at(reader, operand.at, "this has the type %s, where %s is needed", type_word(reader->arena, own),
            type_word(reader->arena, type));
  return expr_unary(reader->state, OP_SEXT, type, operand.expr);
}

static Type common_type(Reader *reader, const Operand *operands, int count) {
  const Expr *widest = NULL;
  bool has_real = false;
  for (int i = 0; i < count; i++) {
    const Expr *expr = operands[i].expr;
    has_real |= !expr && is_real(reader, operands[i]);
    if (expr && (!widest ||
                 (is_wide_integer(widest->type) && is_wide_integer(expr->type) && expr->type.bits > widest->type.bits)))
      widest = expr;
  }
  return widest ? widest->type : has_real ? (Type){TYPE_FLOAT, 64} : INDEX_TYPE;
}

const Expr *with_own_type(Reader *reader, Operand operand) {
  return with_type(reader, operand, common_type(reader, &operand, 1));
}

static Operator float_twin(Operator op) {
  static const Operator twins[OP_CALL] = {[OP_ADD] = OP_FADD,  [OP_SUB] = OP_FSUB,        [OP_MUL] = OP_FMUL,
                                          [OP_SDIV] = OP_FDIV, [OP_SREM] = OP_FREM,       [OP_ICMP] = OP_FCMP,
                                          [OP_FNEG] = OP_FNEG, [OP_FMULADD] = OP_FMULADD, [OP_SQRT] = OP_SQRT};
  return twins[op];
}

static int operand_count(Operator op) {
  if (op == OP_SELECT || op == OP_CHOOSE || op == OP_FMULADD) return 3;
  return op <= OP_FCMP || (op >= OP_SMIN && op <= OP_UMAX) ? 2 : 1;
}

static bool can_cast(Operator op, Type from, Type to) {
  bool are_integers = from.kind == TYPE_INTEGER && to.kind == TYPE_INTEGER;
  switch (op) {
  case OP_TRUNC: return are_integers && from.bits > to.bits;
  case OP_ZEXT:
  case OP_SEXT: return are_integers && from.bits < to.bits;
  case OP_FPTOUI:
  case OP_FPTOSI: return from.kind == TYPE_FLOAT && to.kind == TYPE_INTEGER;
  case OP_UITOFP:
  case OP_SITOFP: return from.kind == TYPE_INTEGER && to.kind == TYPE_FLOAT;
  case OP_PTRTOINT: return from.kind == TYPE_POINTER && to.kind == TYPE_INTEGER;
  case OP_BITCAST: return from.bits == to.bits;
  default: return op == natural_cast(from, to);
  }
}

/* The operator for operands of that type, or OP_NONE. */
static Operator operator_for(Operator op, Type type) {
  if (op == OP_FREEZE || op == OP_SELECT || op == OP_CHOOSE) return op;
  if (type.kind == TYPE_FLOAT) return float_twin(op);
  if (type.kind == TYPE_POINTER) return op == OP_ICMP ? op : OP_NONE;
  bool needs_bools = op == OP_AND_THEN || op == OP_OR_ELSE;
  return float_twin(op) == op || (needs_bools && type.bits > 1) ? OP_NONE : op;
}

static Expr type_alike(Reader *reader, Expr model, const Operand *operands, const char *at) {
  int first = model.op == OP_SELECT || model.op == OP_CHOOSE;
  Type type = common_type(reader, operands + first, model.count - first);
  for (int i = 0; i < model.count; i++)
    model.operands[i] = with_type(reader, operands[i], i < first ? BOOL_TYPE : type);
  model.type = model.op == OP_ICMP ? BOOL_TYPE : type;
  model.op = operator_for(model.op, type);
  if (!model.op) fail_at(reader, at, "this operator does not take the type %s", type_word(reader->arena, type));
  if (model.op == OP_FCMP && model.bits & COMPARE_UNSIGNED) model.bits ^= COMPARE_UNSIGNED | COMPARE_UNORDERED;
  return model;
}

static Expr type_each(Reader *reader, Expr model, const Operand *operands, const char *at) {
  for (int i = 0; i < model.count; i++) model.operands[i] = with_own_type(reader, operands[i]);
  if (model.op == OP_PTRADD) model.type = model.operands[0]->type;
  if (model.op == OP_PTRADD && model.operands[1]->type.kind != TYPE_INTEGER)
    fail_at(reader, operands[1].at, "only an integer can be added to a pointer");
  if (is_cast(model.op) && !can_cast(model.op, model.operands[0]->type, model.type))
    fail_at(reader, at, "%s cannot convert %s to %s", function_word(model.op),
            type_word(reader->arena, model.operands[0]->type), type_word(reader->arena, model.type));
  return model;
}

const Expr *build_operation(Reader *reader, Expr model, const Operand *operands, const char *at) {
  if (model.op != OP_CALL && model.count != operand_count(model.op))
    fail_at(reader, at, "%s takes %d operand%s", function_word(model.op), operand_count(model.op),
            operand_count(model.op) == 1 ? "" : "s");
  if (model.op == OP_ADD && operands[0].expr && operands[0].expr->type.kind == TYPE_POINTER) model.op = OP_PTRADD;
  bool has_own_types = model.op == OP_CALL || model.op == OP_PTRADD || is_cast(model.op);
  model = (has_own_types ? type_each : type_alike)(reader, model, operands, at);
  model.fast_math = takes_fast_math(&model) ? reader->fast_math : 0;
  return expr_operation(reader->state, model);
}
