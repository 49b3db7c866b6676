/* Gives negative offsets their sign back. LLVM clears the bits of a constant that a shift will push out anyway:
 *
 *   (i + (last ? -255 : 1)) << 11      becomes      (i + (last ? 9007199254740737 : 1)) << 11 */
#include "prepare.h"

enum { MAX_HOPS = 3 };

static void drop_wrap_flags(LLVMValueRef operation) {
  if (LLVMIsASelectInst(operation)) return;
  LLVMSetNUW(operation, false);
  LLVMSetNSW(operation, false);
}

/* The highest `lost` bits of the value do not matter. */
static bool extend_constants(LLVMValueRef value, int lost, int hops) {
  LLVMOpcode opcode = opcode_of(value);
  if (!hops || (opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMSelect) || !has_one_use(value)) return false;
  bool has_changed = false;
  for (unsigned i = opcode == LLVMSelect; i < (unsigned)LLVMGetNumOperands(value); i++) {
    LLVMValueRef operand = LLVMGetOperand(value, i);
    uint64_t bits = LLVMIsAConstantInt(operand) ? LLVMConstIntGetZExtValue(operand) : 0;
    uint64_t extended = bits | ~(UINT64_MAX >> lost);
    bool was_negative = extended != bits && extended >= (uint64_t)INT32_MIN;
    if (was_negative) LLVMSetOperand(value, i, LLVMConstInt(LLVMTypeOf(value), extended, true));
    has_changed |= was_negative || extend_constants(operand, lost, hops - 1);
  }
  if (has_changed) drop_wrap_flags(value);
  return has_changed;
}

static bool is_short_shift(LLVMValueRef value) {
  enum { MOST_BITS = 30 };
  LLVMValueRef by = opcode_of(value) == LLVMShl ? LLVMIsAConstantInt(LLVMGetOperand(value, 1)) : NULL;
  return by && LLVMTypeOf(by) == LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(by))) &&
         LLVMConstIntGetZExtValue(by) <= MOST_BITS;
}

bool restore_high_bits(Arena *arena, Scratch *scratch) {
  bool has_changed = false;
  ValueList shifts = collect_instructions(arena, scratch_function(scratch), is_short_shift);
  EACH(shift, shifts) {
    if (!extend_constants(LLVMGetOperand(shift, 0), (int)LLVMConstIntGetZExtValue(LLVMGetOperand(shift, 1)), MAX_HOPS))
      continue;
    drop_wrap_flags(shift);
    has_changed = true;
  }
  if (has_changed) scratch_changed(scratch);
  return has_changed;
}
