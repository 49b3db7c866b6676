/* Values that are fixed while the region runs. */
#include "../lifter.h"
#include "sluice/vector_math.h"

#include <llvm-c/DebugInfo.h>
#include <stdlib.h>

static const char *unnamed(Lifter *lifter, LLVMValueRef value) {
  for (unsigned i = 0; LLVMIsAArgument(value) && i < LLVMCountParams(LLVMGetParamParent(value)); i++)
    if (LLVMGetParam(LLVMGetParamParent(value), i) == value) return arena_format(lifter->arena, "arg%u", i + 1);
  return "v";
}

static const Symbol *input_symbol(Lifter *lifter, LLVMValueRef value) {
  Symbol *symbol = table_get(&lifter->inputs, value);
  if (symbol) return symbol;
  symbol = add_named_symbol(lifter, SYMBOL_INPUT, value, unnamed(lifter, value));
  table_put(lifter->arena, &lifter->inputs, value, symbol);
  return symbol;
}

const Expr *outside_expr(Lifter *lifter, LLVMValueRef value) {
  State *state = lifter->state;
  Type type = value_type(lifter, value);
  if (LLVMIsAConstantInt(value)) return expr_constant(state, type, LLVMConstIntGetZExtValue(value));
  if (LLVMIsAConstantFP(value)) return expr_constant(state, type, float_constant_bits(value));
  if (LLVMIsUndef(value) || LLVMIsAConstantPointerNull(value)) return expr_constant(state, type, 0);
  return is_inside(lifter, value) ? NULL : expr_symbol(state, input_symbol(lifter, value));
}

static const Expr *address_expr(Lifter *lifter, LLVMValueRef gep, OperandSource source, void *user) {
  State *state = lifter->state;
  LLVMValueRef indices[MAX_RANK];
  int64_t scales[MAX_RANK], constant;
  int count = decompose_gep(lifter->module, gep, &constant, indices, scales, MAX_RANK);
  const Expr *start = source(lifter, LLVMGetOperand(gep, 0), user);
  const Expr *offset = expr_constant(state, INDEX_TYPE, (uint64_t)constant);
  for (int i = 0; start && i < count; i++) {
    const Expr *index = source(lifter, indices[i], user);
    if (!index) return NULL;
    if (index->type.bits < 64) index = expr_unary(state, OP_SEXT, INDEX_TYPE, index);
    const Expr *scaled = expr_binary(state, OP_MUL, index, expr_constant(state, INDEX_TYPE, (uint64_t)scales[i]));
    offset = expr_binary(state, OP_ADD, offset, scaled);
  }
  return start ? expr_binary(state, OP_PTRADD, start, offset) : NULL;
}

static void consider_vector_math(Lifter *lifter, LLVMValueRef call, Callee *callee) {
  const char *triple = LLVMGetTarget(lifter->module);
  if (!*lifter->state->options->vector_math || strncmp(triple, "x86_64", strlen("x86_64")) != 0 ||
      !strstr(triple, "linux") || !(library_function(call) || LLVMIsAIntrinsicInst(call)))
    return;
  int arguments = (int)LLVMGetNumArgOperands(call);
  for (int i = 0; i < arguments; i++)
    if (LLVMTypeOf(LLVMGetOperand(call, i)) != LLVMTypeOf(call)) return;
  callee->vector_function = find_vector_function(lifter->arena, callee->name, value_type(lifter, call), arguments);
  if (callee->vector_function && !callee->errno_effect) callee->is_widenable = true;
}

static const Callee *callee_of(Lifter *lifter, LLVMValueRef call) {
  Callee described = describe_callee(call);
  /* Calls of one function differ when only some may set errno. */
  const void *key = described.errno_effect ? call : LLVMGetCalledValue(call);
  const Callee *callee = table_get(&lifter->callees, key);
  if (!callee) {
    LLVMValueRef original = scratch_original(lifter->scratch, LLVMGetCalledValue(call));
    described.name = arena_own(
        lifter->arena, host_demangle(original ? LLVMGetValueName2(original, &(size_t){0}) : described.name), free);
    consider_vector_math(lifter, call, &described);
    callee = arena_copy(lifter->arena, &described, sizeof described);
    table_put(lifter->arena, &lifter->callees, key, callee);
  }
  return callee;
}

const Expr *operation_expr(Lifter *lifter, LLVMValueRef instruction, OperandSource source, void *user) {
  Operator op = operator_of(instruction);
  if (op == OP_PTRADD) return address_expr(lifter, instruction, source, user);
  Expr model = {.type = value_type(lifter, instruction), .bits = comparison_of(instruction), .op = op};
  model.count = is_call(instruction) ? (int)LLVMGetNumArgOperands(instruction) : LLVMGetNumOperands(instruction);
  model.location = LLVMInstructionGetDebugLoc(instruction);
  if (LLVMCanValueUseFastMathFlags(instruction)) model.fast_math = LLVMGetFastMathFlags(instruction);
  if (op == OP_CALL) model.callee = callee_of(lifter, instruction);
  for (int i = 0; op && i < model.count; i++) {
    model.operands[i] = source(lifter, LLVMGetOperand(instruction, i), user);
    if (!model.operands[i]) return NULL;
  }
  if (table_get(&lifter->under_freeze, instruction)) model = without_poison(lifter->state, model);
  return op ? expr_operation(lifter->state, model) : NULL;
}

const Expr *half_of(State *state, const Expr *whole, bool is_high) {
  return expr_unary(state, OP_TRUNC, (Type){TYPE_INTEGER, 32},
                    is_high ? expr_binary(state, OP_LSHR, whole, expr_constant(state, whole->type, 32)) : whole);
}

static const Expr *invariant_operand(Lifter *lifter, LLVMValueRef operand, void *user) {
  (void)user;
  return invariant_of(lifter, operand);
}

/* A merge of invariants, under conditions on symbols. */
static const Expr *invariant_merge(Lifter *lifter, LLVMValueRef phi) {
  if (LLVMCountIncoming(phi) == 1) return invariant_of(lifter, LLVMGetIncomingValue(phi, 0));
  const BlockModel *block = block_model_of(lifter, phi);
  if (!block || block_is_header(block->block)) return NULL;
  const Expr *merged = NULL;
  EACH(edge, block->block->in) {
    const Expr *value = invariant_of(lifter, incoming_value(phi, edge->from));
    const EdgeModel *model = table_get(&lifter->edge_models, edge);
    if (!value) return NULL;
    if (merged && merged != value) {
      isl_set *set = model->outside.set;
      if (model->outside.predicate || block_model(lifter, edge->from)->loop != block->loop ||
          isl_set_involves_dims(set, isl_dim_set, 0, set_depth(set)) != isl_bool_false)
        return NULL;
      value =
          expr_choice(lifter->state, OP_SELECT, expr_member(lifter->state, set_at_depth(COPY(set), 0)), value, merged);
    }
    merged = value;
  }
  return merged;
}

static const Expr *find_invariant(Lifter *lifter, LLVMValueRef value) {
  if (LLVMIsALoadInst(value)) {
    if (table_get(lifter->demoted, value) || loaded_pointer_form(lifter, value)) return NULL;
    const Form *address = form_of(lifter, LLVMGetOperand(value, 0));
    return is_fixed_address(address)
               ? expr_symbol(lifter->state, hoist_load(lifter, (HoistedLoad){value, .address = address}))
               : NULL;
  }
  if (LLVMIsAPHINode(value)) return invariant_merge(lifter, value);
  /* The guard computes derived symbols even where the original would not, so they may call nothing that could trap. */
  if (operator_of(value) == OP_CALL && !describe_callee(value).is_widenable) return NULL;
  const Expr *operation = operation_expr(lifter, value, invariant_operand, NULL);
  /* As a symbol, a freeze is evaluated once. */
  bool is_freeze = operation && operation->op == OP_FREEZE;
  return is_freeze ? expr_symbol(lifter->state, state_derive_symbol(lifter->state, operation)) : operation;
}

const Expr *invariant_of(Lifter *lifter, LLVMValueRef value) {
  static const Expr none = {0};
  enum { MAX_NESTING = 200 };
  const Expr *expr = outside_expr(lifter, value);
  if (!expr) expr = table_get(&lifter->invariants, value);
  if (expr) return expr == &none ? NULL : expr;
  if (lifter->nesting >= MAX_NESTING) return NULL;
  table_put(lifter->arena, &lifter->invariants, value, &none);
  int premature = lifter->premature;
  lifter->nesting++;
  expr = find_invariant(lifter, value);
  lifter->nesting--;
  if (expr || premature != lifter->premature) table_put(lifter->arena, &lifter->invariants, value, expr);
  return expr;
}

const Symbol *symbol_of(Lifter *lifter, LLVMValueRef value) {
  EACH(allocation, lifter->allocations)
    if (allocation->instruction == value) return allocation->symbol;
  const Expr *expr = invariant_of(lifter, value);
  if (!expr) return NULL;
  Symbol *symbol = state_derive_symbol(lifter->state, expr);
  if (!symbol->value) symbol->value = value;
  return symbol;
}
