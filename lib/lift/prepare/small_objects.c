/* Unrolls the tiny loops over small objects, such as those in the operators of a vector with three components. LLVM
 * would do so later, and keep the objects in registers. Here it lets SROA dissolve them before they become arrays of
 * the graph, with a copy for each call. */
#include "prepare.h"

enum { MAX_OBJECT_BYTES = 64, MAX_UNROLLED_SIZE = 160 };

static bool is_small_variable(LLVMValueRef value) {
  LLVMTypeKind kind = is_static_alloca(value) ? LLVMGetTypeKind(LLVMGetAllocatedType(value)) : LLVMVoidTypeKind;
  return (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind) && local_bytes(value) <= MAX_OBJECT_BYTES;
}

/* An array counts if the loop moves a pointer through it, as through the list in std::max({a, b, c}). */
static bool is_in_small_object(const Loop *loop, LLVMValueRef pointer) {
  LLVMValueRef object = underlying_object(pointer);
  bool is_moved = is_header_phi(loop, object) && loop->preheader;
  if (is_moved) object = underlying_object(incoming_value(object, loop->preheader));
  return is_small_variable(object) && (is_moved || LLVMGetTypeKind(LLVMGetAllocatedType(object)) == LLVMStructTypeKind);
}

static bool walks_small_object(const Loop *loop) {
  bool walks = false;
  EACH(member, loop->members) {
    if (member->loop != loop) return false;
    EACH_INSTRUCTION(instruction, member->ref) {
      bool is_store = LLVMIsAStoreInst(instruction) != NULL;
      if (is_store || LLVMIsALoadInst(instruction))
        walks |= is_in_small_object(loop, LLVMGetOperand(instruction, is_store));
    }
  }
  return walks;
}

bool unroll_over_small_objects(Arena *arena, Scratch *scratch) {
  if (!collect_instructions(arena, scratch_function(scratch), is_small_variable).count) return false;
  const Cfg *cfg = cfg_build(arena, scratch);
  BasicBlockList headers = {0};
  EACH(loop, cfg->loops)
    if (walks_small_object(loop)) PUSH(arena, headers, loop->header->ref);
  return headers.count && scratch_unroll(scratch, headers.items, headers.count, MAX_UNROLLED_SIZE);
}

bool unroll_single_runs(Arena *arena, Scratch *scratch) {
  BasicBlockList headers = {0};
  EACH_BLOCK(block, scratch_function(scratch))
    if (scratch_loop_header(scratch, block) == block && scratch_runs_once(scratch, block)) PUSH(arena, headers, block);
  return headers.count && scratch_unroll(scratch, headers.items, headers.count, INT32_MAX);
}
