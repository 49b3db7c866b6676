/* Tables of row pointers that the region builds for itself. One loop fills the table, an entry an iteration, so a load
 * of entry e sees what iteration e stored: a place in one block, or that iteration's own allocation. If nothing else
 * uses the table it is dropped, and the rows are one array.
 *
 * The rows may be such tables again. And the first entry may be a *seed*, which is set before the loop, and from which
 * that takes the others:
 *
 *   row[0] = malloc(n * m * sizeof **row);
 *   for (i = 1; i < n; i++) row[i] = row[i - 1] + m; */
#include "../lifter.h"
#include "sluice/bridge_calls.h"

/* The entry of the first iteration lies at `start`, and the others `stride` bytes on. `field` is a place in those. */
typedef struct {
  int64_t start, stride, field;
} Entry;

static bool find_entry(Lifter *lifter, const Reference *reference, const LoopModel *loop, Entry *entry) {
  if (!loop->loop || reference->place.block->loop != loop) return false;
  const Poly *number = iteration_number(lifter, loop);
  entry->stride = 0;
  EACH(term, *reference->offset)
    if (term.degree == 1 && term.variables[0] == FIRST_COUNTER + loop->dim) entry->stride = term.coefficient;
  const Poly *rest = poly_sub(lifter->arena, reference->offset, poly_scale(lifter->arena, number, entry->stride));
  int64_t first;
  if (!poly_is_constant(rest, &first) || first < 0 || entry->stride <= 0) return false;
  entry->field = first % entry->stride;
  entry->start = first - entry->field;
  return true;
}

/* The form for another value of one counter; null if it has functions of counters. */
static const Form *at_counter(Lifter *lifter, const Form *form, int dim, const Poly *counter) {
  Arena *arena = lifter->arena;
  if (!form || poly_has_atoms(form->poly)) return NULL;
  Form result = {form->base, .poly = poly_substitute(arena, form->poly, FIRST_COUNTER + dim, counter)};
  for (const Obligation *old = form->pending; old; old = old->next) {
    const Poly *poly = poly_substitute(arena, old->poly, FIRST_COUNTER + dim, counter);
    if (!poly || old->is_guess || poly_has_atoms(old->poly)) return NULL;
    result.pending = oblige(lifter, result.pending, poly, old->low, old->high, old->culprit);
  }
  return form_create(lifter, result);
}

/* What the store wrote in the iteration with this counter. `outer` is that of the loop which has made the table, if
 * that has ended. */
static const Form *stored_form(Lifter *lifter, const Reference *store, const Poly *counter, const Poly *outer) {
  const LoopModel *loop = store->place.block->loop;
  const Form *form = form_of(lifter, LLVMGetOperand(store->instruction, 0));
  if (!form || form->base->count > 1 || form->base->row || form->base->instance) return NULL;
  Base base = *form->base;
  const Allocation *allocation = allocation_of(lifter, base.symbols[0]);
  bool is_own = allocation && allocation->block->loop == loop;
  if (outer && (!is_own || !poly_is_invariant(form->poly) || form->pending)) return NULL;
  if (is_own) base.instance = counter, base.outer_instance = outer;
  form = at_counter(lifter, form, loop->dim, counter);
  return form ? form_create(lifter,
                            (Form){arena_copy(lifter->arena, &base, sizeof base), form->poly, .pending = form->pending})
              : NULL;
}

static bool stores_pointer(const Reference *reference) {
  return LLVMIsAStoreInst(reference->instruction) && reference->type.kind == TYPE_POINTER;
}

static bool runs_in_each_iteration(Lifter *lifter, const Reference *store) {
  const Loop *loop = store->place.block->loop->loop;
  return always_meets(lifter, loop, loop->header, store->place.block->block, &(Table){0});
}

/* The store of a pointer to a fixed entry that is certain to come before the load; or null. */
static const Reference *seed_of(Lifter *lifter, const Allocation *table, ReferenceList references, LLVMValueRef load) {
  EACH(store, references)
    if (stores_pointer(store) && store->place.block->loop == table->block->loop && !lifter->state->is_scripted &&
        poly_is_constant(store->offset, &(int64_t){0}) &&
        scratch_dominates(lifter->scratch, store->place.block->block->ref, LLVMGetInstructionParent(load)) &&
        store->place.position < ((const Place *)table_get(&lifter->places, load))->position)
      return store;
  return NULL;
}

/* The fixed bytes by which the only user of a pointer moves it; or null. */
static const Form *step_after(Lifter *lifter, LLVMValueRef pointer) {
  LLVMUseRef use = LLVMGetFirstUse(pointer);
  LLVMValueRef gep = use && !LLVMGetNextUse(use) ? LLVMIsAGetElementPtrInst(LLVMGetUser(use)) : NULL, index;
  int64_t constant, scale;
  int count = gep ? decompose_gep(lifter->module, gep, &constant, &index, &scale, 1) : -1;
  if (count <= 0) return count ? NULL : form_create(lifter, (Form){.poly = poly_constant(lifter->arena, constant)});
  const Form *elements = exact_form(lifter, index, true);
  if (!elements || !poly_is_invariant(elements->poly)) return NULL;
  const Poly *bytes = poly_scale(lifter->arena, elements->poly, scale);
  return form_create(lifter, (Form){.poly = poly_add(lifter->arena, bytes, poly_constant(lifter->arena, constant)),
                                    .pending = elements->pending});
}

/* What a load is taken to see before the store of the loop is known: the seed, or the entry of the last iteration. */
static const Form *seeded_form(Lifter *lifter, LLVMValueRef load, const Form *address, const Reference *seed) {
  Arena *arena = lifter->arena;
  const Form *first = form_of(lifter, LLVMGetOperand(seed->instruction, 0));
  const Poly *distance = poly_sub(arena, address->poly, seed->offset);
  if (!first || !distance || first->base->count > 1 || first->base->row || !poly_is_invariant(first->poly)) return NULL;
  if (!distance->count) return first;
  const LoopModel *loop = block_model_of(lifter, load)->loop;
  const Poly *number = loop->parent == seed->place.block->loop ? iteration_number(lifter, loop) : NULL;
  const Form *step = number && poly_equal(distance, poly_scale(arena, number, type_bytes(seed->type)))
                         ? step_after(lifter, load)
                         : NULL;
  return step ? form_create(lifter,
                            (Form){first->base, poly_add(arena, first->poly, poly_mul(arena, step->poly, number)),
                                   .pending = merge_obligations(lifter, first->pending, step->pending)})
              : NULL;
}

/* The store of a loop that the load may see, and the number of the iteration that would have made it. */
static const Reference *store_for(Lifter *lifter, const Allocation *table, ReferenceList references,
                                  const Form *address, const Poly **number) {
  Arena *arena = lifter->arena;
  for (int i = references.count - 1; i >= 0; i--) {
    const Reference *store = references.items[i];
    const LoopModel *loop = store->place.block->loop;
    Entry entry;
    if (!stores_pointer(store) || loop->parent != table->block->loop || !find_entry(lifter, store, loop, &entry) ||
        (entry.start && lifter->state->is_scripted))
      continue;
    *number =
        poly_divide_exactly(arena, poly_sub(arena, address->poly, poly_constant(arena, entry.start + entry.field)),
                            poly_constant(arena, entry.stride));
    lifter->state->is_beyond_scripts |= *number && entry.start;
    if (*number) return store;
  }
  return NULL;
}

const Form *table_entry_form(Lifter *lifter, LLVMValueRef load, const Form *address) {
  Arena *arena = lifter->arena;
  const Base *base = address ? address->base : NULL;
  const Allocation *table =
      base && base->count == 1 && !base->row && !base->outer_instance ? allocation_of(lifter, base->symbols[0]) : NULL;
  const Place *place = table_get(&lifter->places, load);
  if (!table || !place || !poly_is_affine(lifter, address->poly) || (base->instance && lifter->state->is_scripted))
    return NULL;
  ReferenceList references = {0}, all = references_to(lifter, base);
  EACH(reference, all)
    if (reference->place.position < place->position) PUSH(arena, references, reference);
  const Poly *number = NULL;
  const Reference *store = store_for(lifter, table, references, address, &number);
  const Reference *seed = store || base->instance ? NULL : seed_of(lifter, table, references, load);
  const LoopModel *loop = store ? store->place.block->loop : NULL;
  const Form *form = seed ? seeded_form(lifter, load, address, seed) : NULL;
  if (store && runs_in_each_iteration(lifter, store)) {
    if (!loop_contains(loop->loop, place->block->block))
      form = stored_form(lifter, store, poly_add(arena, number, loop->origin), base->instance);
    else if (poly_equal(number, iteration_number(lifter, loop)) && !base->instance)
      form = form_of(lifter, LLVMGetOperand(store->instruction, 0));
  }
  if (!form) return NULL;
  lifter->state->is_beyond_scripts |= seed || base->instance;
  PUSH(arena, lifter->entries, (TableEntry){load, store ? store : seed});
  return form_create(
      lifter, (Form){form->base, form->poly, .pending = merge_obligations(lifter, form->pending, address->pending)});
}

static int64_t bytes_written(const Lifter *lifter, const Reference *write) {
  int64_t bytes = type_bytes(write->type);
  EACH(effect, lifter->effects)
    if (effect->write == write && effect->kind == EFFECT_BULK && !poly_is_constant(effect->length, &bytes))
      return INT32_MAX;
  return bytes;
}

/* Whether the reference is a load that has been given a form, or a write that cannot come between this one's store
 * and its load. */
static bool leaves_alone(Lifter *lifter, const Reference *reference, TableEntry known) {
  if (!reference->is_write) return table_get(&lifter->known_loads, reference->instruction) != NULL;
  const LoopModel *loop = known.store->place.block->loop;
  const Place *use = table_get(&lifter->places, known.load);
  Entry own, other;
  if (!find_entry(lifter, known.store, loop, &own) || !find_entry(lifter, reference, loop, &other) ||
      own.stride != other.stride || own.start != other.start || reference->base->instance)
    return false;
  int64_t end = other.field + bytes_written(lifter, reference);
  bool is_between =
      reference->place.position > known.store->place.position && reference->place.position < use->position;
  return end <= own.stride &&
         (!is_between || end <= own.field || other.field >= own.field + type_bytes(known.store->type));
}

/* Whether a seed and a loop fill the table, and all stores and loads follow the formula of that loop. */
static bool is_sound_with_seed(Lifter *lifter, ReferenceList references) {
  Arena *arena = lifter->arena;
  const Reference *store = NULL;
  EACH(reference, references) {
    if (reference->is_write && (!stores_pointer(reference) || reference->base->instance)) return false;
    if (reference->is_write) store = reference;
  }
  const Allocation *table = store ? allocation_of(lifter, store->base->symbols[0]) : NULL;
  const Reference *seed = store ? seed_of(lifter, table, references, store->instruction) : NULL;
  const LoopModel *loop = seed ? store->place.block->loop : NULL;
  Entry entry;
  if (!seed || loop->parent != table->block->loop || !find_entry(lifter, store, loop, &entry) ||
      !runs_in_each_iteration(lifter, store) || entry.stride != type_bytes(seed->type) ||
      poly_constant_term(seed->offset) + entry.stride != entry.start + entry.field)
    return false;
  const Poly *start = poly_constant(arena, entry.start + entry.field);
  EACH(reference, references) {
    if (reference == store) continue;
    const Poly *number =
        poly_divide_exactly(arena, poly_sub(arena, reference->offset, start), poly_constant(arena, entry.stride));
    const Form *due = number ? stored_form(lifter, store, poly_add(arena, number, loop->origin), NULL) : NULL;
    const Form *own = reference->is_write ? form_of(lifter, LLVMGetOperand(reference->instruction, 0))
                                          : table_get(&lifter->known_loads, reference->instruction);
    if (!forms_equal(due, own) || due->base->instance) return false;
    if (reference->is_write) commit(lifter, own->pending, reference->place.block);
  }
  /* Each entry is known from the one before, so the formula must hold for all of them. */
  commit(lifter, form_of(lifter, LLVMGetOperand(store->instruction, 0))->pending, store->place.block);
  return true;
}

static bool is_sound(Lifter *lifter, TableEntry known, ReferenceList references) {
  if (privacy_of(lifter, known.store->base->symbols[0]) != PRIVATE) return false;
  bool is_plain = true;
  EACH(reference, references) is_plain &= leaves_alone(lifter, reference, known);
  return is_plain || is_sound_with_seed(lifter, references);
}

static void give_up(Lifter *lifter, TableEntry known) {
  /* Without the loop that fills it, the table is one like any other. */
  const Place *use = table_get(&lifter->places, known.load);
  const LoopModel *filling = outermost_loop(known.store->place), *using = outermost_loop(*use);
  if (filling->loop && using->loop && using != filling)
    refuse(lifter, REFUSE_POINTER, known.store->instruction);
  else
    demote(lifter, known.load);
}

static void drop_table(Lifter *lifter, ReferenceList references, Table *dropped) {
  EACH(reference, references) table_add(lifter->arena, dropped, reference);
  EACH(effect, lifter->effects) {
    if (!effect->write || !table_get(dropped, effect->write)) continue;
    effect->is_needless = true;
    if (effect->read) table_add(lifter->arena, dropped, effect->read);
    table_add(lifter->arena, &lifter->table_stores, effect->write->instruction);
  }
}

/* A table of tables goes first, since those are private only without it. */
void settle_tables(Lifter *lifter) {
  Table dropped = {0};
  for (int depth = 0; depth < MAX_SOURCE_DEPTH && !lifter_has_failed(lifter); depth++)
    for (int round = 0; round < 2 && !lifter_has_failed(lifter); round++)
      EACH(known, lifter->entries) {
        if (allocation_of(lifter, known.store->base->symbols[0])->block->loop->depth != depth) continue;
        ReferenceList references = references_to(lifter, known.store->base);
        if (round)
          drop_table(lifter, references, &dropped);
        else if (!is_sound(lifter, known, references) && !lifter->refusal)
          give_up(lifter, known);
      }
  drop_references(lifter, &dropped);
}
