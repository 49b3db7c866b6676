/* Unrolls the loops that look up their neighbours in a small table, and puts its entries in place:
 *
 *   for (auto [dx, dy] : {{1, 0}, {0, 1}}) s += a[y + dy][x + dx];      =>      s += a[y][x + 1];  s += a[y + 1][x];
 *
 * LLVM would do the same later. A plain array of constant integers stays, since lifting reads it as a function. */
#include "prepare.h"

enum { MAX_TABLE_BYTES = 27 * 16, MAX_UNROLLED_SIZE = 1500, MAX_HOPS = 3 };

static bool is_fixed_value(const Cfg *cfg, LLVMValueRef value, int hops) {
  const Block *block = LLVMIsAInstruction(value) ? cfg_block_of(cfg, value) : NULL;
  if (!block || !block->loop || !block->loop->header) return true;
  bool is_fixed = hops && (LLVMIsABinaryOperator(value) || LLVMIsACastInst(value));
  for (int i = 0; is_fixed && i < LLVMGetNumOperands(value); i++)
    is_fixed = is_fixed_value(cfg, LLVMGetOperand(value, (unsigned)i), hops - 1);
  return is_fixed;
}

/* Whether it is filled with offsets such as -width, and not with what the loops compute. */
static bool holds_fixed_values(const Cfg *cfg, LLVMValueRef address) {
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user) && !holds_fixed_values(cfg, user)) return false;
    if (LLVMIsAStoreInst(user) &&
        (has_variable_index(address) || !is_fixed_value(cfg, LLVMGetOperand(user, 0), MAX_HOPS)))
      return false;
    if (is_call(user) && classify_call(user) != CALL_LIFETIME &&
        !(classify_call(user) == CALL_MEMCPY && LLVMIsAConstant(LLVMGetOperand(user, 1))))
      return false;
  }
  return true;
}

static bool is_small_table(Scratch *scratch, const Cfg *cfg, LLVMValueRef object, bool is_walked) {
  if (is_static_alloca(object)) return local_bytes(object) <= MAX_TABLE_BYTES && holds_fixed_values(cfg, object);
  LLVMValueRef entries = fixed_contents(scratch, object);
  return entries && (is_walked || !LLVMIsAConstantDataArray(entries)) &&
         LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(object)), LLVMTypeOf(entries)) <=
             MAX_TABLE_BYTES;
}

/* Whether a counter of the loop is among the indices. */
static bool moves_with_counter(const Loop *loop, LLVMValueRef address) {
  for (; LLVMIsAGetElementPtrInst(address); address = LLVMGetOperand(address, 0))
    for (int i = 1; i < LLVMGetNumOperands(address); i++) {
      LLVMValueRef index = LLVMGetOperand(address, (unsigned)i);
      for (int hops = MAX_HOPS; hops && (LLVMIsACastInst(index) || LLVMIsABinaryOperator(index)); hops--)
        index = LLVMGetOperand(index, 0);
      if (is_header_phi(loop, index)) return true;
    }
  return false;
}

static bool looks_up_neighbour(Scratch *scratch, const Cfg *cfg, const Loop *loop, LLVMValueRef load) {
  LLVMValueRef address = LLVMGetOperand(load, 0), object = underlying_object(address);
  bool is_walked = is_header_phi(loop, object);
  if (is_walked) object = underlying_object(incoming_value(object, loop->preheader));
  return (is_walked || moves_with_counter(loop, address)) && is_small_table(scratch, cfg, object, is_walked) &&
         feeds_subscript(load);
}

static bool walks_neighbours(Scratch *scratch, const Cfg *cfg, const Loop *loop) {
  bool walks = false;
  EACH(member, loop->members) {
    if (member->loop != loop) return false;
    EACH_INSTRUCTION(load, member->ref)
      walks = walks || (LLVMIsALoadInst(load) && looks_up_neighbour(scratch, cfg, loop, load));
  }
  return walks;
}

static bool is_plain_load(LLVMValueRef value) { return LLVMIsALoadInst(value) && !LLVMGetVolatile(value); }

static void fold_entries(Arena *arena, Scratch *scratch) {
  ValueList loads = collect_instructions(arena, scratch_function(scratch), is_plain_load);
  EACH(load, loads) {
    LLVMValueRef object = underlying_object(LLVMGetOperand(load, 0)), entries = fixed_contents(scratch, object);
    LLVMValueRef entry = entries ? number_loaded_from(load, object, entries) : NULL;
    if (entry) LLVMReplaceAllUsesWith(load, entry);
  }
  scratch_changed(scratch);
}

bool unroll_over_neighbours(Arena *arena, Scratch *scratch) {
  const Cfg *cfg = cfg_build(arena, scratch);
  BasicBlockList headers = {0};
  EACH(loop, cfg->loops)
    if (loop->parent && loop->parent->header && loop->preheader && walks_neighbours(scratch, cfg, loop))
      PUSH(arena, headers, loop->header->ref);
  if (!headers.count || !scratch_unroll(scratch, headers.items, headers.count, MAX_UNROLLED_SIZE)) return false;
  scratch_run_passes(scratch, "instsimplify");
  fold_entries(arena, scratch);
  return true;
}
