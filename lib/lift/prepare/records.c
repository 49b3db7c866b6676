/* Turns small records on the heap into locals, which SROA then takes apart. The header that an image or a matrix gets
 * from its constructor would otherwise hide the sizes and the array behind loads:
 *
 *   image = malloc(sizeof *image), image->pixels = malloc(n), ..., free(image->pixels), free(image)
 */
#include "prepare.h"

enum { LARGEST_RECORD = 256, RECORD_ALIGNMENT = 16 };

/* What must change for the record to become a local. */
typedef struct {
  Arena *arena;
  Scratch *scratch;
  Table names; /* The allocation, and the choices that give it or null. */
  VEC(LLVMUseRef) accesses;
  ValueList releases, choices;
} Record;

bool accesses_field(LLVMValueRef user, LLVMValueRef pointer) {
  if (is_call(user)) return classify_call(user) >= CALL_MEMSET && LLVMIsAConstantInt(LLVMGetOperand(user, 2));
  if (LLVMIsALoadInst(user) || (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) != pointer))
    return !LLVMGetVolatile(user) && LLVMGetOrdering(user) == LLVMAtomicOrderingNotAtomic &&
           LLVMGetAlignment(user) <= RECORD_ALIGNMENT;
  if (!LLVMIsAGetElementPtrInst(user)) return false;
  for (int i = 1; i < LLVMGetNumOperands(user); i++)
    if (!LLVMIsAConstantInt(LLVMGetOperand(user, i))) return false;
  return has_only_field_accesses(user);
}

bool has_only_field_accesses(LLVMValueRef pointer) {
  EACH_USE(use, pointer)
    if (!accesses_field(LLVMGetUser(use), pointer)) return false;
  return true;
}

void clear_tail_marks(LLVMValueRef pointer) {
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAGetElementPtrInst(user)) clear_tail_marks(user);
    if (LLVMIsACallInst(user)) LLVMSetTailCall(user, false);
  }
}

/* A phi in a loop's header could keep the record of one iteration beside that of the next. */
static bool follow(Record *record, LLVMValueRef pointer) {
  if (!table_add(record->arena, &record->names, pointer)) return true;
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(user);
    if (LLVMIsAPHINode(user) || LLVMIsASelectInst(user)) {
      PUSH(record->arena, record->choices, user);
      if (LLVMIsAPHINode(user) && scratch_loop_header(record->scratch, block) == block) return false;
      if (!follow(record, user)) return false;
    } else if (LLVMIsACallInst(user) && classify_call(user) == CALL_FREE) {
      PUSH(record->arena, record->releases, user);
    } else if (accesses_field(user, pointer)) {
      PUSH(record->arena, record->accesses, use);
    } else if (!LLVMIsAICmpInst(user) || !LLVMIsNull(LLVMGetOperand(user, 1))) {
      return false;
    }
  }
  return true;
}

static bool merges_only_with_null(const Record *record) {
  EACH(choice, record->choices)
    for (int i = LLVMIsASelectInst(choice) != NULL; i < LLVMGetNumOperands(choice); i++) {
      LLVMValueRef other = LLVMGetOperand(choice, (unsigned)i);
      if (!LLVMIsNull(other) && !table_get(&record->names, other)) return false;
    }
  return true;
}

/* 0 unless the call allocates a few bytes, whose number is fixed. */
static uint64_t record_bytes(LLVMValueRef call) {
  CallKind kind = is_call(call) ? classify_call(call) : CALL_OPAQUE;
  uint64_t bytes = kind == CALL_MALLOC || kind == CALL_CALLOC || kind == CALL_NEW;
  for (unsigned i = 0; bytes && i < LLVMGetNumArgOperands(call); i++) {
    LLVMValueRef factor = LLVMIsAConstantInt(LLVMGetOperand(call, i));
    bytes = factor && LLVMConstIntGetZExtValue(factor) <= LARGEST_RECORD ? bytes * LLVMConstIntGetZExtValue(factor) : 0;
  }
  return bytes <= LARGEST_RECORD ? bytes : 0;
}

LLVMValueRef local_for(LLVMBuilderRef builder, LLVMValueRef allocation, uint64_t bytes, bool is_cleared) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(allocation));
  LLVMTypeRef byte = LLVMInt8TypeInContext(context), word = LLVMInt64TypeInContext(context);
  LLVMPositionBuilderBefore(builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function_of(allocation))));
  LLVMValueRef local = LLVMBuildAlloca(builder, LLVMArrayType2(byte, bytes), "");
  LLVMSetAlignment(local, RECORD_ALIGNMENT);
  LLVMPositionBuilderBefore(builder, allocation);
  if (is_cleared)
    LLVMBuildMemSet(builder, local, LLVMConstNull(byte), LLVMConstInt(word, bytes, false), RECORD_ALIGNMENT);
  return local;
}

static void localize(const Record *record, LLVMBuilderRef builder, LLVMValueRef allocation, uint64_t bytes) {
  LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetTypeContext(LLVMTypeOf(allocation)));
  LLVMValueRef local = local_for(builder, allocation, bytes, true);
  EACH(use, record->accesses) LLVMSetOperand(LLVMGetUser(use), operand_index(use), local);
  clear_tail_marks(local);
  EACH(release, record->releases) LLVMInstructionEraseFromParent(release);
  /* Only tests for null are left. InstCombine removes the allocation once nothing uses it. */
  LLVMReplaceAllUsesWith(allocation, LLVMConstIntToPtr(LLVMConstInt(word, 1, false), LLVMTypeOf(allocation)));
}

bool localize_records(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  bool has_changed = false;
  EACH_BLOCK(block, scratch_function(scratch))
    EACH_INSTRUCTION(call, block) {
      uint64_t bytes = record_bytes(call);
      Record record = {.arena = arena, .scratch = scratch};
      if (!bytes || !follow(&record, call) || !merges_only_with_null(&record) || !record.accesses.count) continue;
      localize(&record, builder, call, bytes);
      has_changed = true;
    }
  if (has_changed) scratch_changed(scratch);
  return has_changed;
}
