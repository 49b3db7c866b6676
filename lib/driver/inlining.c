/* Keeps a small function inlined where its rewrite has made it too large for LLVM's inliner.
 *
 * That matters if the call passes a local object, such as a matrix with its sizes. Once both are in one function, LLVM
 * may find the sizes to be constants, drop the guard with one of its two sides, and unroll the other. */
#include "driver.h"
#include "sluice/fortran.h"

bool is_small_enough_to_inline(LLVMValueRef function) {
  /* LLVM's threshold for a call in a loop, in instructions. */
  enum { THRESHOLD = 105, CALL = 5 };
  int cost = 0;
  EACH_BLOCK(block, function)
    EACH_INSTRUCTION(instruction, block) {
      bool is_free = LLVMIsAPHINode(instruction) || LLVMIsACastInst(instruction) ||
                     LLVMIsAGetElementPtrInst(instruction) ||
                     (LLVMIsABranchInst(instruction) && !LLVMIsConditional(instruction));
      cost += is_call(instruction) && !LLVMIsAIntrinsicInst(instruction) ? CALL : !is_free;
    }
  return cost <= THRESHOLD;
}

static bool passes_local_object(LLVMValueRef call) {
  for (unsigned i = 0; i < LLVMGetNumArgOperands(call); i++) {
    if (LLVMGetTypeKind(LLVMTypeOf(LLVMGetOperand(call, i))) != LLVMPointerTypeKind) continue;
    LLVMValueRef object = LLVMIsAAllocaInst(underlying_object(LLVMGetOperand(call, i)));
    if (object && LLVMGetTypeKind(LLVMGetAllocatedType(object)) == LLVMStructTypeKind) return true;
  }
  return false;
}

void keep_inlined(Run *run, LLVMValueRef function) {
  enum { MAX_CALLS = 6 };
  if (has_function_attribute(function, "noinline") || is_fortran(function)) return;
  ValueList calls = {0};
  EACH_USE(use, function) {
    LLVMValueRef call = LLVMGetUser(use);
    if (is_call(call) && LLVMGetCalledValue(call) == function && function_of(call) != function &&
        passes_local_object(call) && !has_function_attribute(function_of(call), "optnone") &&
        !has_function_attribute(function_of(call), "optsize") &&
        !survey_is_recursive(&run->survey, function_of(call)) && can_inline(function_of(call), function))
      PUSH(run->arena, calls, call);
  }
  unsigned no_inline = LLVMGetEnumAttributeKindForName("noinline", strlen("noinline")),
           always = LLVMGetEnumAttributeKindForName("alwaysinline", strlen("alwaysinline"));
  EACH(call, calls)
    if (calls.count <= MAX_CALLS && !LLVMGetCallSiteEnumAttribute(call, LLVMAttributeFunctionIndex, no_inline))
      LLVMAddCallSiteAttribute(call, LLVMAttributeFunctionIndex,
                               LLVMCreateEnumAttribute(LLVMGetModuleContext(run->module), always, 0));
}
