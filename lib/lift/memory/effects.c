/* Records what each instruction does to memory. */
#include "../lifter.h"

Place next_place(Lifter *lifter, BlockModel *block, const Edge *edge) {
  return (Place){lifter->position += 4, block, edge};
}

Effect *add_effect(Lifter *lifter, EffectKind kind, Place place, Condition condition) {
  Effect *effect = NEW(lifter->arena, Effect);
  *effect = (Effect){kind, place, .condition = condition};
  PUSH(lifter->arena, lifter->effects, effect);
  return effect;
}

Allocation *allocation_of(const Lifter *lifter, const Symbol *symbol) {
  EACH(allocation, lifter->allocations)
    if (allocation->symbol == symbol) return allocation;
  return NULL;
}

/* Where a pointer without a base comes from. Loops inside that place may well have one. */
static LLVMValueRef origin_of_pointer(Lifter *lifter, LLVMValueRef pointer, LLVMValueRef access) {
  LLVMValueRef origin = underlying_object(pointer);
  const Block *block = is_inside(lifter, origin) ? cfg_block_of(lifter->cfg, origin) : NULL;
  if (!block) return access;
  if (LLVMIsALoadInst(origin) && !form_of(lifter, LLVMGetOperand(origin, 0)))
    return origin_of_pointer(lifter, LLVMGetOperand(origin, 0), origin);
  LLVMValueRef start =
      LLVMIsAPHINode(origin) && block_is_header(block) ? incoming_value(origin, block->loop->preheader) : NULL;
  return start && !form_of(lifter, start) ? origin_of_pointer(lifter, start, origin) : origin;
}

static Reference *add_reference(Lifter *lifter, LLVMValueRef instruction, Place place, LLVMValueRef pointer,
                                bool is_write) {
  const Form *address = form_of(lifter, pointer);
  if (!address) {
    refuse_from_outside(lifter, REFUSE_POINTER, origin_of_pointer(lifter, pointer, instruction));
    return NULL;
  }
  commit(lifter, address->pending, place.block);
  Reference *reference = NEW(lifter->arena, Reference);
  *reference = (Reference){instruction, place, address->base, address->poly, .alignment = 1, .is_write = is_write};
  PUSH(lifter->arena, lifter->references, reference);
  return reference;
}

static void record_access(Lifter *lifter, Place place, LLVMValueRef access) {
  bool is_store = LLVMIsAStoreInst(access) != NULL;
  Reference *reference = add_reference(lifter, access, place, LLVMGetOperand(access, is_store), is_store);
  if (!reference) return;
  reference->type = value_type(lifter, is_store ? LLVMGetOperand(access, 0) : access);
  reference->alignment = (int)LLVMGetAlignment(access);
  table_put(lifter->arena, &lifter->references_by_value, access, reference);
  if (!is_store) return;
  Effect *effect = add_effect(lifter, EFFECT_STORE, place, place.block->condition);
  effect->write = reference;
  effect->value = LLVMGetOperand(access, 0);
}

/* A size in bytes or elements. One that is negative as a signed number can only fail to be allocated or copied. */
static const Poly *size_of(Lifter *lifter, BlockModel *block, LLVMValueRef value) {
  /* new[] asks for all of memory when its count is out of range. The guard leaves that case to the original. */
  bool is_saturated = opcode_of(value) == LLVMSelect && LLVMIsAConstantInt(LLVMGetOperand(value, 1)) &&
                      LLVMConstIntGetSExtValue(LLVMGetOperand(value, 1)) == -1;
  const AffineCondition *overflows = is_saturated ? condition_of(lifter, LLVMGetOperand(value, 0)) : NULL;
  if (overflows && !set_depth(overflows->set)) {
    commit(lifter, overflows->pending, block);
    const Check *check =
        exclude(lifter, isl_set_params(COPY(overflows->set)), value_location(lifter, value), "an array is too large");
    note_departure(lifter, check, (Place){lifter->position, block, NULL},
                   set_at_depth(COPY(overflows->set), block->loop->depth), true);
    value = LLVMGetOperand(value, 2);
  }
  const Form *form = exact_form(lifter, value, true);
  if (!form || poly_has_data(lifter, form->poly)) return NULL;
  commit(lifter, form->pending, block);
  return form->poly;
}

static void record_bulk(Lifter *lifter, Place place, LLVMValueRef call, CallKind kind) {
  Effect *effect = add_effect(lifter, EFFECT_BULK, place, place.block->condition);
  effect->target = call;
  effect->length = size_of(lifter, place.block, LLVMGetOperand(call, 2));
  effect->write = add_reference(lifter, call, place, LLVMGetOperand(call, 0), true);
  if (kind == CALL_MEMSET)
    effect->value = LLVMGetOperand(call, 1);
  else
    effect->read = add_reference(lifter, call, place, LLVMGetOperand(call, 1), false);
  if (!effect->length) refuse(lifter, REFUSE_BULK, call);
}

static const Poly *allocated_bytes(Lifter *lifter, Allocation *allocation) {
  LLVMValueRef instruction = allocation->instruction;
  CallKind kind = is_call(instruction) ? classify_call(instruction) : CALL_OPAQUE;
  const Poly *size = size_of(lifter, allocation->block, LLVMGetOperand(instruction, kind == CALL_ALIGNED_ALLOC));
  if (kind == CALL_CALLOC) {
    allocation->count = size;
    return poly_mul(lifter->arena, size, size_of(lifter, allocation->block, LLVMGetOperand(instruction, 1)));
  }
  if (kind != CALL_OPAQUE) return size;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(lifter->module);
  return poly_scale(lifter->arena, size, (int64_t)LLVMABISizeOfType(layout, LLVMGetAllocatedType(instruction)));
}

static void record_allocation(Lifter *lifter, Place place, LLVMValueRef instruction) {
  Symbol *symbol = add_named_symbol(lifter, SYMBOL_ALLOCATION, instruction, "temporary");
  Allocation *allocation = NEW(lifter->arena, Allocation);
  *allocation = (Allocation){instruction, symbol, .block = place.block};
  allocation->bytes = allocated_bytes(lifter, allocation);
  PUSH(lifter->arena, lifter->allocations, allocation);
  if (!is_call(instruction) || classify_call(instruction) != CALL_CALLOC) return;
  Effect *fill = add_effect(lifter, EFFECT_BULK, place, place.block->condition);
  fill->target = instruction;
  fill->length = allocation->bytes;
  fill->write = add_reference(lifter, instruction, place, instruction, true);
  if (!fill->length) refuse(lifter, REFUSE_BULK, instruction);
}

static void record_release(Lifter *lifter, LLVMValueRef call) {
  const Form *form = form_of(lifter, LLVMGetOperand(call, 0));
  Allocation *allocation =
      form && form->base->count == 1 && !form->base->row ? allocation_of(lifter, form->base->symbols[0]) : NULL;
  if (allocation)
    PUSH(lifter->arena, allocation->releases, call);
  else
    PUSH(lifter->arena, lifter->foreign_releases, call);
}

/* Saving and restoring the stack can be dropped with the arrays between them, if both are in the region. */
static void record_stack_call(Lifter *lifter, LLVMValueRef call) {
  LLVMValueRef save = LLVMGetNumArgOperands(call) ? LLVMGetOperand(call, 0) : call;
  bool is_local = is_inside(lifter, save) && is_call(save);
  EACH_USE(use, save) is_local &= is_call(LLVMGetUser(use)) && !is_used_after(lifter, use);
  if (!is_local) refuse(lifter, REFUSE_ALLOCATION, call);
}

void record_instruction(Lifter *lifter, BlockModel *block, LLVMValueRef instruction) {
  Place place = next_place(lifter, block, NULL);
  table_put(lifter->arena, &lifter->places, instruction, arena_copy(lifter->arena, &place, sizeof place));
  if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction)) record_access(lifter, place, instruction);
  if (LLVMIsAAllocaInst(instruction) || is_allocation_call(instruction)) record_allocation(lifter, place, instruction);
  /* Forms of phis are settled here, where the edges into their block are known. */
  bool has_form = LLVMIsAPHINode(instruction) && value_type(lifter, instruction).kind != TYPE_FLOAT;
  const Form *form = has_form ? form_of(lifter, instruction) : NULL;
  if (form) commit(lifter, form->pending, block);
  /* A pointer that is only handed on or freed may still belong to a ring or a table. */
  if (LLVMIsAStoreInst(instruction)) loaded_pointer_form(lifter, LLVMGetOperand(instruction, 0));
  if (LLVMIsALoadInst(instruction) && lifter->allocations.count) loaded_pointer_form(lifter, instruction);
  CallKind kind = is_call(instruction) ? classify_call(instruction) : CALL_OPAQUE;
  lifter->state->is_beyond_scripts |= is_beyond_scripts(instruction);
  if (kind >= CALL_MEMSET) record_bulk(lifter, place, instruction, kind);
  if (kind == CALL_FREE) record_release(lifter, instruction);
  if (kind == CALL_STACK) record_stack_call(lifter, instruction);
  if (kind == CALL_PURE && describe_callee(instruction).errno_effect)
    PUSH(lifter->arena, lifter->errno_calls, instruction);
}
