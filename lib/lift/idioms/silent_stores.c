/* Stores of a pointer that its place most likely holds already. Assigning one vector to another ends with
 *
 *   u.end = u.begin + (v.end - v.begin);
 *
 * which changes nothing if the two are equally long, as the grids of a time step are. A version of the region assumes
 * that and drops the store, so that the ends of both stay symbols. */
#include "../lifter.h"

/* The bytes by which the pointer that the load gives lies beyond `stored`; null unless that is a known invariant. */
static const Poly *excess_over(Lifter *lifter, LLVMValueRef load, const Form *stored) {
  const Form *old = form_of(lifter, load);
  if (!old) return NULL;
  EACH(row, lifter->row_lengths)
    if (bases_equal(row.end, old->base) && bases_equal(row.start, stored->base))
      return poly_sub(lifter->arena, row.bytes, stored->poly);
  bool is_related = bases_equal(old->base, stored->base) ||
                    (!old->base->row && !stored->base->row && has_known_distance(lifter, old->base, stored->base));
  const Form *excess = is_related ? pointer_difference(lifter, old, stored, 0) : NULL;
  return excess ? excess->poly : NULL;
}

/* The values of the symbols for which the store changes its place; null if they are not known. */
static isl_set *changes_where(Lifter *lifter, const Effect *store) {
  const Form *stored = form_of(lifter, store->value);
  EACH(load, lifter->references) {
    if (!stored || !LLVMIsALoadInst(load->instruction) || load->type.kind != TYPE_POINTER ||
        load->place.position > store->place.position || load->place.block->loop != store->place.block->loop ||
        !bases_equal(load->base, store->write->base) || !poly_equal(load->offset, store->write->offset))
      continue;
    const Poly *excess = excess_over(lifter, load->instruction, stored);
    if (!poly_is_affine(lifter, excess) || poly_depth(lifter, excess)) continue;
    EACH(term, *excess) learn_unit(lifter, excess, MAX(term.coefficient, -term.coefficient));
    lifter->must_retry |= lifter->has_new_units;
    isl_set *changes = KEEP(lifter->arena, isl_set_params(isl_pw_aff_non_zero_set(poly_function(lifter, excess, 0))));
    if (isl_set_plain_is_universe(changes) != isl_bool_false) return NULL;
    commit(lifter, stored->pending, store->place.block);
    return changes;
  }
  return NULL;
}

void drop_silent_stores(Lifter *lifter) {
  Table dropped = {0};
  EACH(effect, lifter->effects) {
    if (!lifter->follows_usual_paths || effect->kind != EFFECT_STORE || effect->write->type.kind != TYPE_POINTER ||
        !effect->place.block->loop->loop || table_get(&lifter->turns, effect->write->instruction))
      continue;
    isl_set *changes = changes_where(lifter, effect);
    if (!changes) continue;
    LLVMValueRef store = effect->write->instruction;
    const Check *check = exclude(lifter, COPY(changes), value_location(lifter, store), "an array changes its size");
    note_departure(lifter, check, effect->place,
                   isl_set_intersect_params(COPY(block_domain(lifter, effect->place.block)), COPY(changes)), true);
    add_to_version(lifter, SIZES_ARE_EQUAL);
    effect->is_needless = true;
    table_add(lifter->arena, &dropped, effect->write);
    table_add(lifter->arena, &lifter->table_stores, store);
  }
  drop_references(lifter, &dropped);
}

const Form *silent_phi_form(Lifter *lifter, LLVMValueRef phi, const LoopModel *loop) {
  if (!lifter->follows_usual_paths) return NULL;
  const Form *first = form_of(lifter, incoming_value(phi, loop->loop->preheader));
  const Form *next = first ? form_of(lifter, incoming_value(phi, loop->loop->latch)) : NULL;
  const Form *excess = next && bases_equal(first->base, next->base) ? pointer_difference(lifter, first, next, 0) : NULL;
  if (!excess || !poly_is_affine(lifter, excess->poly) || poly_depth(lifter, excess->poly)) return NULL;
  return form_create(
      lifter, (Form){first->base, first->poly, .pending = oblige(lifter, excess->pending, excess->poly, 0, 0, phi)});
}
