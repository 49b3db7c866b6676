/* Gives each branch its own load again. LLVM joins the loads of
 *
 *   switch (direction) { case 0: v = a[i - 1]; break; case 1: v = a[i - w]; break; default: v = b[i]; }
 *
 * into one after the branches, through a pointer that has no base and no subscript. */
#include "prepare.h"

/* Lifting itself understands a choice between two elements of one array. */
static bool is_plain_choice(LLVMValueRef phi) {
  return LLVMCountIncoming(phi) == 2 &&
         underlying_object(LLVMGetIncomingValue(phi, 0)) == underlying_object(LLVMGetIncomingValue(phi, 1));
}

/* Whether the load runs whenever its block does, and reads what the branches have left in memory. */
static bool opens_block(LLVMValueRef load) {
  for (LLVMValueRef at = LLVMGetPreviousInstruction(load); at; at = LLVMGetPreviousInstruction(at)) {
    bool is_plain_load = LLVMIsALoadInst(at) && !LLVMGetVolatile(at) && !LLVMGetOrdering(at);
    if (!is_plain_load && !LLVMIsAPHINode(at) && !LLVMIsAGetElementPtrInst(at) && !LLVMIsACastInst(at) &&
        !LLVMIsABinaryOperator(at))
      return false;
  }
  return true;
}

static bool is_joined_load(LLVMValueRef load) {
  LLVMValueRef phi = LLVMIsALoadInst(load) ? LLVMIsAPHINode(LLVMGetOperand(load, 0)) : NULL;
  if (!phi || LLVMGetVolatile(load) || LLVMGetOrdering(load) || LLVMGetNextUse(LLVMGetFirstUse(phi)) ||
      LLVMGetInstructionParent(phi) != LLVMGetInstructionParent(load) || LLVMCountIncoming(phi) < 2 ||
      LLVMGetTypeKind(LLVMTypeOf(load)) == LLVMPointerTypeKind || is_plain_choice(phi) || !opens_block(load))
    return false;
  for (unsigned i = 0; i < LLVMCountIncoming(phi); i++) {
    LLVMValueRef jump = LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, i));
    if (!LLVMIsABranchInst(jump) || LLVMIsConditional(jump)) return false;
  }
  return true;
}

static void load_in_branches(LLVMBuilderRef builder, LLVMValueRef load) {
  LLVMValueRef pointer = LLVMGetOperand(load, 0);
  LLVMPositionBuilderBefore(builder, pointer);
  LLVMValueRef value = LLVMBuildPhi(builder, LLVMTypeOf(load), "");
  for (unsigned i = 0; i < LLVMCountIncoming(pointer); i++) {
    LLVMBasicBlockRef branch = LLVMGetIncomingBlock(pointer, i);
    LLVMValueRef own = LLVMInstructionClone(load);
    LLVMSetOperand(own, 0, LLVMGetIncomingValue(pointer, i));
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(branch));
    LLVMInsertIntoBuilder(builder, own);
    LLVMAddIncoming(value, &own, &branch, 1);
  }
  LLVMReplaceAllUsesWith(load, value);
  LLVMInstructionEraseFromParent(load);
  LLVMInstructionEraseFromParent(pointer);
}

bool return_loads_to_branches(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  ValueList loads = collect_instructions(arena, scratch_function(scratch), is_joined_load);
  bool has_changed = false;
  EACH(load, loads) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(load), header = scratch_loop_header(scratch, block);
    if (!header || header == block) continue;
    load_in_branches(builder, load);
    has_changed = true;
  }
  if (has_changed) scratch_changed(scratch);
  return has_changed;
}
