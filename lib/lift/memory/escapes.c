/* Finds the arrays whose contents nothing outside the region can see, and what becomes of their allocations. */
#include "../lifter.h"

/* Whether the instruction, which is given `pointer`, uses it only as an address that the model knows. */
static bool is_modelled_access(Lifter *lifter, LLVMValueRef user, LLVMValueRef pointer, const Symbol *base) {
  if (LLVMIsAStoreInst(user) && LLVMGetOperand(user, 0) == pointer) return false;
  const Form *form = is_inside(lifter, user) ? table_get(&lifter->forms, pointer) : NULL;
  if (!form || !form->base || form->base->count > 1 || form->base->row || form->base->symbols[0] != base) return false;
  EACH(load, lifter->hoisted)
    if (load.load == user) return false;
  return true;
}

/* An address that is only compared or subtracted cannot be turned back into a pointer. */
static bool is_only_measured(Lifter *lifter, LLVMValueRef address, const Symbol *base, Table *seen) {
  if (!table_add(lifter->arena, seen, address)) return true;
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (LLVMIsAPHINode(user) && is_only_measured(lifter, user, base, seen)) continue;
    bool is_distance = opcode_of(user) == LLVMSub;
    for (int i = 0; is_distance && i < 2; i++) {
      const Form *form = table_get(&lifter->forms, LLVMGetOperand(user, i));
      is_distance =
          LLVMIsAPtrToIntInst(LLVMGetOperand(user, i)) || (form && form->base && form->base->symbols[0] == base);
    }
    if (!LLVMIsAICmpInst(user) && !is_distance) return false;
  }
  return true;
}

static bool stays_private(Lifter *lifter, LLVMValueRef pointer, const Symbol *base, Table *seen) {
  if (!table_add(lifter->arena, seen, pointer)) return true;
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    /* Error paths are reached only from the original code, which has an allocation of its own. */
    if (base->kind == SYMBOL_ALLOCATION && !is_inside(lifter, user) && !is_used_after(lifter, use)) continue;
    CallKind kind = is_call(user) ? classify_call(user) : CALL_OPAQUE;
    bool is_harmless = LLVMIsAICmpInst(user) || kind == CALL_FREE || kind == CALL_LIFETIME || kind == CALL_IGNORED;
    if (LLVMIsAGetElementPtrInst(user) || LLVMIsAPHINode(user) || LLVMIsASelectInst(user))
      is_harmless = stays_private(lifter, user, base, seen);
    if (LLVMIsALoadInst(user) || LLVMIsAStoreInst(user) || kind >= CALL_MEMSET)
      is_harmless = is_modelled_access(lifter, user, pointer, base);
    if (table_get(&lifter->table_stores, user)) {
      is_harmless = true;
      EACH(entry, lifter->entries)
        if (entry.store->instruction == user) is_harmless &= stays_private(lifter, entry.load, base, seen);
    }
    if (LLVMIsAPtrToIntInst(user)) is_harmless = is_only_measured(lifter, user, base, seen);
    if (!is_harmless) return false;
  }
  return true;
}

/* Whether the region can run twice on one allocation. */
static bool runs_again(Lifter *lifter, LLVMValueRef allocation) {
  Table seen = {0};
  BlockList stack = {0};
  table_add(lifter->arena, &seen, cfg_block_of(lifter->cfg, allocation));
  PUSH(lifter->arena, stack, cfg_block(lifter->cfg, lifter->region->entry));
  while (stack.count) {
    const Block *block = stack.items[--stack.count];
    EACH(edge, block->out) {
      if (edge->to->ref == lifter->region->entry) return true;
      if (table_add(lifter->arena, &seen, edge->to)) PUSH(lifter->arena, stack, edge->to);
    }
  }
  return false;
}

static Privacy find_privacy(Lifter *lifter, const Symbol *base) {
  bool is_local = base->kind == SYMBOL_ALLOCATION;
  LLVMValueRef value = base->value;
  if (!is_local && (base->kind != SYMBOL_INPUT || !(LLVMIsAAllocaInst(value) || is_allocation_call(value))))
    return SHARED;
  if (table_get(lifter->demoted, value) || !lifter->state->may_use_heap ||
      !stays_private(lifter, value, base, &(Table){0}))
    return SHARED;
  EACH(reference, lifter->references)
    for (int bank = 0; bank < reference->base->count; bank++)
      if (reference->base->symbols[bank] == base && (reference->base->count > 1 || reference->base->row)) return SHARED;
  bool starts_zeroed = is_call(value) && classify_call(value) == CALL_CALLOC;
  return is_local || !(starts_zeroed || runs_again(lifter, value)) ? PRIVATE : PRIVATE_ACROSS_RUNS;
}

Privacy privacy_of(Lifter *lifter, const Symbol *base) {
  Privacy *known = table_get(&lifter->privacies, base);
  if (!known) {
    known = NEW(lifter->arena, Privacy);
    *known = find_privacy(lifter, base);
    table_put(lifter->arena, &lifter->privacies, base, known);
  }
  return *known;
}

static const Poly *outside_size(Lifter *lifter, LLVMValueRef value) {
  const Form *form = form_of(lifter, value);
  return form->base || !form->is_signed || form->pending ? opaque_form(lifter, value)->poly : form->poly;
}

const Poly *allocation_size(Lifter *lifter, const Symbol *base) {
  const Allocation *allocation = allocation_of(lifter, base);
  if (allocation) return allocation->bytes && poly_is_invariant(allocation->bytes) ? allocation->bytes : NULL;
  LLVMValueRef value = base->value;
  CallKind kind = is_call(value) ? classify_call(value) : CALL_OPAQUE;
  const Poly *size = outside_size(lifter, LLVMGetOperand(value, kind == CALL_ALIGNED_ALLOC));
  if (kind == CALL_CALLOC) return poly_mul(lifter->arena, size, outside_size(lifter, LLVMGetOperand(value, 1)));
  if (kind != CALL_OPAQUE) return size;
  return poly_scale(lifter->arena, size,
                    (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(lifter->module), LLVMGetAllocatedType(value)));
}

static bool is_referenced(Lifter *lifter, const Symbol *symbol) {
  TaskletList tasklets = scope_tasklets(lifter->state, lifter->state->root);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->symbol == symbol) return true;
  EACH(container, lifter->state->containers)
    for (int i = 0; container->storage == STORAGE_MEMORY && i < container->base_count; i++)
      if (container->bases[i] == symbol) return true;
  return false;
}

/* An allocation that is still needed runs once, in the guard, and is freed by code outside the region. */
static void keep_allocation(Lifter *lifter, Allocation *allocation) {
  Symbol *symbol = allocation->symbol;
  const Poly *bytes = allocation_size(lifter, symbol);
  LLVMValueRef instruction = allocation->instruction;
  bool is_alignment_fixed = !is_call(instruction) || classify_call(instruction) != CALL_ALIGNED_ALLOC ||
                            LLVMIsAConstantInt(LLVMGetOperand(instruction, 0));
  if (!bytes || !is_call(instruction) || !is_alignment_fixed || allocation->block->loop->loop ||
      !block_always_runs(allocation->block)) {
    refuse(lifter, REFUSE_ALLOCATION, instruction);
    return;
  }
  EACH(release, allocation->releases) refuse(lifter, REFUSE_ALLOCATION, release);
  symbol->allocated = true;
  symbol->product = bytes;
  symbol->when = KEEP(lifter->arena, isl_set_params(COPY(block_domain(lifter, allocation->block))));
}

void settle_allocations(Lifter *lifter) {
  EACH(allocation, lifter->allocations) {
    bool is_needed = is_referenced(lifter, allocation->symbol);
    if (is_needed) keep_allocation(lifter, allocation);
    EACH(container, lifter->state->containers)
      if (container->storage == STORAGE_TRANSIENT && container->bases[0] == allocation->symbol) {
        container->was_allocated = !is_needed && is_call(allocation->instruction);
        container->was_in_loop = allocation->block->loop->loop != NULL;
      }
  }
}
