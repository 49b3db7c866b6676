/* Runs the steps of one attempt to lift a region. */
#include "lifter.h"
#include "sluice/cost.h"
#include "sluice/fortran.h"

#include <llvm-c/DebugInfo.h>

/* A nest that is too large for the passes can still be shown, and be watched. */
enum { MAX_NEST_TASKLETS = 3200 };

void refuse(Lifter *lifter, RefusalKind kind, LLVMValueRef culprit) {
  Refusal *refusal = arena_copy(lifter->arena, &(Refusal){kind, culprit}, sizeof(Refusal));
  if (culprit) table_put(lifter->arena, lifter->refusals, LLVMGetInstructionParent(culprit), refusal);
  if (!lifter->refusal || culprit) lifter->refusal = refusal;
}

void refuse_from_outside(Lifter *lifter, RefusalKind kind, LLVMValueRef culprit) {
  const Place *place = table_get(&lifter->places, culprit);
  const LoopModel *nest = place ? outermost_loop(*place) : NULL;
  if (!nest || nest == place->block->loop) {
    refuse(lifter, kind, culprit);
    return;
  }
  lifter->refusal = arena_copy(lifter->arena, &(Refusal){kind, culprit}, sizeof(Refusal));
  table_put(lifter->arena, lifter->refusals, nest->loop->header->ref, lifter->refusal);
}

void demote(Lifter *lifter, LLVMValueRef value) {
  if (table_add(lifter->arena, lifter->demoted, value))
    lifter->must_retry = true;
  else if (!lifter->must_retry)
    refuse(lifter, REFUSE_INSTRUCTION, is_inside(lifter, value) ? value : NULL);
}

bool lifter_has_failed(const Lifter *lifter) {
  return lifter->must_retry || lifter->refusal || budget_failed(lifter->state->isl);
}

bool is_inside(const Lifter *lifter, LLVMValueRef value) {
  if (!LLVMIsAInstruction(value)) return false;
  LLVMBasicBlockRef block = LLVMGetInstructionParent(value);
  return table_get(&lifter->inside, block) && !(block == lifter->region->entry && LLVMIsAPHINode(value)) &&
         !(block == lifter->region->last && LLVMIsATerminatorInst(value));
}

static void find_blocks_after(Lifter *lifter) {
  BlockList stack = {0};
  PUSH(lifter->arena, stack, cfg_block(lifter->cfg, lifter->region->last));
  while (stack.count) {
    const Block *block = stack.items[--stack.count];
    EACH(edge, block->out)
      if (edge->to->ref != lifter->region->entry && table_add(lifter->arena, &lifter->after_region, edge->to->ref))
        PUSH(lifter->arena, stack, edge->to);
  }
}

bool is_used_after(const Lifter *lifter, LLVMUseRef use) {
  LLVMValueRef user = LLVMGetUser(use);
  if (!LLVMIsAPHINode(user))
    return user == LLVMGetBasicBlockTerminator(lifter->region->last) ||
           table_get(&lifter->after_region, LLVMGetInstructionParent(user));
  unsigned index = 0;
  while (LLVMGetOperandUse(user, index) != use) index++;
  LLVMBasicBlockRef from = LLVMGetIncomingBlock(user, index);
  return from == lifter->region->last || table_get(&lifter->after_region, from);
}

Type value_type(const Lifter *lifter, LLVMValueRef value) {
  Type type = {0};
  type_of(lifter->module, LLVMTypeOf(value), &type);
  return type;
}

const char *value_name(Lifter *lifter, LLVMValueRef value, const char *otherwise) {
  char name[80];
  return source_name(value, NAME_IN_SOURCE, name, sizeof name) ? arena_format(lifter->arena, "%s", name) : otherwise;
}

Symbol *add_named_symbol(Lifter *lifter, SymbolKind kind, LLVMValueRef value, const char *otherwise) {
  State *state = lifter->state;
  const char *name = value_name(lifter, value, otherwise);
  Symbol *symbol = state_add_symbol(state, kind, value_type(lifter, value),
                                    LLVMIsNull(value) ? "null" : state_unique_name(state, name));
  symbol->value = value;
  char buffer[80];
  const char *former = source_name(value, NAME_OF_VERSION_1, buffer, sizeof buffer)
                           ? arena_format(lifter->arena, "%s", buffer)
                           : otherwise;
  if (strcmp(former, name) != 0) symbol->former_name = state_unique_name(state, former);
  return symbol;
}

Location value_location(Lifter *lifter, LLVMValueRef value) {
  return location_of(lifter->arena, LLVMIsAInstruction(value) ? LLVMInstructionGetDebugLoc(value) : NULL);
}

static void refuse_foreign_releases(Lifter *lifter) {
  EACH(release, lifter->foreign_releases) refuse(lifter, REFUSE_ALLOCATION, release);
}

int count_nests(const Lifter *lifter) {
  int count = 0;
  EACH(loop, lifter->loops) count += loop->parent == lifter->top;
  return count;
}

static void check_size(Lifter *lifter) {
  State *state = lifter->state;
  if (isl_set_dim(state->context, isl_dim_param) > MAX_SYMBOLS ||
      scope_tasklets(state, state->root).count > (count_nests(lifter) > 1 ? MAX_TASKLETS : MAX_NEST_TASKLETS))
    refuse(lifter, REFUSE_LARGE, NULL);
}

State *lift_region(Lifter *lifter) {
  static void (*const steps[])(Lifter *) = {
      find_blocks_after,   walk_region,         refuse_foreign_releases,
      guess_values,        check_size,          drop_silent_stores,
      settle_tables,       settle_index_tables, settle_hoisted_loads,
      bound_thread_shares, assume_like_polly,   discharge_assumptions,
      compare_with_polly,  unify_bases,         split_allocations,
      unfold_flat_loops,   equate_row_lengths,  expand_bulk_effects,
      build_containers,    keep_parts_apart,    simplify_violations,
      find_variables,      build_tasklets,      settle_allocations,
      find_overlaps,       extract_inspectors,  check_size,
      order_loads,         find_lifetimes,      find_unobserved_arrays,
  };
  EACH(block, lifter->region->blocks) table_add(lifter->arena, &lifter->inside, block);
  for (int i = 0; i < LENGTH(steps) && !lifter_has_failed(lifter); i++) steps[i](lifter);
  if (budget_failed(lifter->state->isl)) {
    lifter->must_retry = false;
    lifter->refusal = NULL;
    refuse(lifter, budget_misuse(lifter->state->isl) ? REFUSE_ISL : REFUSE_BUDGET, NULL);
  }
  if (lifter_has_failed(lifter)) return NULL;
  add_entry_bounds(lifter->state);
  lifter->state->lifted = lifter->state->root;
  return lifter->state;
}
