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

/* Error paths are reached only from the original code, which has an allocation of its own. */
static bool is_only_in_original(Lifter *lifter, LLVMUseRef use, const Symbol *base) {
  return base->kind == SYMBOL_ALLOCATION && !is_inside(lifter, LLVMGetUser(use)) && !is_used_after(lifter, use);
}

enum { MAX_PAIRS = 64 };

/* A proof that two addresses lie in one object. A pair that it meets again, round a loop, is taken to. */
typedef struct {
  Lifter *lifter;
  const Symbol *base;
  LLVMValueRef pairs[MAX_PAIRS][2];
  int count;
} Proof;

/* Where an address starts, as far as that can be told without a choice. */
static LLVMValueRef start_of(const Proof *proof, LLVMValueRef address) {
  for (;; address = LLVMGetOperand(address, 0)) {
    const Form *form = table_get(&proof->lifter->forms, address);
    if (!form) form = table_get(&proof->lifter->known_loads, address);
    const Base *own = form ? form->base : NULL;
    if (own && own->count == 1 && !own->row && own->symbols[0] == proof->base) return proof->base->value;
    if (!LLVMIsAPtrToIntInst(address) && !LLVMIsAGetElementPtrInst(address)) return address;
  }
}

static bool is_choice(LLVMValueRef value) { return LLVMIsAPHINode(value) || LLVMIsASelectInst(value); }

/* Of two choices, the later one is taken apart first, since it may well choose the other. */
static bool comes_later(const Proof *proof, LLVMValueRef a, LLVMValueRef b) {
  if (!is_choice(a) || !is_choice(b)) return is_choice(a);
  int first = cfg_block_of(proof->lifter->cfg, a)->order, second = cfg_block_of(proof->lifter->cfg, b)->order;
  return first == second ? LLVMIsASelectInst(a) != NULL : !first || (second && first > second);
}

/* What `other` is whenever the choice takes that operand. */
static LLVMValueRef counterpart(LLVMValueRef choice, int operand, LLVMValueRef other) {
  if (LLVMIsASelectInst(choice) && LLVMIsASelectInst(other) && LLVMGetOperand(choice, 0) == LLVMGetOperand(other, 0))
    return LLVMGetOperand(other, (unsigned)operand);
  if (!LLVMIsAPHINode(choice) || !LLVMIsAPHINode(other) ||
      LLVMGetInstructionParent(choice) != LLVMGetInstructionParent(other))
    return other;
  return incoming_value(other, &(Block){.ref = LLVMGetIncomingBlock(choice, (unsigned)operand)});
}

static bool lie_in_one_object(Proof *proof, LLVMValueRef a, LLVMValueRef b) {
  a = start_of(proof, a);
  b = start_of(proof, b);
  if (a == b || (LLVMIsNull(a) && LLVMIsNull(b))) return true;
  for (int i = 0; i < proof->count; i++)
    if (proof->pairs[i][0] == a && proof->pairs[i][1] == b) return true;
  if (proof->count == MAX_PAIRS || (!is_choice(a) && !is_choice(b))) return false;
  proof->pairs[proof->count][0] = a;
  proof->pairs[proof->count++][1] = b;
  LLVMValueRef choice = comes_later(proof, a, b) ? a : b, other = choice == a ? b : a;
  for (int i = LLVMIsASelectInst(choice) != NULL; i < LLVMGetNumOperands(choice); i++)
    if (!lie_in_one_object(proof, LLVMGetOperand(choice, (unsigned)i), counterpart(choice, i, other))) return false;
  return true;
}

/* An integer that is made from an address can be turned back into a pointer, also if it is an offset from another
 * object, or is only found equal to some number. A distance or an order within one object cannot. */
static bool is_only_measured(Lifter *lifter, LLVMValueRef address, const Symbol *base, Table *seen) {
  if (!table_add(lifter->arena, seen, address)) return true;
  EACH_USE(use, address) {
    LLVMValueRef user = LLVMGetUser(use);
    if (is_only_in_original(lifter, use, base)) continue;
    if (LLVMIsAPHINode(user) && is_only_measured(lifter, user, base, seen)) continue;
    if (opcode_of(user) != LLVMSub && !LLVMIsAICmpInst(user)) return false;
    LLVMValueRef left = LLVMGetOperand(user, 0), right = LLVMGetOperand(user, 1);
    bool is_null_test = LLVMIsAICmpInst(user) && LLVMIsNull(right);
    if (!is_null_test && !lie_in_one_object(&(Proof){lifter, .base = base}, left, right)) return false;
  }
  return true;
}

static bool stays_private(Lifter *lifter, LLVMValueRef pointer, const Symbol *base, Table *seen) {
  if (!table_add(lifter->arena, seen, pointer)) return true;
  EACH_USE(use, pointer) {
    LLVMValueRef user = LLVMGetUser(use);
    if (is_only_in_original(lifter, use, base)) continue;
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
  const LibraryFunction *function = library_function(instruction);
  LLVMValueRef source = scratch_source(lifter->scratch);
  bool is_replaced = function->quiet && !(may_call(source, function->name) && may_call(source, function->quiet));
  if (is_replaced || !function->release || !may_call(source, function->release))
    refuse(lifter, REFUSE_ALLOCATION, instruction);
  EACH(release, allocation->releases) refuse(lifter, REFUSE_ALLOCATION, release);
  symbol->allocated = true;
  symbol->product = bytes;
  symbol->when = KEEP(lifter->arena, isl_set_params(COPY(block_domain(lifter, allocation->block))));
}

/* The model reads a size as a signed number. One that is negative then is far too large for the library, which fails.
 */
static void require_valid_size(Lifter *lifter, const Allocation *allocation, const Poly *size) {
  State *state = lifter->state;
  int64_t constant, most = INT64_MAX >> (64 - allocation->symbol->type.bits);
  if (!size || !poly_is_invariant(size) || (poly_is_constant(size, &constant) && constant >= 0 && constant <= most))
    return;
  isl_set *runs = isl_set_from_params(isl_set_params(COPY(block_domain(lifter, allocation->block))));
  Footprint range = {KEEP(lifter->arena, isl_set_fix_si(set_at_depth(runs, 1), isl_dim_set, 0, 1)), .stride = {size}};
  EACH(old, state->checks)
    if (old->range && !old->low && old->high == most && poly_equal(old->range->stride[0], size) &&
        isl_set_plain_is_equal(old->range->points, range.points) == isl_bool_true)
      return;
  Check *check = state_add_check(state, CHECK_RANGE, value_location(lifter, allocation->instruction),
                                 "an allocation is too large");
  check->range = arena_copy(lifter->arena, &range, sizeof range);
  check->high = most;
}

void settle_allocations(Lifter *lifter) {
  EACH(allocation, lifter->allocations) {
    bool is_needed = is_referenced(lifter, allocation->symbol);
    if (is_needed) keep_allocation(lifter, allocation);
    if (is_call(allocation->instruction)) {
      require_valid_size(lifter, allocation, allocation->count);
      if (!is_needed) require_valid_size(lifter, allocation, allocation->bytes);
    }
    EACH(container, lifter->state->containers)
      if (container->storage == STORAGE_TRANSIENT && container->bases[0] == allocation->symbol) {
        container->was_allocated = !is_needed && is_call(allocation->instruction);
        container->was_in_loop = allocation->block->loop->loop != NULL;
      }
  }
}
