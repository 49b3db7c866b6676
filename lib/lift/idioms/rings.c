/* Buffers that a loop swaps or rotates. Each pointer is one of a ring of fixed bases, picked by the iteration.
 *
 * The pointers may live in phis or in memory, as the fields of two vectors do. The stores that rotate them stay in the
 * graph; only the loads learn what they will see. */
#include "../lifter.h"

static bool is_pointer_load(const Lifter *lifter, LLVMValueRef value) {
  return LLVMIsALoadInst(value) && value_type(lifter, value).kind == TYPE_POINTER;
}

bool same_cell(const Lifter *lifter, LLVMValueRef access, LLVMValueRef other) {
  Spot a = spot_of(lifter->module, access), b = spot_of(lifter->module, other);
  return a.root == b.root && a.offset == b.offset;
}

/* The last store in the block, before `end`, to the place that the load reads. */
static LLVMValueRef last_store(const Lifter *lifter, const Block *block, LLVMValueRef load, LLVMValueRef end) {
  LLVMValueRef last = NULL;
  EACH_INSTRUCTION(store, block->ref) {
    if (store == end) break;
    if (LLVMIsAStoreInst(store) && value_type(lifter, LLVMGetOperand(store, 0)).kind == TYPE_POINTER &&
        same_cell(lifter, store, load))
      last = store;
  }
  return last;
}

/* The block of the loop that stores to what the load reads, if each iteration passes through it once. */
static const Block *turning_block(Lifter *lifter, const LoopModel *loop, LLVMValueRef load) {
  const Block *root = cfg_block_of(lifter->cfg, spot_of(lifter->module, load).root);
  if (root && loop_contains(loop->loop, root)) return NULL;
  EACH(block, loop->loop->members)
    if (block->loop == loop->loop && last_store(lifter, block, load, NULL))
      return always_meets(lifter, loop->loop, loop->loop->header, block, &(Table){0}) ? block : NULL;
  return NULL;
}

/* The phi or load that gives the value as an iteration begins; null if there is none. */
static LLVMValueRef holder_of(Lifter *lifter, const LoopModel *loop, LLVMValueRef value) {
  value = through_exits(value);
  Block *block = cfg_block_of(lifter->cfg, value);
  if (!block || !loop_contains(loop->loop, block)) return NULL;
  if (LLVMIsAPHINode(value)) return block == loop->loop->header ? value : NULL;
  bool is_load = is_pointer_load(lifter, value) && !table_get(lifter->demoted, value);
  const Block *turn = is_load ? turning_block(lifter, loop, value) : NULL;
  if (!turn) return NULL;
  /* Only members of one loop are in the order of execution; an inner loop's body may be numbered after its exit. */
  bool is_before = member_of(loop->loop, block)->order < turn->order;
  LLVMValueRef store = is_before ? NULL : last_store(lifter, turn, value, value);
  return store ? holder_of(lifter, loop, LLVMGetOperand(store, 0)) : value;
}

/* The holder whose value this one has in the next iteration. */
static LLVMValueRef next_holder(Lifter *lifter, const LoopModel *loop, LLVMValueRef holder) {
  if (LLVMIsAPHINode(holder)) return holder_of(lifter, loop, incoming_value(holder, loop->loop->latch));
  LLVMValueRef store = last_store(lifter, turning_block(lifter, loop, holder), holder, NULL);
  return holder_of(lifter, loop, LLVMGetOperand(store, 0));
}

static bool same_holder(const Lifter *lifter, LLVMValueRef a, LLVMValueRef b) {
  return a == b || (LLVMIsALoadInst(a) && LLVMIsALoadInst(b) && same_cell(lifter, a, b));
}

static const Symbol *first_value(Lifter *lifter, const LoopModel *loop, LLVMValueRef holder) {
  if (LLVMIsALoadInst(holder)) {
    const Form *address = form_of(lifter, LLVMGetOperand(holder, 0));
    if (!is_fixed_address(address)) return NULL;
    table_put(lifter->arena, &lifter->turns, last_store(lifter, turning_block(lifter, loop, holder), holder, NULL),
              loop);
    return hoist_load(lifter, (HoistedLoad){holder, .address = address});
  }
  LLVMValueRef start = incoming_value(holder, loop->loop->preheader);
  const Form *form = form_of(lifter, start);
  bool is_plain = form && form->base->count == 1 && !form->base->row && !form->poly->count && !form->pending;
  return is_plain ? form->base->symbols[0] : symbol_of(lifter, start);
}

/* symbols[phase % count]. The least symbol comes first, so that all members of a ring have the same storage. */
static const Form *bank_form(Lifter *lifter, const Symbol *const *symbols, int count, const Poly *phase) {
  int least = 0;
  for (int i = 1; i < count; i++)
    if (symbols[i]->index < symbols[least]->index) least = i;
  Base base = {.count = count,
               .phase = poly_add(lifter->arena, phase, poly_constant(lifter->arena, (count - least) % count))};
  for (int i = 0; i < count; i++) base.symbols[i] = symbols[(least + i) % count];
  return form_create(lifter,
                     (Form){arena_copy(lifter->arena, &base, sizeof base), .poly = poly_constant(lifter->arena, 0)});
}

const Form *ring_form(Lifter *lifter, LLVMValueRef value, const LoopModel *loop) {
  LLVMValueRef holders[MAX_BANKS + 1] = {holder_of(lifter, loop, value)};
  int count = 0;
  bool is_in_memory = false;
  do {
    if (!holders[count] || count == MAX_BANKS) return NULL;
    is_in_memory |= LLVMIsALoadInst(holders[count]) != NULL;
    holders[count + 1] = next_holder(lifter, loop, holders[count]);
    count++;
  } while (!holders[count] || !same_holder(lifter, holders[count], holders[0]));
  /* The guard can read only what memory holds before the outermost loop. */
  if (is_in_memory && loop->parent->loop) {
    refuse(lifter, REFUSE_POINTER, terminator_of(loop->parent->loop->header));
    return NULL;
  }
  /* That is the load which the stores use, and which therefore runs in each whole iteration. */
  holders[0] = holders[count];
  const Symbol *symbols[MAX_BANKS];
  for (int i = 0; i < count; i++) {
    symbols[i] = first_value(lifter, loop, holders[i]);
    if (!symbols[i]) return NULL;
  }
  const Poly *phase = iteration_number(lifter, loop);
  const Form *own = bank_form(lifter, symbols, count, phase);
  for (int i = 0; i < count; i++)
    if (LLVMIsALoadInst(holders[i]))
      table_put(lifter->arena, &lifter->known_loads, holders[i],
                bank_form(lifter, symbols, count, poly_add(lifter->arena, phase, poly_constant(lifter->arena, i))));
  return own;
}

/* A load of a pointer that the loop around it rotates through memory. */
static const Form *rotated_form(Lifter *lifter, LLVMValueRef load) {
  const Block *block = cfg_block_of(lifter->cfg, load);
  EACH(loop, lifter->loops) {
    if (!loop->origin || !loop_contains(loop->loop, block) || !turning_block(lifter, loop, load)) continue;
    const Form *form = ring_form(lifter, load, loop), *address = form_of(lifter, LLVMGetOperand(load, 0));
    if (!form || !is_fixed_address(address)) return NULL;
    /* Hoisting it shows whether any other store can reach its place. */
    hoist_load(lifter, (HoistedLoad){load, .address = address});
    return form;
  }
  return NULL;
}

static const Form *bank_of(Lifter *lifter, const Form *form, int bank) {
  Base base = {{form->base->symbols[bank % form->base->count]}, .count = 1};
  return form_create(lifter,
                     (Form){arena_copy(lifter->arena, &base, sizeof base), form->poly, .pending = form->pending});
}

/* A load of a field of rotated objects: each object's field is a symbol. */
static const Form *field_form(Lifter *lifter, LLVMValueRef load) {
  const Form *address = form_of(lifter, LLVMGetOperand(load, 0));
  if (!address || address->base->count == 1 || address->base->row || !poly_is_invariant(address->poly)) return NULL;
  /* The first row of a table is no field. */
  if (!struct_type_of(lifter, load, &(int64_t){0})) return NULL;
  const Base *ring = address->base;
  const Symbol *symbols[MAX_BANKS];
  for (int bank = 0; bank < ring->count; bank++) {
    const Form *own = bank_of(lifter, address, bank);
    if (!is_fixed_address(own)) return NULL;
    symbols[bank] = hoist_load(lifter, (HoistedLoad){load, .address = own, .ring = ring, .bank = bank});
  }
  return bank_form(lifter, symbols, ring->count, ring->phase);
}

const Form *loaded_pointer_form(Lifter *lifter, LLVMValueRef load) {
  if (!is_pointer_load(lifter, load) || !is_inside(lifter, load) || table_get(lifter->demoted, load)) return NULL;
  const Form *form = table_get(&lifter->known_loads, load);
  if (!form) form = rotated_form(lifter, load);
  if (!form) form = field_form(lifter, load);
  if (!form) form = table_entry_form(lifter, load, form_of(lifter, LLVMGetOperand(load, 0)));
  if (form) table_put(lifter->arena, &lifter->known_loads, load, form);
  return form;
}

const Form *chosen_base_form(Lifter *lifter, const AffineCondition *condition, const Form *yes, const Form *no) {
  if (yes->base->count + no->base->count > 2 || yes->base->row || no->base->row || !poly_equal(yes->poly, no->poly) ||
      !set_depth(condition->set))
    return NULL;
  const Poly *phase = function_atom(lifter, isl_set_indicator_function(COPY(condition->set)));
  const Form *ring = bank_form(lifter, (const Symbol *[]){no->base->symbols[0], yes->base->symbols[0]}, 2, phase);
  const Obligation *pending =
      merge_obligations(lifter, merge_obligations(lifter, yes->pending, no->pending), condition->pending);
  return ring->base->phase ? form_create(lifter, (Form){ring->base, yes->poly, .pending = pending}) : NULL;
}

/* The ends of rotated vectors are taken to be equally far apart in all of them. */
const Form *ring_difference(Lifter *lifter, const Form *a, const Form *b, int64_t unit, LLVMValueRef culprit) {
  int count = a->base->count;
  int64_t lead;
  if (count != b->base->count || a->base->row || b->base->row ||
      !poly_is_constant(poly_sub(lifter->arena, b->base->phase, a->base->phase), &lead))
    return NULL;
  Form first = {0};
  for (int bank = 0; bank < count; bank++) {
    const Form *own = pointer_difference(lifter, bank_of(lifter, a, bank),
                                         bank_of(lifter, b, bank + (int)(lead % count) + count), unit);
    if (!own) return NULL;
    if (!bank) first = *own;
    const Poly *excess = poly_sub(lifter->arena, own->poly, first.poly);
    if (!excess) return NULL;
    first.pending = oblige(lifter, first.pending, excess, 0, 0, culprit);
  }
  return form_create(lifter, first);
}
