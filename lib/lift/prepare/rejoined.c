/* Finds a path of failure that rejoins the usual one, only to leave it again at a later test. Threading the jumps gives
 * each its own way. */
#include "prepare.h"

static bool is_null_test(LLVMValueRef value) {
  return LLVMIsAICmpInst(value) && LLVMIsAConstantPointerNull(LLVMGetOperand(value, 1));
}

/* Whether it is an allocation whose result the program tests. A null beside any other stands for an empty array. */
static bool may_fail(LLVMValueRef value) {
  EACH_USE(use, value)
    if (is_null_test(LLVMGetUser(use))) return is_allocation_call(value);
  return false;
}

/* Whether an allocation's failure rejoins the path of its success, as when a constructor returns null. Such paths must
 * be told apart again, or each size and pointer would be a choice. */
static bool merges_failures(Arena *arena, LLVMValueRef function) {
  ValueList tests = collect_instructions(arena, function, is_null_test);
  EACH(test, tests) {
    LLVMValueRef pointer = LLVMGetOperand(test, 0);
    bool has_null = false, has_block = false;
    for (unsigned i = 0; LLVMIsAPHINode(pointer) && i < LLVMCountIncoming(pointer); i++) {
      LLVMValueRef source = LLVMGetIncomingValue(pointer, i);
      has_null |= LLVMIsNull(source);
      has_block |= may_fail(source) || opcode_of(source) == LLVMIntToPtr;
    }
    if (has_null && has_block) return true;
    EACH_USE(use, test)
      if (may_fail(pointer) && LLVMIsASelectInst(LLVMGetUser(use)) &&
          LLVMTypeOf(LLVMGetUser(use)) != LLVMTypeOf(test) && strcmp(callee_name(pointer), ALIGNED_BLOCK) != 0)
        return true;
  }
  return false;
}

/* Whether a way out of a loop first rejoins the others, at the end of a scope, and leaves by a second test. */
static bool merges_exits(Scratch *scratch) {
  EACH_BLOCK(block, scratch_function(scratch)) {
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block), before = LLVMGetPreviousInstruction(branch);
    if (!LLVMIsABranchInst(branch) || !LLVMIsConditional(branch) || (before && !LLVMIsAPHINode(before))) continue;
    LLVMBasicBlockRef header = scratch_loop_header(scratch, block);
    bool stays[2];
    for (unsigned i = 0; i < 2; i++) stays[i] = scratch_loop_header(scratch, LLVMGetSuccessor(branch, i)) == header;
    if (!header || header == block || stays[0] == stays[1]) continue;
    EACH_USE(use, LLVMGetCondition(branch))
      if (LLVMGetUser(use) != branch && LLVMIsABranchInst(LLVMGetUser(use))) return true;
  }
  return false;
}

bool has_rejoined_paths(Arena *arena, Scratch *scratch) {
  return merges_failures(arena, scratch_function(scratch)) || merges_exits(scratch);
}
