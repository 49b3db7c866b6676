/* Numerical code often calls an integrand or an activation through a pointer. The few functions of the file that it is
 * likely to hold become direct calls, behind comparisons. The guard then turns any other callee away. */
#include "prepare.h"

enum { MAX_GUESSES = 12 };

static bool is_indirect_call(LLVMValueRef value) {
  return is_call(value) && !LLVMIsAConstant(LLVMGetCalledValue(value)) && !LLVMIsAInlineAsm(LLVMGetCalledValue(value));
}

static bool returns_real(LLVMTypeRef function_type) {
  LLVMTypeKind kind = LLVMGetTypeKind(LLVMGetReturnType(function_type));
  return kind == LLVMFloatTypeKind || kind == LLVMDoubleTypeKind;
}

static bool is_address_taken(LLVMValueRef function) {
  EACH_USE(use, function)
    if (!is_call(LLVMGetUser(use)) || LLVMGetCalledValue(LLVMGetUser(use)) != function) return true;
  return false;
}

static ValueList callbacks_of(Survey *survey, LLVMModuleRef module) {
  if (survey->knows_callbacks) return survey->callbacks;
  survey->knows_callbacks = true;
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function; function = LLVMGetNextFunction(function))
    if (returns_real(LLVMGlobalGetValueType(function)) && is_address_taken(function) &&
        !collect_instructions(survey->arena, function, is_indirect_call).count)
      PUSH(survey->arena, survey->callbacks, function);
  return survey->callbacks;
}

ValueList likely_callees(Survey *survey, LLVMValueRef caller, LLVMValueRef call) {
  ValueList callees = {0};
  if (!is_indirect_call(call) || !returns_real(LLVMGetCalledFunctionType(call)) ||
      (LLVMIsACallInst(call) && LLVMGetTailCallKind(call) == LLVMTailCallKindMustTail) ||
      LLVMGetNumOperandBundles(call))
    return callees;
  ValueList callbacks = callbacks_of(survey, LLVMGetGlobalParent(caller));
  EACH(callback, callbacks) {
    if (LLVMGlobalGetValueType(callback) != LLVMGetCalledFunctionType(call) ||
        LLVMGetFunctionCallConv(callback) != LLVMGetInstructionCallConv(call))
      continue;
    if (LLVMIsDeclaration(callback) && is_math_name(LLVMGetValueName2(callback, &(size_t){0})))
      PUSH(survey->arena, callees, callback);
    if (!survey_inlinable(survey, caller, callback)) continue;
    const Summary *summary = survey_summary(survey, callback);
    if (!summary->is_opaque && !summary->has_loop && summary->size <= SMALL_HELPER)
      PUSH(survey->arena, callees, callback);
  }
  return callees.count <= MAX_GUESSES ? callees : (ValueList){0};
}

bool is_unforeseen_call(LLVMValueRef value) {
  return is_call(value) &&
         LLVMGetCallSiteStringAttribute(value, LLVMAttributeFunctionIndex, UNFORESEEN, strlen(UNFORESEEN));
}

/* An element of a table differs from one iteration to the next. */
static bool may_be_fixed(LLVMValueRef pointer) {
  if (LLVMIsAArgument(pointer)) return true;
  if (!LLVMIsALoadInst(pointer)) return false;
  LLVMValueRef address = LLVMGetOperand(pointer, 0);
  for (int i = 1; LLVMIsAGetElementPtrInst(address) && i < LLVMGetNumOperands(address); i++)
    if (!LLVMIsAConstant(LLVMGetOperand(address, i))) return false;
  return true;
}

bool guess_callbacks(Survey *survey, Scratch *scratch) {
  ValueList calls = collect_instructions(survey->arena, scratch_function(scratch), is_indirect_call), wanted = {0};
  EACH(call, calls)
    if (!is_unforeseen_call(call) && may_be_fixed(LLVMGetCalledValue(call)) &&
        scratch_loop_header(scratch, LLVMGetInstructionParent(call)))
      PUSH(survey->arena, wanted, call);
  bool any = false;
  EACH(call, wanted) {
    ValueList callees = likely_callees(survey, scratch_source(scratch), call);
    EACH(callee, callees) scratch_guess_callee(scratch, call, callee);
    if (!callees.count) continue;
    LLVMAddCallSiteAttribute(
        call, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(LLVMGetTypeContext(LLVMTypeOf(call)), UNFORESEEN, strlen(UNFORESEEN), "", 0));
    any = true;
  }
  return any;
}
