/* Locals that are never alive together share their place on the stack. The graph has no lifetime markers, so the new
 * code marks such a local as alive for all of the state if it uses it, and else for none of it. */
#include "../lifter.h"
#include "../survey.h"
#include "sluice/bridge_versions.h"

typedef enum { MARKS_NOTHING, MARKS_START, MARKS_END } Mark;

static Mark mark_of(LLVMValueRef instruction, LLVMValueRef local) {
  if (!is_call(instruction) || classify_call(instruction) != CALL_LIFETIME || marked_local(instruction) != local)
    return MARKS_NOTHING;
  return strstr(callee_name(instruction), ".start") ? MARKS_START : MARKS_END;
}

static Mark last_mark(LLVMBasicBlockRef block, LLVMValueRef local) {
  Mark last = MARKS_NOTHING;
  EACH_INSTRUCTION(instruction, block) {
    Mark own = mark_of(instruction, local);
    if (own) last = own;
  }
  return last;
}

static Lifetime lifetime_of(Lifter *lifter, LLVMValueRef local) {
  Table marked = {0}, alive_at_end = {0};
  BasicBlockList pending = {0};
  bool has_start = false, starts_inside = false;
  EACH_USE(use, local) {
    LLVMValueRef user = LLVMGetUser(use);
    Mark mark = mark_of(user, local);
    has_start |= mark == MARKS_START;
    starts_inside |= mark == MARKS_START && is_inside(lifter, user);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(user);
    if (mark && table_add(lifter->arena, &marked, block) && last_mark(block, local) == MARKS_START)
      PUSH(lifter->arena, pending, block);
  }
  Lifetime lifetime = {local, .is_irregular = !has_start};
  while (pending.count) {
    LLVMBasicBlockRef block = pending.items[--pending.count];
    if (!table_add(lifter->arena, &alive_at_end, block)) continue;
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++) {
      LLVMBasicBlockRef next = LLVMGetSuccessor(terminator, i);
      lifetime.is_alive_before |= next == lifter->region->entry;
      if (!table_get(&marked, next)) PUSH(lifter->arena, pending, next);
    }
  }
  lifetime.is_alive_after = table_get(&alive_at_end, lifter->region->last) != NULL;
  lifetime.is_irregular |= lifetime.is_alive_before && starts_inside;
  return lifetime;
}

static bool may_touch(Lifter *lifter, LLVMValueRef local) {
  EACH(reference, lifter->references) {
    if (reference->container->storage != STORAGE_MEMORY) continue;
    const Base *base = reference->base;
    for (int bank = 0; bank < base->count; bank++)
      if (scratch_objects_may_alias(lifter->scratch, base->row ? base->value : base->symbols[bank]->value, local))
        return true;
  }
  return false;
}

/* A state that used two such locals would need both at once, so the region ends between them. */
void find_lifetimes(Lifter *lifter) {
  enum { LITTLE_STACK = 256 };
  uint64_t ended = 0, added = 0;
  Table used = {0}, seen = {0};
  EACH(block, lifter->region->blocks)
    EACH_INSTRUCTION(marker, block) {
      LLVMValueRef local = is_call(marker) && classify_call(marker) == CALL_LIFETIME ? marked_local(marker) : NULL;
      if (!local || !LLVMIsAAllocaInst(local) || is_inside(lifter, local)) continue;
      if (table_add(lifter->arena, &seen, local)) {
        Lifetime lifetime = lifetime_of(lifter, local);
        lifetime.is_used = may_touch(lifter, local);
        if (lifetime.is_used && is_static_alloca(local)) table_add(lifter->arena, &used, local);
        PUSH(lifter->arena, lifter->lifetimes, lifetime);
      }
      if (!table_get(&used, local)) continue;
      if (mark_of(marker, local) == MARKS_END)
        ended += local_bytes(local);
      else
        added += MIN(ended, local_bytes(local));
      if (added <= (lifter->state->may_use_stack ? LITTLE_STACK : 0)) continue;
      refuse(lifter, REFUSE_FRAME, marker);
      return;
    }
}
