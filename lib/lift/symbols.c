/* Values that are fixed while the region runs, loads of bounds and bases among them. */
#include "lifter.h"
#include "sluice/analysis.h"
#include "sluice/vector_math.h"

#include <llvm-c/DebugInfo.h>

static const char *unnamed(Lifter *lifter, LLVMValueRef value) {
  for (unsigned i = 0; LLVMIsAArgument(value) && i < LLVMCountParams(LLVMGetParamParent(value)); i++)
    if (LLVMGetParam(LLVMGetParamParent(value), i) == value) return arena_format(lifter->arena, "arg%u", i + 1);
  return "v";
}

const Symbol *input_symbol(Lifter *lifter, LLVMValueRef value) {
  Symbol *symbol = table_get(&lifter->inputs, value);
  if (symbol) return symbol;
  const char *name =
      LLVMIsNull(value) ? "null" : state_unique_name(lifter->state, value_name(lifter, value, unnamed(lifter, value)));
  symbol = state_add_symbol(lifter->state, SYMBOL_INPUT, value_type(lifter, value), name);
  symbol->value = value;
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
      !strstr(triple, "linux") || !(call_facts(call).is_library || LLVMIsAIntrinsicInst(call)))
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
    described.name = arena_format(lifter->arena, "%s", described.name);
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
  return op ? expr_operation(lifter->state, model) : NULL;
}

const Expr *half_of(State *state, const Expr *whole, bool is_high) {
  return expr_unary(state, OP_TRUNC, (Type){TYPE_INTEGER, 32},
                    is_high ? expr_binary(state, OP_LSHR, whole, expr_constant(state, whole->type, 32)) : whole);
}

/* A load from a fixed address is taken to be invariant, until settle_hoisted_loads finds otherwise. */
static const Expr *hoist_load(Lifter *lifter, LLVMValueRef load) {
  State *state = lifter->state;
  const Form *address = form_of(lifter, LLVMGetOperand(load, 0));
  if (!address || address->base->count > 1 || address->base->row || !poly_is_invariant(address->poly) ||
      address->base->symbols[0]->kind == SYMBOL_ALLOCATION || address->pending)
    return NULL;
  Type type = value_type(lifter, load);
  const Expr *place =
      expr_binary(state, OP_PTRADD, expr_symbol(state, address->base->symbols[0]), expr_of_poly(state, address->poly));
  const Expr *key = expr_intern(state, (Expr){EXPR_OPERATION, type, .op = OP_BITCAST, .count = 1, .operands = {place}});
  Symbol *symbol = table_get(&lifter->loads_by_address, key);
  if (!symbol) {
    const char *otherwise =
        arena_format(lifter->arena, "%s[%s]", address->base->symbols[0]->name, format_poly(state, address->poly));
    symbol = state_add_symbol(state, SYMBOL_LOAD, type, state_unique_name(state, value_name(lifter, load, otherwise)));
    symbol->definition = place;
    symbol->value = load;
    table_put(lifter->arena, &lifter->loads_by_address, key, symbol);
  }
  PUSH(lifter->arena, lifter->hoisted, (HoistedLoad){load, symbol, address});
  return expr_symbol(state, symbol);
}

static const Expr *invariant_operand(Lifter *lifter, LLVMValueRef operand, void *user) {
  (void)user;
  return invariant_of(lifter, operand);
}

/* A merge of invariants, under conditions on symbols. */
static const Expr *invariant_merge(Lifter *lifter, LLVMValueRef phi) {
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
  if (LLVMIsALoadInst(value)) return table_get(lifter->demoted, value) ? NULL : hoist_load(lifter, value);
  if (LLVMIsAPHINode(value)) return invariant_merge(lifter, value);
  /* The guard computes derived symbols even where the original would not, so they may call nothing that could trap. */
  if (operator_of(value) == OP_CALL && !describe_callee(value).is_widenable) return NULL;
  return operation_expr(lifter, value, invariant_operand, NULL);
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

/* The instruction that may overwrite what the load reads, or null. */
static LLVMValueRef find_overwrite(Lifter *lifter, const HoistedLoad *load) {
  int bytes = type_bytes(load->symbol->type);
  EACH(write, lifter->references) {
    if (!write->is_write || write->base->row) continue;
    bool shares_base = false;
    for (int i = 0; i < write->base->count; i++)
      shares_base |= write->base->symbols[i] == load->address->base->symbols[0];
    if (!shares_base) continue;
    /* A field that lies before an array in one struct is left to the guard's test of overlap. */
    const Poly *distance = poly_sub(lifter->arena, write->offset, load->address->poly);
    int64_t gap;
    if (!distance) return write->instruction;
    if (LLVMIsAStoreInst(write->instruction) && poly_is_constant(distance, &gap)) {
      if (gap < bytes && -gap < type_bytes(write->type)) return write->instruction;
    } else if (!poly_is_constant(load->address->poly, &gap) ||
               (scratch_types_may_alias(lifter->scratch, load->load, write->instruction) &&
                (type_equal(write->type, load->symbol->type) || poly_constant_term(distance) < bytes))) {
      return write->instruction;
    }
  }
  return NULL;
}

static LLVMValueRef struct_type_of(Lifter *lifter, LLVMValueRef load) {
  LLVMValueRef tag = LLVMGetMetadata(load, LLVMGetMDKindIDInContext(LLVMGetModuleContext(lifter->module), "tbaa", 4));
  if (!tag || LLVMGetMDNodeNumOperands(tag) != 3) return NULL;
  LLVMValueRef operands[3];
  LLVMGetMDNodeOperands(tag, operands);
  return operands[0] != operands[1] ? operands[0] : NULL;
}

/* The values of the symbols for which the original certainly runs this load, if earlier symbols decide that. */
static __isl_give isl_set *where_certain(Lifter *lifter, const HoistedLoad *load, const Symbol *for_symbol) {
  BlockModel *block = block_model_of(lifter, load->load);
  if (!block) return NULL;
  /* A header runs at least once, and so does whatever follows it until the loop can be left. */
  while (block->loop->loop && !block->condition.predicate && block->affine_exits == 0 && !block->after_data_exit &&
         isl_set_plain_is_universe(block->condition.set) == isl_bool_true)
    block = block_model(lifter, block->loop->loop->preheader);
  if (!block_always_runs(block)) return NULL;
  isl_set *where = set_tidy(isl_set_params(COPY(block_domain(lifter, block))));
  if (latest_load_in_set(lifter->state, where) < for_symbol->index) return where;
  return isl_set_free(where);
}

/* Decides when the guard may load the symbol. Tells whether that covers every place where the region does. */
static bool settle_symbol(Lifter *lifter, Symbol *symbol, const HoistedLoad *first) {
  State *state = lifter->state;
  const Symbol *base = first->address->base->symbols[0];
  int64_t offset;
  bool is_field = poly_is_constant(first->address->poly, &offset);
  if (is_field && base->kind == SYMBOL_INPUT &&
      is_dereferenceable(lifter->module, base->value, offset, type_bytes(symbol->type))) {
    symbol->when = KEEP(lifter->arena, isl_set_universe(isl_set_get_space(state->context)));
    return true;
  }
  isl_set *when = isl_set_empty(isl_set_get_space(state->context));
  LLVMValueRef record = is_field ? struct_type_of(lifter, first->load) : NULL;
  EACH(load, lifter->hoisted) {
    /* Reading one field of a struct shows that all of it is there. */
    int64_t other;
    bool is_sibling = record && load.address->base->symbols[0] == base &&
                      poly_is_constant(load.address->poly, &other) && struct_type_of(lifter, load.load) == record;
    isl_set *certain = load.symbol == symbol || is_sibling ? where_certain(lifter, &load, symbol) : NULL;
    if (certain) when = isl_set_union(when, certain);
  }
  symbol->when = KEEP(lifter->arena, set_tidy(when));
  bool covers = true;
  EACH(load, lifter->hoisted) {
    BlockModel *block = load.symbol == symbol ? block_model_of(lifter, load.load) : NULL;
    if (block)
      covers &= set_is_subset(KEEP(lifter->arena, isl_set_params(COPY(block_domain(lifter, block)))), symbol->when);
  }
  return covers;
}

void settle_hoisted_loads(Lifter *lifter) {
  Table refuted = {0};
  EACH(load, lifter->hoisted) {
    int alignment = (int)LLVMGetAlignment(load.load);
    load.symbol->alignment = load.symbol->alignment ? MIN(load.symbol->alignment, alignment) : alignment;
    LLVMValueRef overwrite = find_overwrite(lifter, &load);
    bool is_base = false;
    EACH(reference, lifter->references) is_base |= reference->base->symbols[0] == load.symbol;
    /* A base that changes cannot be data, but it is fixed in the loops that do not hold the store. */
    if (overwrite && is_base && LLVMGetInstructionParent(overwrite) != LLVMGetInstructionParent(load.load))
      refuse(lifter, REFUSE_POINTER, overwrite);
    else if (overwrite || (!load.symbol->when && !settle_symbol(lifter, load.symbol, &load)))
      table_add(lifter->arena, &refuted, load.symbol);
  }
  EACH(load, lifter->hoisted)
    if (table_get(&refuted, load.symbol)) demote(lifter, load.load);
}
