/* Tables of row pointers that the region builds for itself. One loop fills the table, an entry an iteration, so a load
 * of entry e sees what iteration e stored: a place in one block, or that iteration's own allocation. If nothing else
 * uses the table it is dropped, and the rows are one array. */
#include "../lifter.h"

/* The bytes from the entry of one iteration to the next, and the place of the reference in its entry. */
typedef struct {
  int64_t stride, field;
} Entry;

static bool find_entry(Lifter *lifter, const Reference *reference, const LoopModel *loop, Entry *entry) {
  if (!loop->loop || reference->place.block->loop != loop) return false;
  const Poly *number = iteration_number(lifter, loop);
  entry->stride = 0;
  EACH(term, *reference->offset)
    if (term.degree == 1 && term.variables[0] == FIRST_COUNTER + loop->dim) entry->stride = term.coefficient;
  const Poly *rest = poly_sub(lifter->arena, reference->offset, poly_scale(lifter->arena, number, entry->stride));
  return poly_is_constant(rest, &entry->field) && entry->field >= 0 && entry->field < entry->stride;
}

static const Obligation *substitute_in(Lifter *lifter, const Obligation *pending, int variable, const Poly *value,
                                       bool *is_valid) {
  const Obligation *result = NULL;
  for (; pending; pending = pending->next) {
    const Poly *poly = poly_substitute(lifter->arena, pending->poly, variable, value);
    *is_valid &= poly && !pending->is_guess;
    if (poly) result = oblige(lifter, result, poly, pending->low, pending->high, pending->culprit);
  }
  return result;
}

/* What the store wrote in the iteration with this counter. */
static const Form *stored_form(Lifter *lifter, const Reference *store, const Poly *counter) {
  const LoopModel *loop = store->place.block->loop;
  const Form *form = form_of(lifter, LLVMGetOperand(store->instruction, 0));
  if (!form || form->base->count > 1 || form->base->row || form->base->instance || poly_has_atoms(form->poly))
    return NULL;
  for (const Obligation *at = form->pending; at; at = at->next)
    if (poly_has_atoms(at->poly)) return NULL;
  Base base = *form->base;
  const Allocation *allocation = allocation_of(lifter, base.symbols[0]);
  if (allocation && allocation->block->loop == loop) base.instance = counter;
  bool is_valid = true;
  Form result = {arena_copy(lifter->arena, &base, sizeof base),
                 poly_substitute(lifter->arena, form->poly, FIRST_COUNTER + loop->dim, counter),
                 .pending = substitute_in(lifter, form->pending, FIRST_COUNTER + loop->dim, counter, &is_valid)};
  return is_valid ? form_create(lifter, result) : NULL;
}

const Form *table_entry_form(Lifter *lifter, LLVMValueRef load, const Form *address) {
  Arena *arena = lifter->arena;
  const Allocation *table = address && address->base->count == 1 && !address->base->row && !address->base->instance
                                ? allocation_of(lifter, address->base->symbols[0])
                                : NULL;
  const Place *place = table_get(&lifter->places, load);
  if (!table || !place || !poly_is_affine(lifter, address->poly)) return NULL;
  ReferenceList references = references_to(lifter, address->base);
  for (int i = references.count - 1; i >= 0; i--) {
    const Reference *store = references.items[i];
    const LoopModel *loop = store->place.block->loop;
    Entry entry;
    if (!LLVMIsAStoreInst(store->instruction) || store->type.kind != TYPE_POINTER ||
        store->place.position > place->position || loop->parent != table->block->loop ||
        !find_entry(lifter, store, loop, &entry))
      continue;
    const Poly *number = poly_divide_exactly(arena, poly_sub(arena, address->poly, poly_constant(arena, entry.field)),
                                             poly_constant(arena, entry.stride));
    if (!number) continue;
    bool is_inside_loop = loop_contains(loop->loop, place->block->block);
    if ((is_inside_loop && !poly_equal(number, iteration_number(lifter, loop))) ||
        !always_meets(lifter, loop->loop, loop->loop->header, store->place.block->block, &(Table){0}))
      return NULL;
    const Form *form = is_inside_loop ? form_of(lifter, LLVMGetOperand(store->instruction, 0))
                                      : stored_form(lifter, store, poly_add(arena, number, loop->origin));
    if (!form) return NULL;
    PUSH(arena, lifter->entries, (TableEntry){load, store});
    return form_create(
        lifter, (Form){form->base, form->poly, .pending = merge_obligations(lifter, form->pending, address->pending)});
  }
  return NULL;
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
      own.stride != other.stride)
    return false;
  int64_t end = other.field + bytes_written(lifter, reference);
  bool is_between =
      reference->place.position > known.store->place.position && reference->place.position < use->position;
  return end <= own.stride &&
         (!is_between || end <= own.field || other.field >= own.field + type_bytes(known.store->type));
}

void settle_tables(Lifter *lifter) {
  Table dropped = {0};
  for (int round = 0; round < 2 && !lifter_has_failed(lifter); round++)
    EACH(known, lifter->entries) {
      ReferenceList references = references_to(lifter, known.store->base);
      bool is_sound = round || privacy_of(lifter, known.store->base->symbols[0]) == PRIVATE;
      EACH(reference, references) {
        is_sound &= leaves_alone(lifter, reference, known);
        if (round) table_add(lifter->arena, &dropped, reference);
      }
      if (is_sound || lifter->refusal) continue;
      /* Without the loop that fills it, the table is one like any other. */
      const Place *use = table_get(&lifter->places, known.load);
      if (outermost_loop(*use) != outermost_loop(known.store->place) && outermost_loop(*use)->loop)
        refuse(lifter, REFUSE_POINTER, known.store->instruction);
      else
        demote(lifter, known.load);
    }
  EACH(effect, lifter->effects) {
    if (!effect->write || !table_get(&dropped, effect->write)) continue;
    effect->is_needless = true;
    if (effect->read) table_add(lifter->arena, &dropped, effect->read);
    table_add(lifter->arena, &lifter->table_stores, effect->write->instruction);
  }
  drop_references(lifter, &dropped);
}
