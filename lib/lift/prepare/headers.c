/* Clears away what stands before an array in a block that only this function can reach:
 *
 *   t = (raw + 63) & ~63;                 The block might have been aligned already, so t = raw will do.
 *   image->width, image->pixels[i]        The fields before a flexible array member become locals.
 *   (raw ? raw + 64 : NULL)[i]            No element is behind null, so raw[64 + i] will do.
 *
 * A hand-made aligned allocator has all three, since it keeps `raw` before the array. */
#include "prepare.h"
#include "sluice/bridge_calls.h"
#include "sluice/bridge_fortran.h"

enum { LARGEST_HEADER = 256, LARGEST_ALIGNMENT = 4096, MALLOC_ALIGNMENT = 16 };

/* A pointer into the block. */
typedef struct {
  LLVMValueRef value;
  int64_t offset;   /* Up to the first step that is no constant. */
  bool is_fixed;    /* There is no such step. */
  bool may_go_back; /* One may have led below the offset. */
} Inside;

typedef struct {
  LLVMUseRef use;
  Inside address;
} Touch;

typedef struct {
  Arena *arena;
  Scratch *scratch;
  LLVMValueRef allocation;
  Table seen;
  bool is_returned; /* Then the header is still written, and only read from the locals. */
  VEC(Touch) touches;
  VEC(Inside) rounded; /* Pointers that have been rounded, and integers that hold the low bits of one. */
} HeapBlock;

static bool follow_pointer(HeapBlock *block, Inside pointer);

static bool is_small_constant(LLVMValueRef value) {
  return LLVMIsAConstantInt(value) && llabs(LLVMConstIntGetSExtValue(value) / 2) <= LARGEST_ALIGNMENT;
}

static bool rounds_down(int64_t mask) { return mask < 0 && mask >= -LARGEST_ALIGNMENT && !(~mask & -mask); }

/* The integer is the block's address, or the negative of that, plus the offset. */
static bool follow_integer(HeapBlock *block, LLVMValueRef integer, int64_t offset, bool is_negated) {
  EACH_USE(use, integer) {
    LLVMValueRef user = LLVMGetUser(use);
    LLVMOpcode opcode = opcode_of(user);
    if (opcode == LLVMIntToPtr) {
      PUSH(block->arena, block->rounded, (Inside){user, offset, .is_fixed = true});
      if (is_negated || !follow_pointer(block, (Inside){user, offset, .is_fixed = true})) return false;
      continue;
    }
    LLVMValueRef other = LLVMIsABinaryOperator(user) ? LLVMGetOperand(user, !operand_index(use)) : NULL;
    if (!other || !is_small_constant(other)) return false;
    int64_t number = LLVMConstIntGetSExtValue(other);
    if (opcode == LLVMAnd && number >= 0 && number < LARGEST_ALIGNMENT) {
      PUSH(block->arena, block->rounded, (Inside){user, .offset = offset & number});
      continue;
    }
    bool is_known =
        opcode == LLVMAdd ? follow_integer(block, user, offset + number, is_negated)
        : opcode == LLVMSub && operand_index(use)
            ? follow_integer(block, user, number - offset, !is_negated)
            : opcode == LLVMAnd && rounds_down(number) && follow_integer(block, user, offset & number, is_negated);
    if (!is_known) return false;
  }
  return true;
}

static bool is_plain_access(LLVMValueRef user) {
  if (is_call(user)) return classify_call(user) >= CALL_MEMSET;
  return (LLVMIsALoadInst(user) || LLVMIsAStoreInst(user)) && !LLVMGetVolatile(user) &&
         LLVMGetOrdering(user) == LLVMAtomicOrderingNotAtomic && LLVMGetAlignment(user) <= MALLOC_ALIGNMENT;
}

static Inside after_step(Inside pointer, LLVMValueRef gep) {
  int64_t bytes;
  bool is_constant = !decompose_gep(LLVMGetGlobalParent(function_of(gep)), gep, &bytes, NULL, NULL, 0) &&
                     bytes > INT32_MIN && bytes < INT32_MAX;
  if (pointer.is_fixed && is_constant) return (Inside){gep, pointer.offset + bytes, .is_fixed = true};
  return (Inside){gep, pointer.offset, false, pointer.may_go_back || !is_constant || bytes < 0};
}

/* Tells whether all that happens to the pointer is known. */
static bool follow_pointer(HeapBlock *block, Inside pointer) {
  if (!table_add(block->arena, &block->seen, pointer.value)) return true;
  LLVMModuleRef module = LLVMGetGlobalParent(function_of(block->allocation));
  EACH_USE(use, pointer.value) {
    LLVMValueRef user = LLVMGetUser(use);
    bool is_known = true;
    if (LLVMIsAGetElementPtrInst(user))
      is_known = follow_pointer(block, after_step(pointer, user));
    else if (LLVMIsAPHINode(user) || LLVMIsASelectInst(user))
      is_known = follow_pointer(block, (Inside){user, pointer.offset, .may_go_back = true});
    else if (LLVMIsAPtrToIntInst(user))
      is_known = pointer.is_fixed &&
                 LLVMGetIntTypeWidth(LLVMTypeOf(user)) == 8 * LLVMPointerSize(LLVMGetModuleDataLayout(module)) &&
                 follow_integer(block, user, pointer.offset, false);
    else if (is_plain_access(user))
      PUSH(block->arena, block->touches, (Touch){use, pointer});
    else if (LLVMIsAReturnInst(user))
      block->is_returned = true;
    else
      is_known = LLVMIsAICmpInst(user) || (LLVMIsACallInst(user) && classify_call(user) == CALL_FREE);
    if (!is_known) return false;
  }
  return true;
}

static bool stores_address(Touch touch) {
  return LLVMIsAStoreInst(LLVMGetUser(touch.use)) && !operand_index(touch.use);
}

static bool is_only_freed(LLVMValueRef pointer) {
  EACH_USE(use, pointer)
    if (!LLVMIsACallInst(LLVMGetUser(use)) || classify_call(LLVMGetUser(use)) != CALL_FREE) return false;
  return true;
}

static bool may_read_address(Touch touch) {
  LLVMValueRef user = LLVMGetUser(touch.use);
  if (is_call(user)) return operand_index(touch.use) == 1;
  LLVMTypeRef type = LLVMTypeOf(user);
  return LLVMIsALoadInst(user) && !is_real(user) && !is_only_freed(user) &&
         LLVMSizeOfTypeInBits(LLVMGetModuleDataLayout(LLVMGetGlobalParent(function_of(user))), type) > 16;
}

/* The block may hold its own address, if that comes out only to be freed. */
static bool keeps_its_address(const HeapBlock *block) {
  int stored = 0, stored_inside = 0;
  bool may_be_read = false;
  EACH(touch, block->touches) {
    LLVMValueRef user = LLVMGetUser(touch.use);
    stored += stores_address(touch);
    stored_inside += LLVMIsAStoreInst(user) && !stores_address(touch) && touch.address.is_fixed &&
                     table_get(&block->seen, LLVMGetOperand(user, 0));
    may_be_read |= may_read_address(touch);
  }
  if (block->is_returned) return !stored && !block->rounded.count;
  return !stored || (stored == stored_inside && !may_be_read);
}

static LLVMValueRef bytes_into(LLVMBuilderRef builder, LLVMValueRef pointer, int64_t offset) {
  LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(pointer));
  LLVMValueRef bytes = LLVMConstInt(LLVMInt64TypeInContext(context), (uint64_t)offset, true);
  return LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), pointer, &bytes, 1, "");
}

static void take_as_aligned(const HeapBlock *block, LLVMBuilderRef builder) {
  EACH(rounded, block->rounded) {
    LLVMPositionBuilderBefore(builder, rounded.value);
    LLVMReplaceAllUsesWith(rounded.value,
                           rounded.is_fixed ? bytes_into(builder, block->allocation, rounded.offset)
                                            : LLVMConstInt(LLVMTypeOf(rounded.value), (uint64_t)rounded.offset, false));
    LLVMInstructionEraseFromParent(rounded.value);
  }
}

/* Where the array begins: the least offset from which a pointer moves, or a bulk call starts. */
static int64_t header_bytes(const HeapBlock *block) {
  int64_t bytes = INT64_MAX;
  EACH(touch, block->touches)
    if (!stores_address(touch) && (!touch.address.is_fixed || is_call(LLVMGetUser(touch.use))))
      bytes = MIN(bytes, touch.address.offset);
  return bytes;
}

static bool is_in_header(Touch touch, int64_t bytes) {
  return !stores_address(touch) && touch.address.is_fixed && touch.address.offset < bytes;
}

/* Only their types show that elements are no fields. */
static bool stands_apart(const HeapBlock *block, Touch field, int64_t bytes) {
  LLVMValueRef access = LLVMGetUser(field.use), value = LLVMIsAStoreInst(access) ? LLVMGetOperand(access, 0) : access;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function_of(access)));
  if (field.address.offset < 0 ||
      field.address.offset + (int64_t)LLVMStoreSizeOfType(layout, LLVMTypeOf(value)) > bytes)
    return false;
  EACH(touch, block->touches) {
    LLVMValueRef other = LLVMGetUser(touch.use);
    if (!stores_address(touch) && touch.address.may_go_back &&
        (is_call(other) || scratch_types_may_alias(block->scratch, access, other)))
      return false;
  }
  return true;
}

static bool localize_header(const HeapBlock *block, LLVMBuilderRef builder) {
  int64_t bytes = header_bytes(block);
  int fields = 0;
  EACH(touch, block->touches) {
    if (!is_in_header(touch, bytes)) continue;
    if (bytes > LARGEST_HEADER || !stands_apart(block, touch, bytes)) return false;
    fields += LLVMIsALoadInst(LLVMGetUser(touch.use)) || !block->is_returned;
  }
  if (!fields) return false;
  LLVMValueRef local =
      local_for(builder, block->allocation, (uint64_t)bytes, classify_call(block->allocation) == CALL_CALLOC);
  EACH(touch, block->touches) {
    if (!is_in_header(touch, bytes)) continue;
    LLVMPositionBuilderBefore(builder, LLVMGetUser(touch.use));
    if (block->is_returned && LLVMIsAStoreInst(LLVMGetUser(touch.use)))
      LLVMInsertIntoBuilder(builder, LLVMInstructionClone(LLVMGetUser(touch.use)));
    LLVMSetOperand(LLVMGetUser(touch.use), operand_index(touch.use), bytes_into(builder, local, touch.address.offset));
  }
  return true;
}

static bool allocates_block(LLVMValueRef call) {
  CallKind kind = is_call(call) ? classify_call(call) : CALL_OPAQUE;
  return kind == CALL_MALLOC || kind == CALL_CALLOC || kind == CALL_NEW;
}

static bool is_dereference(LLVMUseRef use) {
  LLVMValueRef user = LLVMGetUser(use);
  if (!LLVMIsAGetElementPtrInst(user)) return is_plain_access(user) && !stores_address((Touch){.use = use});
  EACH_USE(further, user)
    if (!is_dereference(further)) return false;
  return true;
}

static bool is_pointer_or_null(LLVMValueRef phi) {
  return LLVMIsAPHINode(phi) && LLVMCountIncoming(phi) == 2 &&
         LLVMIsAConstantPointerNull(LLVMGetOperand(phi, 0)) != LLVMIsAConstantPointerNull(LLVMGetOperand(phi, 1));
}

/* Lets the accesses through a constructor's result go straight to its block. */
static bool bypass_null(Arena *arena, Scratch *scratch, LLVMBuilderRef builder, LLVMValueRef phi) {
  Inside start = {LLVMGetOperand(phi, LLVMIsNull(LLVMGetOperand(phi, 0)) != 0), .is_fixed = true};
  if (LLVMIsAGetElementPtrInst(start.value)) {
    start = after_step(start, start.value);
    start.value = LLVMGetOperand(start.value, 0);
  }
  if (!start.is_fixed || !allocates_block(start.value) || !LLVMIsACallInst(start.value)) return false;
  LLVMBasicBlockRef made = LLVMGetInstructionParent(start.value), merged = LLVMGetInstructionParent(phi);
  if (made == merged || !scratch_dominates(scratch, made, merged)) return false;
  VEC(LLVMUseRef) uses = {0};
  EACH_USE(use, phi)
    if (is_dereference(use)) PUSH(arena, uses, use);
  EACH(use, uses) {
    LLVMPositionBuilderBefore(builder, LLVMGetUser(use));
    LLVMSetOperand(LLVMGetUser(use), operand_index(use), bytes_into(builder, start.value, start.offset));
  }
  return uses.count;
}

bool clear_headers(Arena *arena, Scratch *scratch, LLVMBuilderRef builder) {
  bool has_changed = false;
  ValueList choices = collect_instructions(arena, scratch_function(scratch), is_pointer_or_null);
  EACH(choice, choices) has_changed |= bypass_null(arena, scratch, builder, choice);
  ValueList allocations = collect_instructions(arena, scratch_function(scratch), allocates_block);
  EACH(allocation, allocations) {
    HeapBlock block = {arena, scratch, .allocation = allocation};
    if (!follow_pointer(&block, (Inside){allocation, .is_fixed = true}) || !keeps_its_address(&block)) continue;
    take_as_aligned(&block, builder);
    has_changed |= block.rounded.count || localize_header(&block, builder);
  }
  if (has_changed) scratch_changed(scratch);
  return has_changed;
}
