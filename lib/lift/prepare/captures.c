/* The locals that a parallel region of OpenMP shares with the function that forks it. */
#include "prepare.h"
#include "sluice/bridge_fortran.h"
#include "sluice/fortran.h"

#include <llvm-c/DebugInfo.h>

enum { MAX_CAPTURE_DEPTH = 8, LARGEST_CAPTURE = 64, LARGEST_DESCRIPTOR = 128 };
enum { POINTER_BYTES = 8 }; /* Wherever Fortran is recognized. */

static bool is_only_loaded(LLVMValueRef pointer, int depth) {
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsALoadInst(user) && !LLVMGetVolatile(user) && LLVMGetOrdering(user) == LLVMAtomicOrderingNotAtomic)
      continue;
    if (LLVMIsAGetElementPtrInst(user) && is_only_loaded(user, depth)) continue;
    if (is_call(user) && classify_call(user) == CALL_MEMCPY && operand_index(use) == 1) continue;
    LLVMValueRef callee = depth && *callee_name(user) ? called_body(LLVMGetCalledValue(user)) : NULL;
    unsigned index = operand_index(use);
    if (!callee || index >= LLVMCountParams(callee) || !is_only_loaded(LLVMGetParam(callee, index), depth - 1))
      return false;
  }
  return true;
}

static LLVMValueRef root_of(LLVMValueRef access, int64_t *offset) {
  return strip_offsets(LLVMGetGlobalParent(function_of(access)),
                       LLVMGetOperand(access, LLVMIsAStoreInst(access) != NULL), offset);
}

/* flang passes one record, which it fills with addresses just before the fork. Gives those stores in the order of the
 * fields, or none. */
ValueList record_stores(Arena *arena, LLVMValueRef fork) {
  LLVMValueRef record = LLVMGetNumArgOperands(fork) == FIRST_CAPTURE + 1 ? LLVMGetOperand(fork, FIRST_CAPTURE) : NULL;
  ValueList stores = {0};
  if (!record || !is_static_alloca(record) || LLVMGetTypeKind(LLVMGetAllocatedType(record)) != LLVMStructTypeKind ||
      !is_fortran(function_of(fork)))
    return stores;
  int64_t offset, end = (int64_t)local_bytes(record);
  for (LLVMValueRef at = LLVMGetPreviousInstruction(fork); at && end; at = LLVMGetPreviousInstruction(at)) {
    if (LLVMIsAGetElementPtrInst(at)) continue;
    if (!LLVMIsAStoreInst(at) || LLVMTypeOf(LLVMGetOperand(at, 0)) != LLVMTypeOf(record) ||
        root_of(at, &offset) != record || offset != (end -= POINTER_BYTES))
      return (ValueList){0};
    PUSH(arena, stores, at);
  }
  ValueList ordered = {0};
  for (int i = stores.count - 1; i >= 0 && !end; i--) PUSH(arena, ordered, stores.items[i]);
  return ordered;
}

ValueList captures_of(Arena *arena, LLVMValueRef fork) {
  ValueList stores = record_stores(arena, fork), captures = {0};
  EACH(store, stores) PUSH(arena, captures, LLVMGetOperand(store, 0));
  for (unsigned i = FIRST_CAPTURE; !stores.count && i < LLVMGetNumArgOperands(fork); i++)
    PUSH(arena, captures, LLVMGetOperand(fork, i));
  return captures;
}

/* Whether the store puts an address into the record for a team that only loads from it. */
static bool lends_for_reading(Arena *arena, Scratch *scratch, LLVMValueRef store) {
  LLVMValueRef fork = store;
  while (LLVMIsAStoreInst(fork) || LLVMIsAGetElementPtrInst(fork)) fork = LLVMGetNextInstruction(fork);
  LLVMValueRef team = scratch && forked_function(fork) ? scratch_original(scratch, forked_function(fork)) : NULL;
  LLVMValueRef body = called_body(team), record = body ? LLVMGetLastParam(body) : NULL;
  ValueList stores = body ? record_stores(arena, fork) : (ValueList){0};
  int64_t field = -1, offset;
  for (int i = 0; i < stores.count; i++)
    if (stores.items[i] == store) field = (int64_t)i * POINTER_BYTES;
  if (field < 0 || !has_only_field_accesses(record) || !is_only_loaded(record, 0)) return false;
  EACH_BLOCK(block, body)
    EACH_INSTRUCTION(load, block)
      if (LLVMIsALoadInst(load) && root_of(load, &offset) == record && offset == field &&
          !is_only_loaded(load, MAX_CAPTURE_DEPTH))
        return false;
  return true;
}

/* Clang passes the address of each shared variable. One that no team changes can be copied, and so leave memory.
 * Without a scratch, the local is in the user's module. */
bool can_copy_capture(Arena *arena, Scratch *scratch, LLVMValueRef local) {
  if (!is_static_alloca(local) ||
      local_bytes(local) > (is_local_descriptor(local) ? LARGEST_DESCRIPTOR : LARGEST_CAPTURE) ||
      !LLVMIsAConstantInt(LLVMGetOperand(local, 0)) || LLVMConstIntGetZExtValue(LLVMGetOperand(local, 0)) != 1)
    return false;
  EACH_USE(use, local) {
    LLVMValueRef user = LLVMGetUser(use), team = forked_function(user);
    LLVMValueRef body = called_body(scratch ? scratch_original(scratch, team) : team);
    bool is_harmless = body ? is_only_loaded(LLVMGetParam(body, operand_index(use) - 1), MAX_CAPTURE_DEPTH)
                            : accesses_field(user, local) || (is_call(user) && classify_call(user) == CALL_LIFETIME);
    if (!is_harmless && !lends_for_reading(arena, scratch, user)) return false;
  }
  return true;
}

static bool is_plain_data(LLVMValueRef constant) {
  for (int i = 0; LLVMIsAConstantArray(constant) && i < LLVMGetNumOperands(constant); i++)
    if (!is_plain_data(LLVMGetOperand(constant, i))) return false;
  return LLVMIsAConstantArray(constant) || LLVMIsAConstantDataArray(constant) ||
         LLVMIsAConstantAggregateZero(constant) || LLVMIsAConstantInt(constant) || LLVMIsAConstantFP(constant);
}

/* The constant that the instruction puts into the whole of the local, or null. */
static LLVMValueRef initializer_in(LLVMValueRef writer, LLVMValueRef local) {
  LLVMValueRef value = LLVMIsAStoreInst(writer) ? LLVMGetOperand(writer, 0) : NULL;
  if (is_call(writer) && classify_call(writer) == CALL_MEMCPY && LLVMIsAConstantInt(LLVMGetOperand(writer, 2)) &&
      LLVMConstIntGetZExtValue(LLVMGetOperand(writer, 2)) == local_bytes(local)) {
    LLVMValueRef source = LLVMIsAGlobalVariable(LLVMGetOperand(writer, 1));
    if (source && LLVMIsGlobalConstant(source) && LLVMGetLinkage(source) == LLVMPrivateLinkage)
      value = LLVMGetInitializer(source);
  }
  bool is_whole = value && LLVMTypeOf(value) == LLVMGetAllocatedType(local) &&
                  LLVMConstIntGetZExtValue(LLVMGetOperand(local, 0)) == 1;
  return is_whole && is_plain_data(value) ? value : NULL;
}

/* The one value that a small local ever has, or null. */
static LLVMValueRef only_value(LLVMValueRef local) {
  enum { LARGEST_TABLE = 256 };
  LLVMValueRef value = NULL;
  if (!is_static_alloca(local) || local_bytes(local) > LARGEST_TABLE) return NULL;
  EACH_USE(use, local) {
    LLVMValueRef user = LLVMGetUser(use), team = called_body(forked_function(user));
    if (team ? is_only_loaded(LLVMGetParam(team, operand_index(use) - 1), MAX_CAPTURE_DEPTH)
             : LLVMIsALoadInst(user) || (is_call(user) && classify_call(user) == CALL_LIFETIME))
      continue;
    if (value || !(value = initializer_in(user, local))) return NULL;
  }
  return value;
}

static bool is_store_in_array(LLVMValueRef instruction) {
  return LLVMIsAStoreInst(instruction) && !LLVMIsAAllocaInst(underlying_object(LLVMGetOperand(instruction, 1)));
}

/* Whether LLVM must fear that a loop overwrites what it loads. */
static bool is_loaded_again(Scratch *scratch, ValueList stores, LLVMValueRef load) {
  if (!scratch_loop_header(scratch, LLVMGetInstructionParent(load))) return false;
  EACH(store, stores)
    if (scratch_loop_header(scratch, LLVMGetInstructionParent(store)) && scratch_types_may_alias(scratch, store, load))
      return true;
  return false;
}

bool read_shared_values_once(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  LLVMValueRef source = scratch_source(scratch), function = scratch_function(scratch);
  if (!is_team_function(source) || !has_one_use(source)) return false;
  ValueList stores = collect_instructions(arena, function, is_store_in_array);
  bool gains = false;
  LLVMValueRef fork = LLVMGetUser(LLVMGetFirstUse(source));
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
  LLVMSetCurrentDebugLocation2(builder, NULL);
  for (unsigned i = FIRST_CAPTURE; i < LLVMGetNumArgOperands(fork); i++) {
    LLVMValueRef local = LLVMGetOperand(fork, i), address = LLVMGetParam(function, i - 1), value = NULL;
    LLVMValueRef constant = only_value(local);
    if (constant) {
      LLVMValueRef own = LLVMBuildAlloca(builder, LLVMTypeOf(constant), "");
      LLVMSetAlignment(own, LLVMGetAlignment(local));
      LLVMBuildStore(builder, constant, own);
      gains |= LLVMGetFirstUse(address) != NULL;
      clear_tail_marks(address);
      LLVMReplaceAllUsesWith(address, own);
    }
    if (constant || !can_copy_capture(arena, NULL, local)) continue;
    ValueList loads = {0};
    EACH_USE(use, address)
      if (LLVMTypeOf(LLVMGetUser(use)) == LLVMGetAllocatedType(local) && LLVMIsALoadInst(LLVMGetUser(use)))
        PUSH(arena, loads, LLVMGetUser(use));
    EACH(load, loads) {
      if (!value) value = LLVMBuildLoad2(builder, LLVMTypeOf(load), address, "");
      LLVMSetAlignment(value, LLVMGetAlignment(local));
      gains |= is_loaded_again(scratch, stores, load);
      LLVMReplaceAllUsesWith(load, value);
    }
  }
  scratch_changed(scratch);
  return gains;
}
