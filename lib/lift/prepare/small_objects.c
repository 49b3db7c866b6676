/* Unrolls the tiny loops over small objects, such as those in the operators of a vector with three components. LLVM
 * would do so later, and keep the objects in registers. Here it lets SROA dissolve them before they become arrays of
 * the graph, with a copy for each call. */
#include "prepare.h"

enum { MAX_OBJECT_BYTES = 64, MAX_UNROLLED_SIZE = 160, MAX_UNROLLED_NEST = 1200 };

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

/* Whether the loop picks among a few local pointers, such as those to the planes of an image. */
static bool picks_plane(const Cfg *cfg, const Loop *loop) {
  EACH(block, cfg->order)
    EACH_INSTRUCTION(gep, block->ref) {
      LLVMValueRef table = LLVMIsAGetElementPtrInst(gep) && loop_contains(loop, block) ? LLVMGetOperand(gep, 0) : NULL;
      if (!table || !is_small_variable(table) || LLVMGetTypeKind(LLVMGetAllocatedType(table)) != LLVMArrayTypeKind ||
          LLVMGetTypeKind(LLVMGetElementType(LLVMGetAllocatedType(table))) != LLVMPointerTypeKind)
        continue;
      LLVMValueRef index = LLVMGetOperand(gep, LLVMGetNumOperands(gep) - 1);
      if (is_header_phi(loop, LLVMIsACastInst(index) ? LLVMGetOperand(index, 0) : index)) return true;
    }
  return false;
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
  if (headers.count && scratch_unroll(scratch, headers.items, headers.count, MAX_UNROLLED_SIZE)) return true;
  if (!collect_instructions(arena, scratch_function(scratch), is_allocation_call).count) return false;
  EACH(loop, cfg->loops)
    if (picks_plane(cfg, loop) && scratch_unroll(scratch, &loop->header->ref, 1, MAX_UNROLLED_NEST)) return true;
  return false;
}

bool unroll_single_runs(Arena *arena, Scratch *scratch) {
  BasicBlockList headers = {0};
  EACH_BLOCK(block, scratch_function(scratch))
    if (scratch_loop_header(scratch, block) == block && scratch_runs_once(scratch, block)) PUSH(arena, headers, block);
  return headers.count && scratch_unroll(scratch, headers.items, headers.count, INT32_MAX);
}
