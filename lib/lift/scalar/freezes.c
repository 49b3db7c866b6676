/* A freeze turns poison into one arbitrary value, which all its users must see. Passes compute expressions again
 * wherever they like, so each copy would pick a value of its own. Instead, whatever may reach a freeze is given a form
 * that has no poison: `x << k` becomes `x << min(k, 31)`. The freeze then changes nothing, however often it runs. */
#include "../lifter.h"

static void add_sources(Lifter *lifter, LLVMValueRef value, ValueList *pending) {
  const Reference *load = LLVMIsALoadInst(value) ? table_get(&lifter->references_by_value, value) : NULL;
  if (!load) {
    for (int i = 0; i < LLVMGetNumOperands(value); i++) PUSH(lifter->arena, *pending, LLVMGetOperand(value, i));
    return;
  }
  /* Poison travels through memory too, and a copy takes it on to another array. */
  bool is_copied = false;
  EACH(effect, lifter->effects) is_copied |= effect->read && effect->write->container == load->container;
  EACH(effect, lifter->effects)
    if (effect->kind == EFFECT_STORE && (is_copied || effect->write->container == load->container))
      PUSH(lifter->arena, *pending, effect->value);
}

void find_frozen_operations(Lifter *lifter) {
  ValueList pending = {0};
  EACH(block, lifter->region->blocks)
    EACH_INSTRUCTION(instruction, block)
      if (opcode_of(instruction) == LLVMFreeze) PUSH(lifter->arena, pending, instruction);
  while (pending.count) {
    LLVMValueRef value = pending.items[--pending.count];
    if (is_inside(lifter, value) && table_add(lifter->arena, &lifter->under_freeze, value))
      add_sources(lifter, value, &pending);
  }
}

/* Values outside the range of the integer type become its least, which is also what those just below it round to. */
static const Expr *within_range(State *state, const Expr *value, int bits, bool is_signed) {
  double half = (double)((uint64_t)1 << (bits - 1));
  const Expr *low = expr_float(state, value->type, is_signed ? -half : 0);
  const Expr *end = expr_float(state, value->type, is_signed ? half : 2 * half);
  const Expr *fits = expr_binary(state, OP_AND, expr_compare(state, COMPARE_GREATER | COMPARE_EQUAL, value, low),
                                 expr_compare(state, COMPARE_LESS, value, end));
  return expr_choice(state, OP_SELECT, fits, value, low);
}

/* abs, ctlz and cttz have a flag that makes one of their results poison. */
static bool has_poison_flag(const Expr *operation) {
  return operation->callee && operation->callee->is_portable && operation->count == 2 &&
         type_equal(operation->operands[1]->type, BOOL_TYPE) && operation->operands[1]->kind == EXPR_CONSTANT;
}

/* The graph has no flags for wrapping or exactness, so these are all the sources that are left. */
Expr without_poison(State *state, Expr operation) {
  const Expr **operands = operation.operands;
  for (int i = 0; i < operation.count; i++) {
    const Symbol *symbol = operands[i]->symbol;
    bool may_be_poison = symbol && (symbol->kind == SYMBOL_INPUT || symbol->kind == SYMBOL_LOAD);
    if (may_be_poison)
      operands[i] =
          expr_symbol(state, state_derive_symbol(state, expr_unary(state, OP_FREEZE, symbol->type, operands[i])));
  }
  operation.fast_math &= ~(unsigned)(LLVMFastMathNoNaNs | LLVMFastMathNoInfs);
  int bits = operation.type.bits;
  bool is_shift = operation.op >= OP_SHL && operation.op <= OP_ASHR;
  if (is_shift && (operands[1]->kind != EXPR_CONSTANT || operands[1]->bits >= (uint64_t)bits))
    operands[1] = expr_binary(state, OP_UMIN, operands[1], expr_constant(state, operation.type, (uint64_t)bits - 1));
  if (operation.op == OP_FPTOSI || operation.op == OP_FPTOUI)
    operands[0] = within_range(state, operands[0], bits, operation.op == OP_FPTOSI);
  if (has_poison_flag(&operation)) operands[1] = expr_constant(state, BOOL_TYPE, 0);
  return operation;
}
