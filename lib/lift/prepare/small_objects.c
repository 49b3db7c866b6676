/* Unrolls the tiny loops over small objects, such as those in the operators of a vector with three components. LLVM
 * would do so later, and keep the objects in registers. Here it lets SROA dissolve them before they become arrays of
 * the graph, with a copy for each call. */
#include "prepare.h"

enum { MAX_OBJECT_BYTES = 64, MAX_UNROLLED_SIZE = 160 };

static bool is_small_object(LLVMValueRef value) {
  return is_static_alloca(value) && LLVMGetTypeKind(LLVMGetAllocatedType(value)) == LLVMStructTypeKind &&
         local_bytes(value) <= MAX_OBJECT_BYTES;
}

/* The object in which a pointer starts, if its loop moves it. */
static LLVMValueRef object_of(const Loop *loop, LLVMValueRef pointer) {
  LLVMValueRef object = underlying_object(pointer);
  bool is_moved = LLVMIsAPHINode(object) && LLVMGetInstructionParent(object) == loop->header->ref && loop->preheader;
  return is_moved ? underlying_object(incoming_value(object, loop->preheader)) : object;
}

static bool walks_small_object(const Loop *loop) {
  bool walks = false;
  EACH(member, loop->members) {
    if (member->loop != loop) return false;
    EACH_INSTRUCTION(instruction, member->ref) {
      bool is_store = LLVMIsAStoreInst(instruction) != NULL;
      if (is_store || LLVMIsALoadInst(instruction))
        walks |= is_small_object(object_of(loop, LLVMGetOperand(instruction, is_store)));
    }
  }
  return walks;
}

bool unroll_over_small_objects(Arena *arena, Scratch *scratch) {
  if (!collect_instructions(arena, scratch_function(scratch), is_small_object).count) return false;
  const Cfg *cfg = cfg_build(arena, scratch);
  BasicBlockList headers = {0};
  EACH(loop, cfg->loops)
    if (walks_small_object(loop)) PUSH(arena, headers, loop->header->ref);
  return headers.count && scratch_unroll(scratch, headers.items, headers.count, MAX_UNROLLED_SIZE);
}
