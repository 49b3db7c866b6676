/* Tables of indices that the region fills for itself, as in
 *
 *   for (i = 0; i < n; i++) next[i] = i + 1;
 *   next[n - 1] = 0;
 *
 * If all stores come first and are affine, a load is a function of its place, in pieces. The table is then dead.
 * The same goes for a short table of constants. If another file could change those, the guard compares them. */
#include "../lifter.h"

enum { MAX_STORES = 4 };

static bool is_over(const Reference *store) {
  const LoopModel *nest = outermost_loop(store->place);
  return !nest->loop || nest->is_walked;
}

/* From the offsets that the store writes to the values that it leaves there; null unless that is a function. */
static __isl_give isl_pw_aff *stored_function(Lifter *lifter, const Reference *store, Type type) {
  BlockModel *block = store->place.block;
  if (!LLVMIsAStoreInst(store->instruction) || !type_equal(store->type, type) || !is_over(store) ||
      !block_always_runs(block))
    return NULL;
  const Poly *entry = poly_divide_exactly(lifter->arena, store->offset, poly_constant(lifter->arena, type_bytes(type)));
  const Form *value = exact_form(lifter, LLVMGetOperand(store->instruction, 0), true);
  if (!value || !poly_is_affine(lifter, value->poly) || !poly_is_affine(lifter, entry)) return NULL;
  int depth = block->loop->depth;
  isl_map *places = isl_map_from_pw_aff(poly_function(lifter, entry, depth));
  places = isl_map_reverse(isl_map_intersect_domain(places, COPY(block_domain(lifter, block))));
  isl_map *values = isl_map_apply_range(places, isl_map_from_pw_aff(poly_function(lifter, value->poly, depth)));
  if (isl_map_is_single_valued(KEEP(lifter->arena, values)) != isl_bool_true) return NULL;
  commit(lifter, value->pending, block);
  return isl_map_dim_min(COPY(values), 0);
}

/* The entries of a short array of small integers, such as the directions of a lattice; or null. */
static isl_pw_aff *constant_function(Lifter *lifter, LLVMValueRef contents, Type type) {
  enum { MAX_ENTRIES = 27, MAX_VALUE = 32 };
  State *state = lifter->state;
  LLVMValueRef entries = contents ? LLVMIsAConstantDataArray(contents) : NULL;
  uint64_t count = entries ? LLVMGetArrayLength2(LLVMTypeOf(entries)) : 0;
  isl_pw_aff *table = NULL;
  for (unsigned i = 0; count <= MAX_ENTRIES && i < count; i++) {
    LLVMValueRef entry = LLVMIsAConstantInt(LLVMGetAggregateElement(entries, i));
    int64_t value = entry && type_equal(value_type(lifter, entry), type) ? LLVMConstIntGetSExtValue(entry) : INT32_MAX;
    if (value < -MAX_VALUE || value > MAX_VALUE) return isl_pw_aff_free(table);
    isl_pw_aff *own = isl_pw_aff_alloc(isl_set_fix_si(state_universe(state, 1), isl_dim_set, 0, (int)i),
                                       aff_constant(state_space(state, 1), value));
    table = table ? isl_pw_aff_union_add(table, own) : own;
  }
  return KEEP(lifter->arena, isl_pw_aff_coalesce(table));
}

/* The entries that the stores so far have left in a local array; or null. */
static isl_pw_aff *filled_function(Lifter *lifter, const Base *base, Type type) {
  if (base->symbols[0]->kind != SYMBOL_ALLOCATION && !LLVMIsAAllocaInst(base->symbols[0]->value)) return NULL;
  isl_pw_aff *table = NULL;
  int stores = 0;
  ReferenceList references = references_to(lifter, base);
  EACH(store, references) {
    if (!store->is_write) continue;
    /* A vector clears its elements first. Those that nothing else writes count as unknown. */
    if (!table && is_call(store->instruction) && is_over(store)) continue;
    isl_pw_aff *own = ++stores <= MAX_STORES ? KEEP(lifter->arena, stored_function(lifter, store, type)) : NULL;
    if (!own) return NULL;
    isl_pw_aff *older = table ? isl_pw_aff_subtract_domain(COPY(table), isl_pw_aff_domain(COPY(own))) : NULL;
    table = older ? KEEP(lifter->arena, isl_pw_aff_union_add(older, COPY(own))) : own;
  }
  return table;
}

const Form *index_entry_form(Lifter *lifter, LLVMValueRef load) {
  Arena *arena = lifter->arena;
  Type type = value_type(lifter, load);
  const BlockModel *block = type.kind == TYPE_INTEGER && is_inside(lifter, load) ? block_model_of(lifter, load) : NULL;
  const Form *address = block && block->loop->loop ? form_of(lifter, LLVMGetOperand(load, 0)) : NULL;
  if (!address || address->base->count > 1 || address->base->row || address->base->instance) return NULL;
  const Poly *entry = poly_divide_exactly(arena, address->poly, poly_constant(arena, type_bytes(type)));
  if (!poly_is_affine(lifter, entry)) return NULL;
  LLVMValueRef object = address->base->symbols[0]->value, contents = likely_contents(lifter->scratch, object);
  bool is_variable = contents && !LLVMIsGlobalConstant(object);
  if (is_variable && (lifter->state->is_scripted || !feeds_subscript(load))) return NULL;
  isl_pw_aff *constants = constant_function(lifter, contents, type);
  isl_pw_aff *table = constants ? constants : filled_function(lifter, address->base, type);
  if (!table) return NULL;
  int depth = poly_depth(lifter, entry);
  isl_pw_aff *value =
      isl_pw_aff_pullback_pw_multi_aff(COPY(table), isl_pw_multi_aff_from_pw_aff(poly_function(lifter, entry, depth)));
  isl_set *unknown = KEEP(arena, isl_set_complement(isl_pw_aff_domain(COPY(value))));
  isl_pw_aff *zero = poly_function(lifter, poly_constant(arena, 0), depth);
  const Poly *poly =
      function_atom(lifter, isl_pw_aff_union_add(value, isl_pw_aff_intersect_domain(zero, COPY(unknown))));
  const Poly *is_unknown = unknown ? only_within(lifter, unknown, poly_constant(arena, 1)) : NULL;
  if (!poly || !is_unknown) return NULL;
  if (!constants) PUSH(arena, lifter->index_entries, load);
  if (constants && !fixed_contents(lifter->scratch, object)) PUSH(arena, lifter->likely_entries, load);
  lifter->state->is_beyond_scripts |= is_variable;
  Obligation is_known = {is_unknown, 0, 0, load, address->pending, .is_guess = true};
  return form_create(lifter,
                     (Form){NULL, poly, .is_signed = true, .pending = arena_copy(arena, &is_known, sizeof is_known)});
}

void add_entry_comparisons(Lifter *lifter) {
  EACH(load, lifter->likely_entries) {
    Place place = *(Place *)table_get(&lifter->places, load);
    const Predicate *differs = predicate_create(lifter, (Predicate){IF_OTHER_ENTRY, .value = load});
    add_effect(lifter, EFFECT_ERROR, place, (Condition){place.block->condition.set, differs})->target = load;
  }
}

void settle_index_tables(Lifter *lifter) {
  EACH(load, lifter->index_entries) {
    const Reference *read = table_get(&lifter->references_by_value, load);
    bool is_sound = read && privacy_of(lifter, read->base->symbols[0]) == PRIVATE;
    ReferenceList references = is_sound ? references_to(lifter, read->base) : (ReferenceList){0};
    EACH(write, references)
      is_sound &= !write->is_write || write->place.position < outermost_loop(read->place)->first_position;
    if (!is_sound) demote(lifter, load);
  }
}
