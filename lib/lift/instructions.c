/* What single instructions and calls mean to the graph. */
#include "cfg.h"

#include <llvm-c/DebugInfo.h>

bool is_call(LLVMValueRef value) { return LLVMIsACallInst(value) || LLVMIsAInvokeInst(value); }

LLVMValueRef function_of(LLVMValueRef value) {
  return LLVMIsAArgument(value) ? LLVMGetParamParent(value) : LLVMGetBasicBlockParent(LLVMGetInstructionParent(value));
}

unsigned operand_index(LLVMUseRef use) {
  unsigned index = 0;
  while (LLVMGetOperandUse(LLVMGetUser(use), index) != use) index++;
  return index;
}

bool has_one_use(LLVMValueRef value) { return !LLVMGetNextUse(LLVMGetFirstUse(value)); }

LLVMValueRef without_casts(LLVMValueRef value) {
  while (LLVMIsACastInst(value)) value = LLVMGetOperand(value, 0);
  return value;
}

bool is_division(LLVMValueRef value) {
  LLVMOpcode opcode = opcode_of(value);
  return opcode == LLVMSDiv || opcode == LLVMUDiv || opcode == LLVMSRem || opcode == LLVMURem;
}

const char *callee_name(LLVMValueRef call) {
  LLVMValueRef callee = is_call(call) ? LLVMGetCalledValue(call) : NULL;
  if (!callee || !LLVMIsAFunction(callee) || LLVMGlobalGetValueType(callee) != LLVMGetCalledFunctionType(call))
    return "";
  size_t length;
  const char *name = LLVMGetValueName2(callee, &length);
  return length ? name : "";
}

bool has_function_attribute(LLVMValueRef function, const char *name) {
  unsigned kind = LLVMGetEnumAttributeKindForName(name, strlen(name));
  if (kind) return LLVMGetEnumAttributeAtIndex(function, LLVMAttributeFunctionIndex, kind) != NULL;
  return LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, name, (unsigned)strlen(name)) != NULL;
}

void add_function_attribute(LLVMValueRef function, const char *name, uint64_t value) {
  LLVMAddAttributeAtIndex(function, LLVMAttributeFunctionIndex,
                          LLVMCreateEnumAttribute(LLVMGetTypeContext(LLVMTypeOf(function)),
                                                  LLVMGetEnumAttributeKindForName(name, strlen(name)), value));
}

void make_marker(LLVMValueRef function) {
  enum { ONLY_INACCESSIBLE_MEMORY = 3 << 2 };
  add_function_attribute(function, "memory", ONLY_INACCESSIBLE_MEMORY);
  add_function_attribute(function, "nounwind", 0);
  add_function_attribute(function, "willreturn", 0);
}

Location location_of(Arena *arena, LLVMMetadataRef location) {
  if (!location) return (Location){0};
  /* Code that was inlined from another file, such as a library's header, stands where the user called it. */
  LLVMMetadataRef outermost = location;
  while (LLVMDILocationGetInlinedAt(outermost)) outermost = LLVMDILocationGetInlinedAt(outermost);
  while (location != outermost &&
         LLVMDIScopeGetFile(LLVMDILocationGetScope(location)) != LLVMDIScopeGetFile(LLVMDILocationGetScope(outermost)))
    location = LLVMDILocationGetInlinedAt(location);
  LLVMMetadataRef file = LLVMDIScopeGetFile(LLVMDILocationGetScope(location));
  unsigned length = 0;
  const char *name = file ? LLVMDIFileGetFilename(file, &length) : "";
  return (Location){arena_format(arena, "%.*s", (int)length, name), (int)LLVMDILocationGetLine(location),
                    (int)LLVMDILocationGetColumn(location), location};
}

static bool starts_with(const char *text, const char *prefix) { return !strncmp(text, prefix, strlen(prefix)); }

CallKind classify_call(LLVMValueRef call) {
  enum { MAX_PURE_OPERANDS = 4 };
  const char *name = callee_name(call);
  if (!*name) return CALL_OPAQUE;
  if (starts_with(name, "llvm.lifetime.")) return CALL_LIFETIME;
  if (starts_with(name, "llvm.stacksave") || starts_with(name, "llvm.stackrestore")) return CALL_STACK;
  if (!strcmp(name, "llvm.assume") || starts_with(name, "llvm.experimental.noalias.scope") ||
      starts_with(name, "llvm.prefetch") || starts_with(name, FORK_MARKER))
    return CALL_IGNORED;
  CallKind bulk = starts_with(name, "llvm.memset.p")    ? CALL_MEMSET
                  : starts_with(name, "llvm.memcpy.p")  ? CALL_MEMCPY
                  : starts_with(name, "llvm.memmove.p") ? CALL_MEMMOVE
                                                        : CALL_OPAQUE;
  if (bulk != CALL_OPAQUE) return LLVMIsNull(LLVMGetOperand(call, 3)) ? bulk : CALL_OPAQUE;
  if (starts_with(name, DRAW_PREFIX) || starts_with(name, PRINT_PREFIX)) return CALL_PURE;
  CallFacts facts = call_facts(call);
  /* These answer differently wherever they stand. */
  bool is_contextual = starts_with(name, "llvm.is.constant") || starts_with(name, "llvm.objectsize") ||
                       (starts_with(name, "llvm.") && strstr(name, "address")) || is_errno_address(call);
  if (facts.is_pure && LLVMIsACallInst(call) && !is_contextual && LLVMGetNumArgOperands(call) <= MAX_PURE_OPERANDS &&
      LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind)
    return CALL_PURE;
  const LibraryFunction *known = library_function(call);
  if (!known) return CALL_OPAQUE;
  /* What a math function stores in errno is known for the libraries of Linux. */
  const char *triple = LLVMGetTarget(LLVMGetGlobalParent(LLVMGetCalledValue(call)));
  bool knows_errors = LLVMIsACallInst(call) && strstr(triple, "linux") && !strstr(triple, "android");
  return known->kind != CALL_PURE || knows_errors ? known->kind : CALL_OPAQUE;
}

Callee describe_callee(LLVMValueRef call) {
  CallFacts facts = call_facts(call);
  const char *name = callee_name(call);
  const LibraryFunction *math = library_function(call);
  Callee callee = {name, call, .is_widenable = facts.is_widenable, .cost = 30};
  if (!facts.is_pure) callee.errno_effect = math ? math->errno_effect : ERRNO_ANY;
  /* A generator sets no error, but as if it did, no pass repeats or drops its calls. */
  if (starts_with(name, DRAW_PREFIX)) callee.errno_effect = ERRNO_RANGE;
  callee.is_square_root = math && starts_with(math->name, "sqrt");
  /* A function that touches no memory may still answer for its thread, as pthread_self does. */
  callee.is_portable = facts.is_arithmetic || math || is_library_call(call, NULL);
  if (starts_with(name, RARE_PREFIX)) {
    callee.is_portable = true;
    callee.cost = 0;
  }
  if (!facts.is_widenable) return callee;
  /* LLVM has vector forms of the transcendental intrinsics, but they are one library call a lane. */
  char stem[16] = {0};
  strncpy(stem, name + strlen("llvm."), sizeof stem - 1);
  stem[strcspn(stem, ".")] = 0;
  callee.is_widenable = !is_math_name(stem);
  if (callee.is_widenable) callee.cost = 1;
  return callee;
}

bool is_beyond_scripts(LLVMValueRef instruction) {
  const LibraryFunction *function = is_call(instruction) ? library_function(instruction) : NULL;
  return function && function->is_beyond_scripts;
}

bool is_allocation_call(LLVMValueRef value) {
  CallKind kind = is_call(value) ? classify_call(value) : CALL_OPAQUE;
  return kind == CALL_MALLOC || kind == CALL_CALLOC || kind == CALL_ALIGNED_ALLOC || kind == CALL_NEW;
}

/* Whether arithmetic, clamps and conversions lead from a real or a narrow integer in memory to the value. */
static bool comes_from_sample(LLVMValueRef value, int *steps) {
  LLVMTypeRef type = LLVMTypeOf(value);
  if (!LLVMIsAInstruction(value) || LLVMGetTypeKind(type) == LLVMPointerTypeKind || --*steps < 0) return false;
  if (is_real(value)) return true;
  if (LLVMIsALoadInst(value)) return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) <= 32;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (comes_from_sample(LLVMGetOperand(value, i), steps)) return true;
  return false;
}

bool is_tally(LLVMValueRef store) {
  enum { MAX_STEPS = 12 };
  LLVMValueRef sum = LLVMIsAStoreInst(store) ? LLVMGetOperand(store, 0) : NULL;
  LLVMValueRef place = sum && opcode_of(sum) == LLVMAdd ? LLVMGetOperand(store, 1) : NULL;
  /* The call may be an operator[] that is yet to be inlined. */
  int last = !place                            ? -1
             : LLVMIsAGetElementPtrInst(place) ? LLVMGetNumOperands(place) - 1
             : is_call(place)                  ? (int)LLVMGetNumArgOperands(place) - 1
                                               : -1;
  if (last < 1) return false;
  bool is_update = false;
  for (int i = 0; i < 2; i++)
    is_update |= LLVMIsALoadInst(LLVMGetOperand(sum, i)) && LLVMGetOperand(LLVMGetOperand(sum, i), 0) == place;
  return is_update && comes_from_sample(LLVMGetOperand(place, (unsigned)last), &(int){MAX_STEPS});
}

bool is_real(LLVMValueRef value) {
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(value));
  return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

bool is_static_alloca(LLVMValueRef value) {
  if (!LLVMIsAAllocaInst(value) || !LLVMIsAConstantInt(LLVMGetOperand(value, 0))) return false;
  LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
  return block == LLVMGetEntryBasicBlock(LLVMGetBasicBlockParent(block));
}

bool type_of(LLVMModuleRef module, LLVMTypeRef ref, Type *type) {
  switch (LLVMGetTypeKind(ref)) {
  case LLVMIntegerTypeKind: *type = (Type){TYPE_INTEGER, (int)LLVMGetIntTypeWidth(ref)}; return type->bits <= 64;
  case LLVMFloatTypeKind: *type = (Type){TYPE_FLOAT, 32}; return true;
  case LLVMDoubleTypeKind: *type = (Type){TYPE_FLOAT, 64}; return true;
  case LLVMPointerTypeKind:
    *type = (Type){TYPE_POINTER, 8 * (int)LLVMPointerSize(LLVMGetModuleDataLayout(module))};
    return LLVMGetPointerAddressSpace(ref) == 0 && type->bits <= 64;
  default: return false;
  }
}

LLVMOpcode opcode_of(LLVMValueRef value) {
  return LLVMIsAConstantExpr(value) ? LLVMGetConstOpcode(value) : LLVMGetInstructionOpcode(value);
}

Operator operator_of(LLVMValueRef instruction) {
  static const Operator by_opcode[] = {
      [LLVMAdd] = OP_ADD,           [LLVMSub] = OP_SUB,           [LLVMMul] = OP_MUL,
      [LLVMSDiv] = OP_SDIV,         [LLVMUDiv] = OP_UDIV,         [LLVMSRem] = OP_SREM,
      [LLVMURem] = OP_UREM,         [LLVMShl] = OP_SHL,           [LLVMLShr] = OP_LSHR,
      [LLVMAShr] = OP_ASHR,         [LLVMAnd] = OP_AND,           [LLVMOr] = OP_OR,
      [LLVMXor] = OP_XOR,           [LLVMFAdd] = OP_FADD,         [LLVMFSub] = OP_FSUB,
      [LLVMFMul] = OP_FMUL,         [LLVMFDiv] = OP_FDIV,         [LLVMFRem] = OP_FREM,
      [LLVMICmp] = OP_ICMP,         [LLVMFCmp] = OP_FCMP,         [LLVMFNeg] = OP_FNEG,
      [LLVMTrunc] = OP_TRUNC,       [LLVMZExt] = OP_ZEXT,         [LLVMSExt] = OP_SEXT,
      [LLVMFPToUI] = OP_FPTOUI,     [LLVMFPToSI] = OP_FPTOSI,     [LLVMUIToFP] = OP_UITOFP,
      [LLVMSIToFP] = OP_SITOFP,     [LLVMFPTrunc] = OP_FPTRUNC,   [LLVMFPExt] = OP_FPEXT,
      [LLVMPtrToInt] = OP_PTRTOINT, [LLVMIntToPtr] = OP_INTTOPTR, [LLVMBitCast] = OP_BITCAST,
      [LLVMFreeze] = OP_FREEZE,     [LLVMSelect] = OP_SELECT,     [LLVMGetElementPtr] = OP_PTRADD,
  };
  static const struct {
    const char *prefix;
    Operator op;
  } intrinsics[] = {{"llvm.smin.", OP_SMIN}, {"llvm.smax.", OP_SMAX},       {"llvm.umin.", OP_UMIN},
                    {"llvm.umax.", OP_UMAX}, {"llvm.fmuladd.", OP_FMULADD}, {"llvm.sqrt.", OP_SQRT}};
  int opcode = (int)LLVMGetInstructionOpcode(instruction);
  if (opcode != LLVMCall) return opcode < LENGTH(by_opcode) ? by_opcode[opcode] : OP_NONE;
  for (int i = 0; i < LENGTH(intrinsics); i++)
    if (starts_with(callee_name(instruction), intrinsics[i].prefix)) return intrinsics[i].op;
  return classify_call(instruction) == CALL_PURE ? OP_CALL : OP_NONE;
}

unsigned comparison_of(LLVMValueRef instruction) {
  /* LLVM numbers its floating-point predicates by the same outcomes. */
  if (LLVMIsAFCmpInst(instruction)) return LLVMGetFCmpPredicate(instruction);
  if (!LLVMIsAICmpInst(instruction)) return 0;
  LLVMIntPredicate predicate = LLVMGetICmpPredicate(instruction);
  if (predicate == LLVMIntEQ) return COMPARE_EQUAL;
  if (predicate == LLVMIntNE) return COMPARE_LESS | COMPARE_GREATER;
  unsigned index = predicate - LLVMIntUGT; /* ugt, uge, ult, ule, sgt, sge, slt, sle */
  return (index & 2 ? COMPARE_LESS : COMPARE_GREATER) | (index & 1 ? COMPARE_EQUAL : 0) |
         (index < 4 ? COMPARE_UNSIGNED : 0);
}

static RefusalKind access_refusal(LLVMModuleRef module, LLVMValueRef access) {
  bool is_store = LLVMIsAStoreInst(access) != NULL;
  if (LLVMGetVolatile(access) || LLVMGetOrdering(access) != LLVMAtomicOrderingNotAtomic) return REFUSE_ORDERED;
  if (is_errno_address(underlying_object(LLVMGetOperand(access, is_store)))) return REFUSE_CALL;
  Type type = {0};
  type_of(module, LLVMTypeOf(is_store ? LLVMGetOperand(access, 0) : access), &type);
  return type.bits == 8 * type_bytes(type) ? REFUSE_NOTHING : REFUSE_TYPE;
}

RefusalKind instruction_refusal(LLVMModuleRef module, LLVMValueRef instruction) {
  int operands = LLVMGetNumOperands(instruction);
  if (is_call(instruction)) {
    CallKind kind = classify_call(instruction);
    bool is_volatile_copy =
        kind == CALL_OPAQUE && LLVMIsAMemIntrinsic(instruction) && !LLVMIsNull(LLVMGetOperand(instruction, 3));
    if (is_volatile_copy) return REFUSE_ORDERED;
    if (kind == CALL_OPAQUE) return starts_with(callee_name(instruction), "llvm.") ? REFUSE_INSTRUCTION : REFUSE_CALL;
    if (kind == CALL_IGNORED || kind == CALL_LIFETIME) return REFUSE_NOTHING;
    operands = (int)LLVMGetNumArgOperands(instruction);
  }
  Type type = {0};
  LLVMTypeRef result = LLVMTypeOf(instruction);
  if (LLVMGetTypeKind(result) != LLVMVoidTypeKind && !type_of(module, result, &type)) return REFUSE_TYPE;
  for (int i = 0; i < operands; i++) {
    LLVMValueRef operand = LLVMGetOperand(instruction, i);
    if (!LLVMValueIsBasicBlock(operand) && !type_of(module, LLVMTypeOf(operand), &type)) return REFUSE_TYPE;
  }
  LLVMValueRef indices[MAX_RANK];
  int64_t scales[MAX_RANK], constant;
  switch (LLVMGetInstructionOpcode(instruction)) {
  case LLVMLoad:
  case LLVMStore: return access_refusal(module, instruction);
  case LLVMAtomicRMW:
  case LLVMAtomicCmpXchg:
  case LLVMFence: return REFUSE_ORDERED;
  case LLVMAlloca: return is_static_alloca(instruction) ? REFUSE_INSTRUCTION : REFUSE_NOTHING;
  case LLVMGetElementPtr:
    return decompose_gep(module, instruction, &constant, indices, scales, MAX_RANK) < 0 ? REFUSE_INSTRUCTION
                                                                                        : REFUSE_NOTHING;
  case LLVMPHI:
  case LLVMBr:
  case LLVMSwitch:
  case LLVMCall:
  case LLVMInvoke: return REFUSE_NOTHING;
  default: return operator_of(instruction) ? REFUSE_NOTHING : REFUSE_INSTRUCTION;
  }
}

LLVMValueRef incoming_value(LLVMValueRef phi, const Block *from) {
  unsigned i = 0;
  while (LLVMGetIncomingBlock(phi, i) != from->ref) i++;
  return LLVMGetIncomingValue(phi, i);
}

LLVMValueRef through_exits(LLVMValueRef value) {
  while (LLVMIsAPHINode(value) && LLVMCountIncoming(value) == 1) value = LLVMGetIncomingValue(value, 0);
  return value;
}

Spot spot_of(LLVMModuleRef module, LLVMValueRef access) {
  Spot spot = {through_exits(LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL)), 0};
  LLVMValueRef index;
  for (int64_t constant, scale; opcode_of(spot.root) == LLVMGetElementPtr &&
                                !decompose_gep(module, spot.root, &constant, &index, &scale, 1) &&
                                constant > INT32_MIN && constant < INT32_MAX;) {
    spot.offset += constant;
    spot.root = through_exits(LLVMGetOperand(spot.root, 0));
  }
  return spot;
}
