/* Calls of the library that draw a random number, or print a result. They touch none of the program's arrays, and need
 * only keep their order. So each takes the result of the one before as a further operand:
 *
 *   for i: { s = row(i); y[i] = s > rand(); }     =>     for i: { s = row(i); last = rand'(last); y[i] = s > last; }
 *
 * To the passes that is a math call in a recurrence, which can take turns with the work on the rows. */
#include "prepare.h"
#include "sluice/bridge_calls.h"
#include "sluice/reuse.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_HOPS = 6 };

static bool is_pointer(LLVMValueRef value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind; }

/* Also a choice among such, which is `hops` deep at most. */
static bool is_constant_text(Scratch *scratch, LLVMValueRef pointer, int hops) {
  if (hops && (LLVMIsASelectInst(pointer) || LLVMIsAPHINode(pointer))) {
    for (int i = LLVMIsASelectInst(pointer) != NULL; i < LLVMGetNumOperands(pointer); i++)
      if (!is_constant_text(scratch, LLVMGetOperand(pointer, i), hops - 1)) return false;
    return true;
  }
  LLVMValueRef global = LLVMIsAGlobalVariable(pointer) ? scratch_original(scratch, pointer) : NULL;
  return global && LLVMIsAGlobalVariable(global) && LLVMIsGlobalConstant(global);
}

/* Whether the call reaches no memory but its stream and constants. */
static bool can_be_ordered(Scratch *scratch, LLVMValueRef call) {
  const OrderedFunction *function = ordered_function(call);
  int count = function ? (int)LLVMGetNumArgOperands(call) : 0;
  if (!function || count >= MAX_OPERANDS || (function->prints && has_own_streams(scratch))) return false;
  for (int i = 0; i < count; i++) {
    LLVMValueRef argument = LLVMGetOperand(call, i);
    if (!type_of(LLVMGetGlobalParent(function_of(call)), LLVMTypeOf(argument), &(Type){0}) ||
        (is_pointer(argument) && i != function->stream && !is_constant_text(scratch, argument, MAX_HOPS)))
      return false;
  }
  return true;
}

static bool follows_counter_of(Arena *arena, const Cfg *cfg, const Loop *loop, LLVMValueRef value, Table *seen) {
  const Block *block = cfg_block_of(cfg, value);
  if (!block || !loop_contains(loop, block) || is_real(value) || is_call(value) || !table_add(arena, seen, value))
    return false;
  if (is_header_phi(loop, value)) {
    LLVMValueRef next = incoming_value(value, loop->latch);
    return (opcode_of(next) == LLVMAdd || opcode_of(next) == LLVMGetElementPtr) && LLVMGetOperand(next, 0) == value;
  }
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (follows_counter_of(arena, cfg, loop, LLVMGetOperand(value, i), seen)) return true;
  return false;
}

/* Whether an inner loop computes with data that each iteration picks, or all do with variables alone. The steps of a
 * time loop all use the same arrays. */
static bool works_on_items(Arena *arena, const Cfg *cfg, const Loop *loop) {
  Table seen = {0};
  bool stores = false;
  EACH(block, cfg->order)
    EACH_INSTRUCTION(user, block->ref) {
      bool is_inner = block->loop != loop && loop_contains(loop, block);
      stores |= is_inner && (LLVMIsAStoreInst(user) || LLVMIsAMemIntrinsic(user));
      for (int i = 0; is_inner && !LLVMIsAStoreInst(user) && i < LLVMGetNumOperands(user); i++) {
        LLVMValueRef load = LLVMIsALoadInst(LLVMGetOperand(user, i));
        if (load && follows_counter_of(arena, cfg, loop, LLVMGetOperand(load, 0), &seen)) return true;
      }
    }
  return !stores;
}

/* Whether a real, or a loop inside that one, has computed the value. */
static bool is_result(const Cfg *cfg, const Loop *loop, LLVMValueRef value, int hops) {
  const Block *block = LLVMIsAInstruction(value) ? cfg_block_of(cfg, value) : NULL;
  if (!block || !hops) return false;
  if (is_real(value) || (block->loop != loop && loop_contains(loop, block))) return true;
  EACH(edge, block->in)
    if (LLVMIsAPHINode(value) && block->loop == loop && !block_is_header(block) && edge->from->loop != loop)
      return true;
  for (int i = 0; i < LLVMGetNumOperands(value); i++)
    if (is_result(cfg, loop, LLVMGetOperand(value, i), hops - 1)) return true;
  return false;
}

/* A line that shows progress must not run ahead of the work, or wait for it. One with a result has no choice. */
static bool prints_result(const Cfg *cfg, LLVMValueRef call, const Block *block) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++)
    if (is_result(cfg, block->loop, LLVMGetOperand(call, i), MAX_HOPS)) return true;
  EACH(edge, block->in) {
    LLVMValueRef branch = LLVMIsABranchInst(terminator_of(edge->from));
    if (branch && LLVMIsConditional(branch) && edge->from->loop == block->loop &&
        is_result(cfg, block->loop, LLVMGetCondition(branch), MAX_HOPS))
      return true;
  }
  return false;
}

/* All opaque calls in the loop, unless one of them cannot be ordered, or lies in an inner loop. */
static ValueList calls_to_order(Arena *arena, Scratch *scratch, const Cfg *cfg, const Loop *loop) {
  ValueList calls = {0};
  EACH(block, cfg->order)
    EACH_INSTRUCTION(call, block->ref) {
      if (!loop_contains(loop, block) || !is_call(call) || classify_call(call) != CALL_OPAQUE) continue;
      if (block->loop != loop || !can_be_ordered(scratch, call) ||
          (ordered_function(call)->prints && !prints_result(cfg, call, block)))
        return (ValueList){0};
      PUSH(arena, calls, call);
    }
  return calls;
}

/* A function that makes the call and gives its result in a `link`. It takes one more of those, which it ignores. */
static LLVMValueRef ordered_form(Arena *arena, LLVMValueRef call, LLVMTypeRef link) {
  LLVMModuleRef module = LLVMGetGlobalParent(function_of(call));
  unsigned count = LLVMGetNumArgOperands(call);
  LLVMTypeRef parameters[MAX_OPERANDS];
  Text name = {.arena = arena};
  text_add(&name, "%s%s", ordered_function(call)->prints ? PRINT_PREFIX : DRAW_PREFIX, callee_name(call));
  for (unsigned i = 0; i < count; i++) {
    Type type = {0};
    type_of(module, parameters[i] = LLVMTypeOf(LLVMGetOperand(call, i)), &type);
    text_add(&name, ".%c%d", "ifp"[type.kind], type.bits);
  }
  parameters[count] = link;
  LLVMValueRef function = LLVMGetNamedFunction(module, text_string(&name));
  if (function) return function;
  function = LLVMAddFunction(module, text_string(&name), LLVMFunctionType(link, parameters, count + 1, false));
  LLVMSetLinkage(function, LLVMInternalLinkage);
  add_function_attribute(function, "alwaysinline", 0);
  LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
  LLVMPositionBuilderAtEnd(builder, LLVMAppendBasicBlockInContext(LLVMGetModuleContext(module), function, ""));
  LLVMValueRef arguments[MAX_OPERANDS];
  LLVMGetParams(function, arguments);
  LLVMValueRef result =
      LLVMBuildCall2(builder, LLVMGetCalledFunctionType(call), LLVMGetCalledValue(call), arguments, count, "");
  /* Some targets want an int extended. */
  for (unsigned index = 0; index <= count; index++)
    for (int is_signed = 0; is_signed < 2; is_signed++) {
      unsigned kind = LLVMGetEnumAttributeKindForName(is_signed ? "signext" : "zeroext", strlen("signext"));
      LLVMAttributeRef extension = LLVMGetCallSiteEnumAttribute(call, index, kind);
      if (extension) LLVMAddCallSiteAttribute(result, index, extension);
    }
  LLVMBuildRet(builder, LLVMBuildZExtOrBitCast(builder, result, link, ""));
  LLVMDisposeBuilder(builder);
  return function;
}

static void order_call(Arena *arena, LLVMBuilderRef builder, LLVMValueRef call, LLVMValueRef last) {
  LLVMTypeRef link = LLVMGetAllocatedType(last);
  LLVMValueRef function = ordered_form(arena, call, link), arguments[MAX_OPERANDS];
  unsigned count = LLVMGetNumArgOperands(call);
  for (unsigned i = 0; i < count; i++) arguments[i] = LLVMGetOperand(call, i);
  LLVMPositionBuilderBefore(builder, call);
  LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(call));
  arguments[count] = LLVMBuildLoad2(builder, link, last, "");
  LLVMValueRef result = LLVMBuildCall2(builder, LLVMGlobalGetValueType(function), function, arguments, count + 1, "");
  LLVMBuildStore(builder, result, last);
  LLVMReplaceAllUsesWith(call, LLVMBuildTruncOrBitCast(builder, result, LLVMTypeOf(call), ""));
  LLVMInstructionEraseFromParent(call);
}

static bool may_be_ordered(LLVMValueRef instruction) { return ordered_function(instruction) != NULL; }

bool order_library_calls(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  LLVMValueRef function = scratch_function(scratch);
  if (!collect_instructions(arena, function, may_be_ordered).count) return false;
  const Cfg *cfg = cfg_build(arena, scratch);
  ValueList calls = {0};
  EACH(loop, cfg->loops) {
    ValueList own = loop->latch && has_inner_loop(loop) ? calls_to_order(arena, scratch, cfg, loop) : (ValueList){0};
    for (int i = 0; i < own.count && (i || works_on_items(arena, cfg, loop)); i++) PUSH(arena, calls, own.items[i]);
  }
  if (!calls.count) return false;
  LLVMTypeRef link = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(function)));
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  LLVMValueRef last = LLVMBuildAlloca(builder, link, "");
  LLVMBuildStore(builder, LLVMConstNull(link), last);
  EACH(call, calls) order_call(arena, builder, call, last);
  scratch_changed(scratch);
  return true;
}
