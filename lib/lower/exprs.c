/* Expressions as instructions. In a vector instance, a value that is the same in all lanes stays a scalar. */
#include "instance.h"

bool is_vector(Value value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind; }

Value widen(Instance *instance, Value value) { return build_splat(instance->emitter, value, instance->width); }

static Value emit_constant(Emitter *emitter, const Expr *constant) {
  LLVMTypeRef type = llvm_type(emitter, constant->type);
  Value bits =
      LLVMConstInt(LLVMIntTypeInContext(emitter->context, (unsigned)constant->type.bits), constant->bits, false);
  if (constant->type.kind == TYPE_POINTER) return constant->bits ? LLVMConstIntToPtr(bits, type) : LLVMConstNull(type);
  return LLVMConstBitCast(bits, type);
}

static Value emit_index(Instance *instance, isl_pw_aff *index) {
  Emitter *emitter = instance->emitter;
  if (!instance->width || !pw_aff_uses_dim(index, instance->vector_dim))
    return emit_function(emitter, index, instance->counters);
  Value lanes = LLVMGetPoison(LLVMVectorType(emitter->index, (unsigned)instance->width));
  Instance lane = *instance;
  isl_aff *aff = KEEP(emitter->arena, pw_aff_single(index));
  bool is_linear = aff_is_linear(aff);
  for (int i = 0; i < instance->width; i++) {
    Value offset = index_constant(emitter, i);
    lane.counters[instance->vector_dim] =
        LLVMBuildAdd(emitter->builder, instance->counters[instance->vector_dim], offset, "");
    Value own = is_linear ? index_constant(emitter, i * aff_coefficient(aff, instance->vector_dim))
                          : emit_function(emitter, index, lane.counters);
    lanes = LLVMBuildInsertElement(emitter->builder, lanes, own, offset, "");
  }
  return is_linear
             ? LLVMBuildAdd(emitter->builder, widen(instance, emit_aff(emitter, aff, instance->counters)), lanes, "")
             : lanes;
}

/* An operand that is evaluated only where `condition` holds. What it computes cannot be reused elsewhere. */
static Value emit_under(Instance *instance, Value condition, const Expr *expr) {
  Instance inner = *instance;
  inner.cache = (Table){0};
  inner.outer = instance;
  if (condition) inner.mask = build_and(instance->emitter, instance->mask, condition);
  return emit_expr(&inner, expr);
}

/* Whether the arms are short, and read an array in a way that is harmless where the other arm is taken. LLVM cannot
 * know that, and would need masks or branches. */
static bool has_harmless_reads(Instance *instance, const Expr *choice) {
  enum { SHORT = 8 };
  State *state = instance->emitter->state;
  bool reads = false;
  for (int i = 1; instance->tasklet && i < choice->count; i++) {
    if (expr_cost(state, choice->operands[i]) > SHORT) return false;
    ExprList nodes = expr_nodes(state, choice->operands[i]);
    EACH(node, nodes) {
      if (node->callee || runs_lane_by_lane(node) ||
          (node->memlet && !is_safe_read(state, instance->tasklet->domain, node->memlet)))
        return false;
      reads |= node->memlet && node->memlet->container->storage == STORAGE_MEMORY;
    }
  }
  return reads;
}

static Value emit_lazy(Instance *instance, const Expr *expr) {
  Emitter *emitter = instance->emitter;
  State *state = emitter->state;
  Value test = emit_expr(instance, expr->operands[0]);
  const Expr *yes = expr->op == OP_OR_ELSE ? expr_constant(state, BOOL_TYPE, 1) : expr->operands[1];
  const Expr *no = expr->op == OP_AND_THEN ? expr_constant(state, BOOL_TYPE, 0) : expr->operands[expr->count - 1];
  if (instance->width) {
    Value a = emit_under(instance, test, yes), b = emit_under(instance, LLVMBuildNot(emitter->builder, test, ""), no);
    if (!is_vector(test) && !is_vector(a) && !is_vector(b)) return LLVMBuildSelect(emitter->builder, test, a, b, "");
    return LLVMBuildSelect(emitter->builder, test, widen(instance, a), widen(instance, b), "");
  }
  if (has_harmless_reads(instance, expr)) {
    Value a = emit_expr(instance, yes), b = emit_expr(instance, no);
    return LLVMBuildSelect(emitter->builder, test, a, b, "");
  }
  LLVMBasicBlockRef blocks[] = {new_block(emitter, "sluice.yes"), new_block(emitter, "sluice.no")},
                    join = new_block(emitter, "sluice.join");
  LLVMBuildCondBr(emitter->builder, test, blocks[0], blocks[1]);
  Value values[2];
  for (int i = 0; i < 2; i++) {
    continue_in(emitter, blocks[i]);
    values[i] = emit_under(instance, NULL, i ? no : yes);
    blocks[i] = current_block(emitter);
    LLVMBuildBr(emitter->builder, join);
  }
  continue_in(emitter, join);
  return build_phi(emitter, values[0], blocks[0], values[1], blocks[1]);
}

static LLVMIntPredicate integer_predicate(uint64_t outcomes) {
  if (!(outcomes & COMPARE_LESS) == !(outcomes & COMPARE_GREATER))
    return outcomes & COMPARE_EQUAL ? LLVMIntEQ : LLVMIntNE;
  return (outcomes & COMPARE_UNSIGNED ? LLVMIntUGT : LLVMIntSGT) + (outcomes & COMPARE_LESS ? 2 : 0) +
         (outcomes & COMPARE_EQUAL);
}

static Value emit_call(Emitter *emitter, const Expr *expr, LLVMTypeRef type, Value *operands) {
  Value model = expr->callee->call, callee = LLVMGetCalledValue(model);
  bool is_vector_math = expr->callee->vector_function && expr->callee->is_widenable;
  if (is_vector_math && LLVMGetTypeKind(type) == LLVMVectorTypeKind)
    return emit_vector_math(emitter, expr, type, operands);
  if (LLVMGetTypeKind(type) == LLVMVectorTypeKind)
    callee = LLVMGetIntrinsicDeclaration(emitter->module, LLVMGetIntrinsicID(callee), &type, 1);
  SavedErrno saved = expr->callee->is_muted ? save_errno(emitter) : (SavedErrno){0};
  Value call =
      LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(callee), callee, operands, (unsigned)expr->count, "");
  restore_errno(emitter, saved);
  LLVMSetInstructionCallConv(call, LLVMGetInstructionCallConv(model));
  /* Attributes that the ABI needs stay. Those that promise something about one call's values must go. */
  static const char *const kept[] = {"signext", "zeroext", "noext", "inreg"};
  for (int index = 0; index <= expr->count; index++)
    for (int k = 0; k < LENGTH(kept); k++)
      if (LLVMGetCallSiteEnumAttribute(model, (unsigned)index,
                                       LLVMGetEnumAttributeKindForName(kept[k], strlen(kept[k]))))
        add_attribute(emitter, call, (unsigned)index, kept[k], 0);
  unsigned count = LLVMGetCallSiteAttributeCount(model, LLVMAttributeFunctionIndex);
  LLVMAttributeRef *attributes = NEW_ARRAY(emitter->arena, LLVMAttributeRef, count + 1);
  LLVMGetCallSiteAttributes(model, LLVMAttributeFunctionIndex, attributes);
  for (unsigned i = 0; i < count; i++) LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex, attributes[i]);
  if (is_vector_math) offer_vector_variants(emitter, expr, call);
  return call;
}

/* The guard also computes quotients that the original would not. */
static Value harmless_divisor(Emitter *emitter, Operator op, Value numerator, Value divisor) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMTypeRef type = LLVMTypeOf(divisor);
  if (LLVMIsAConstantInt(divisor) && LLVMConstIntGetSExtValue(divisor) > 0) return divisor;
  divisor = LLVMBuildFreeze(builder, divisor, "");
  Value traps = LLVMBuildIsNull(builder, divisor, "");
  if (op == OP_SDIV || op == OP_SREM) {
    Value least = LLVMConstInt(type, (uint64_t)1 << (LLVMGetIntTypeWidth(type) - 1), false);
    traps = LLVMBuildOr(builder, traps,
                        LLVMBuildAnd(builder, build_compare(emitter, LLVMIntEQ, divisor, LLVMConstAllOnes(type)),
                                     build_compare(emitter, LLVMIntEQ, numerator, least), ""),
                        "");
  }
  return LLVMBuildSelect(builder, traps, LLVMConstInt(type, 1, false), divisor, "");
}

static Value build_operation(Emitter *emitter, const Expr *expr, LLVMTypeRef type, Value *operands) {
  static const LLVMOpcode opcodes[] = {
      [OP_ADD] = LLVMAdd,           [OP_SUB] = LLVMSub,         [OP_MUL] = LLVMMul,       [OP_SDIV] = LLVMSDiv,
      [OP_UDIV] = LLVMUDiv,         [OP_SREM] = LLVMSRem,       [OP_UREM] = LLVMURem,     [OP_SHL] = LLVMShl,
      [OP_LSHR] = LLVMLShr,         [OP_ASHR] = LLVMAShr,       [OP_AND] = LLVMAnd,       [OP_OR] = LLVMOr,
      [OP_XOR] = LLVMXor,           [OP_FADD] = LLVMFAdd,       [OP_FSUB] = LLVMFSub,     [OP_FMUL] = LLVMFMul,
      [OP_FDIV] = LLVMFDiv,         [OP_FREM] = LLVMFRem,       [OP_TRUNC] = LLVMTrunc,   [OP_ZEXT] = LLVMZExt,
      [OP_SEXT] = LLVMSExt,         [OP_FPTOUI] = LLVMFPToUI,   [OP_FPTOSI] = LLVMFPToSI, [OP_UITOFP] = LLVMUIToFP,
      [OP_SITOFP] = LLVMSIToFP,     [OP_FPTRUNC] = LLVMFPTrunc, [OP_FPEXT] = LLVMFPExt,   [OP_PTRTOINT] = LLVMPtrToInt,
      [OP_INTTOPTR] = LLVMIntToPtr, [OP_BITCAST] = LLVMBitCast,
  };
  static const char *const intrinsics[] = {[OP_SMIN] = "llvm.smin",       [OP_SMAX] = "llvm.smax",
                                           [OP_UMIN] = "llvm.umin",       [OP_UMAX] = "llvm.umax",
                                           [OP_FMULADD] = "llvm.fmuladd", [OP_SQRT] = "llvm.sqrt"};
  LLVMBuilderRef builder = emitter->builder;
  Operator op = expr->op;
  if (op >= OP_SDIV && op <= OP_UREM && emitter->in_guard) {
    operands[0] = LLVMBuildFreeze(builder, operands[0], "");
    operands[1] = harmless_divisor(emitter, op, operands[0], operands[1]);
  }
  if (op <= OP_FREM) return LLVMBuildBinOp(builder, opcodes[op], operands[0], operands[1], "");
  if (op >= OP_TRUNC && op <= OP_BITCAST) return LLVMBuildCast(builder, opcodes[op], operands[0], type, "");
  switch (op) {
  case OP_PTRADD: return build_offset(emitter, operands[0], operands[1]);
  case OP_ICMP: return build_compare(emitter, integer_predicate(expr->bits), operands[0], operands[1]);
  case OP_FCMP: return LLVMBuildFCmp(builder, (LLVMRealPredicate)expr->bits, operands[0], operands[1], "");
  case OP_FNEG: return LLVMBuildFNeg(builder, operands[0], "");
  case OP_FREEZE: return LLVMBuildFreeze(builder, operands[0], "");
  case OP_SELECT: return LLVMBuildSelect(builder, operands[0], operands[1], operands[2], "");
  case OP_CALL: return emit_call(emitter, expr, type, operands);
  default: return call_intrinsic(emitter, intrinsics[op], &type, 1, operands, expr->count);
  }
}

static bool is_library_math(const Expr *expr) { return expr->callee && expr->callee->vector_function; }

/* A library reports the arguments of all lanes through errno, so those that are switched off get a harmless one. */
static void quiet_idle_lanes(Instance *instance, const Expr *call, Value *operands) {
  Emitter *emitter = instance->emitter;
  Value mask = build_and(emitter, tile_mask(instance, NULL, true), instance->mask);
  double harmless = strstr(call->callee->vector_function, "acosh") ? 2 : 0.5;
  for (int i = 0; mask && i < call->count; i++) {
    Value filler = LLVMConstReal(llvm_type(emitter, call->type), harmless);
    operands[i] = is_vector(operands[i])
                      ? LLVMBuildSelect(emitter->builder, mask, operands[i], widen(instance, filler), "")
                      : LLVMBuildSelect(emitter->builder, build_any(emitter, mask), operands[i], filler, "");
  }
}

/* Where the value is remembered. One that depends on which lanes are switched off is of no use to other rows. */
static Table *cache_of(Instance *instance, const Expr *expr) {
  State *state = instance->emitter->state;
  if (!instance->tile || instance->outer) return &instance->cache;
  ExprList nodes = *state->options->vector_math ? expr_nodes(state, expr) : (ExprList){0};
  EACH(node, nodes)
    if (is_library_math(node)) return tile_mask(instance, NULL, true) ? &instance->cache : tile_cache(instance, expr);
  return tile_cache(instance, expr);
}

static Value emit_operation(Instance *instance, const Expr *expr) {
  Emitter *emitter = instance->emitter;
  if (expr->op == OP_AND_THEN || expr->op == OP_OR_ELSE || expr->op == OP_CHOOSE) return emit_lazy(instance, expr);
  Value operands[MAX_OPERANDS] = {0};
  bool has_vector = false;
  for (int i = 0; i < expr->count; i++) {
    operands[i] = emit_expr(instance, expr->operands[i]);
    has_vector |= is_vector(operands[i]);
  }
  LLVMTypeRef type = llvm_type(emitter, expr->type);
  for (int i = 0; has_vector && i < expr->count; i++)
    if (expr->op != OP_CALL || type_equal(expr->operands[i]->type, expr->type))
      operands[i] = widen(instance, operands[i]);
  if (instance->width && is_library_math(expr)) quiet_idle_lanes(instance, expr, operands);
  set_location(emitter, expr->location);
  Value result =
      build_operation(emitter, expr, has_vector ? LLVMVectorType(type, (unsigned)instance->width) : type, operands);
  if (expr->fast_math && LLVMIsAInstruction(result) && LLVMCanValueUseFastMathFlags(result))
    LLVMSetFastMathFlags(result, expr->fast_math);
  return result;
}

Value emit_expr(Instance *instance, const Expr *expr) {
  Emitter *emitter = instance->emitter;
  if (expr->kind == EXPR_CONSTANT) return emit_constant(emitter, expr);
  Table *cache = cache_of(instance, expr);
  Value value = table_get(cache, expr);
  for (Instance *outer = instance->outer; outer && !value; outer = outer->outer)
    value = table_get(cache_of(outer, expr), expr);
  if (value) return value;
  switch (expr->kind) {
  case EXPR_SYMBOL:
    value = emit_symbol(emitter, expr->symbol);
    if (emitter->in_guard && !LLVMIsAConstant(value)) value = LLVMBuildFreeze(emitter->builder, value, "");
    break;
  case EXPR_INDEX: value = emit_index(instance, expr->index); break;
  case EXPR_READ:
    value =
        expr->memlet->container == emitter->sieve ? bool_constant(emitter, true) : emit_load(instance, expr->memlet);
    break;
  default: value = emit_operation(instance, expr);
  }
  table_put(emitter->arena, cache, expr, value);
  return value;
}
