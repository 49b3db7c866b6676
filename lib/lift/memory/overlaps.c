/* Finds which containers may share bytes with each other, or with errno.
 *
 * Type tags describe accesses, and not storage. They show that a load does not see an earlier store of another type.
 * But a block of the heap may be read as one type and then be overwritten as another, so two containers are apart by
 * their types only if neither is written without first being read. */
#include "../lifter.h"
#include "sluice/analysis.h"
#include "sluice/fortran.h"

static ReferenceList references_of(const Lifter *lifter, const Container *container) {
  return *(ReferenceList *)table_get(&lifter->origins, container);
}

static bool symbols_may_alias(Lifter *lifter, const Symbol *a, const Symbol *b) {
  if (a == b) return true;
  return a->kind != SYMBOL_ALLOCATION && b->kind != SYMBOL_ALLOCATION &&
         scratch_objects_may_alias(lifter->scratch, a->value, b->value);
}

static bool bases_may_alias(Lifter *lifter, const Container *a, const Container *b, ReferenceList of_a,
                            ReferenceList of_b) {
  if (a->rows && b->rows) return true;
  if (b->rows) return bases_may_alias(lifter, b, a, of_b, of_a);
  for (int j = 0; j < b->base_count; j++) {
    if (a->rows)
      EACH(reference, of_a)
        if (b->bases[j]->kind != SYMBOL_ALLOCATION &&
            scratch_objects_may_alias(lifter->scratch, reference->base->value, b->bases[j]->value))
          return true;
    for (int i = 0; !a->rows && i < a->base_count; i++)
      if (symbols_may_alias(lifter, a->bases[i], b->bases[j])) return true;
  }
  return false;
}

/* Hoisting a load has already dealt with the stores at a constant distance from it. */
static bool is_known_cell(const Container *cell, const Container *other, ReferenceList references) {
  bool is_known = cell->is_hoisted && poly_is_constant(cell->offset, &(int64_t){0}) && other->base_count == 1 &&
                  !other->rows && other->bases[0] == cell->bases[0];
  EACH(reference, references) is_known &= !reference->is_write || poly_is_constant(reference->offset, &(int64_t){0});
  return is_known;
}

/* Whether a load of the same type has just read what the store overwrites, so that the bytes keep their type. */
static bool is_update(Lifter *lifter, const Reference *write, ReferenceList references) {
  EACH(read, references)
    if (!read->is_write && read->place.block == write->place.block && read->place.position < write->place.position &&
        bases_equal(read->base, write->base) && poly_equal(read->offset, write->offset) && write->container->tbaa &&
        LLVMIsALoadInst(read->instruction) &&
        scratch_types_may_alias(lifter->scratch, read->instruction, write->instruction))
      return true;
  return false;
}

static bool may_change_type(Lifter *lifter, ReferenceList references) {
  EACH(reference, references)
    if (reference->is_write && !is_update(lifter, reference, references)) return true;
  return false;
}

static bool types_may_alias(Lifter *lifter, ReferenceList of_a, ReferenceList of_b) {
  EACH(x, of_a)
    EACH(y, of_b)
      if ((x->is_write || y->is_write) && scratch_types_may_alias(lifter->scratch, x->instruction, y->instruction))
        return true;
  return false;
}

/* The offsets of all bytes that the references may touch; null unless they are few and affine. */
static isl_set *bytes_touched(Lifter *lifter, ReferenceList references) {
  enum { MAX_REFERENCES = 24 };
  State *state = lifter->state;
  isl_set *all = KEEP(lifter->arena, isl_set_empty(state_space(state, 1)));
  EACH(reference, references) {
    if (references.count > MAX_REFERENCES || is_call(reference->instruction) || !reference->domain ||
        !poly_is_affine(lifter, reference->offset))
      return NULL;
    isl_map *starts = isl_map_from_pw_aff(poly_function(lifter, reference->offset, set_depth(reference->domain)));
    isl_set *within = isl_set_lower_bound_si(state_universe(state, 1), isl_dim_set, 0, 0);
    within = isl_set_upper_bound_si(within, isl_dim_set, 0, type_bytes(reference->type) - 1);
    all = KEEP(lifter->arena,
               isl_set_union(COPY(all), isl_set_sum(isl_set_apply(COPY(reference->domain), starts), within)));
  }
  return all;
}

/* Records may hold small arrays beside fields of another type. */
static bool lie_apart(Lifter *lifter, ReferenceList of_a, ReferenceList of_b) {
  isl_set *a = bytes_touched(lifter, of_a), *b = a ? bytes_touched(lifter, of_b) : NULL;
  return b && set_was_empty(isl_set_intersect(COPY(a), COPY(b)));
}

static void compare_containers(Lifter *lifter, Container *a, Container *b) {
  ReferenceList of_a = references_of(lifter, a), of_b = references_of(lifter, b);
  bool is_same_storage = same_storage(of_a.items[0]->base, of_b.items[0]->base);
  bool are_fields =
      is_same_storage && a->base_count == 1 && !a->rows && !b->rows && of_a.items[0]->member == of_b.items[0]->member &&
      ((a->is_field && b->is_field) ||
       (!a->is_hoisted && !b->is_hoisted && !type_equal(a->type, b->type) && lie_apart(lifter, of_a, of_b)));
  if ((!is_any_written(of_a) && !is_any_written(of_b)) || are_fields || !bases_may_alias(lifter, a, b, of_a, of_b) ||
      is_known_cell(a, b, of_b) || is_known_cell(b, a, of_a))
    return;
  /* The guard reads a cell before any store, so only what the cell's loads could see matters. */
  bool has_cell = a->is_hoisted || b->is_hoisted;
  /* LLVM believes addresses before types, so programs get away with reading one object as two types. */
  bool may_see = (!has_cell && is_same_storage) || types_may_alias(lifter, of_a, of_b);
  /* flang's tags keep the dummies of one call apart. Two inlined calls have the same tags, and other arguments. */
  may_see |= !has_cell && is_fortran(scratch_source(lifter->scratch));
  if (!may_see && (has_cell || !(may_change_type(lifter, of_a) || may_change_type(lifter, of_b)))) return;
  table_add(lifter->arena, &a->may_overlap, b);
  table_add(lifter->arena, &b->may_overlap, a);
  if (may_see && is_any_written(of_b)) table_add(lifter->arena, &a->may_see, b);
  if (may_see && is_any_written(of_a)) table_add(lifter->arena, &b->may_see, a);
}

const Container *part_of_container(State *state, const Container *whole, isl_set *elements) {
  Container *part = state_clone_container(state, whole, set_depth(elements));
  part->may_overlap = part->may_see = (Table){0};
  part->first_use = 0;
  part->last_use = INT32_MAX;
  Footprint *footprint = NEW(state->arena, Footprint);
  footprint->points = KEEP(state->arena, elements);
  for (int d = 0; d < part->rank; d++) footprint->stride[d] = whole->stride[d];
  table_put(state->arena, &state->footprints, part, footprint);
  return part;
}

static bool may_point_to_errno(const Symbol *base) {
  LLVMValueRef object = underlying_object(base->value);
  return base->kind != SYMBOL_ALLOCATION && !LLVMIsAAllocaInst(object) && !LLVMIsAGlobalVariable(object) &&
         !is_allocation_call(object);
}

static bool may_be_errno(const Container *container) {
  bool may_point = container->rows != NULL;
  for (int bank = 0; bank < container->base_count; bank++) may_point |= may_point_to_errno(container->bases[bank]);
  return may_point && container->type.bits <= 32 && (container->type.kind == TYPE_INTEGER || !container->tbaa);
}

/* errno, and the byte after it, to which a pointer into it may point too. */
static const Container *errno_container(State *state, Type pointer) {
  Container *whole = state_add_container(state, STORAGE_MEMORY, (Type){TYPE_INTEGER, 8}, 1, "errno");
  whole->base_count = 1;
  whole->bases[0] = state_add_symbol(state, SYMBOL_ERRNO, pointer, "errno");
  whole->offset = poly_constant(state->arena, 0);
  whole->stride[0] = poly_constant(state->arena, 1);
  isl_set *bytes = isl_set_lower_bound_si(state_universe(state, 1), isl_dim_set, 0, 0);
  return part_of_container(state, whole, isl_set_upper_bound_si(bytes, isl_dim_set, 0, 4));
}

/* Math calls and threads write errno. It is an object of its own, so whatever the subscripts are, a container can reach
 * it only through a base that points there. */
static void keep_apart_from_errno(Lifter *lifter, const Container *container, const Container **errno_bytes) {
  State *state = lifter->state;
  if (!*errno_bytes) *errno_bytes = errno_container(state, container->bases[0]->type);
  Container start = *container;
  start.type = (Type){TYPE_INTEGER, 8};
  start.offset = poly_constant(lifter->arena, 0);
  isl_set *rows = container->rows
                      ? set_at_depth(elements_in_reach(state, state->root, container), container->rows->rank)
                      : state_universe(state, 0);
  Check *check = state_add_check(state, CHECK_APART, container->location,
                                 arena_format(lifter->arena, "'%s' is errno", container->name));
  check->first = *errno_bytes;
  check->second = part_of_container(state, &start, rows);
}

/* Whether an exit can come between the start of the region and some instance of the reference. */
static bool is_behind_exit(Lifter *lifter, const Reference *reference) {
  const LoopModel *nest = outermost_loop(reference->place);
  EACH(effect, lifter->effects)
    if (effect->kind == EFFECT_ERROR && !effect->target &&
        (effect->place.position < reference->place.position || (nest->loop && outermost_loop(effect->place) == nest)))
      return true;
  EACH(departure, lifter->departures)
    if (departure.is_exit && nest->loop && outermost_loop(departure.place) == nest) return true;
  return false;
}

/* No access leaves a global variable, whatever data picks its element. One that the linker may replace has no size. */
static void note_size_of_table(Lifter *lifter, Container *container) {
  LLVMValueRef global = container->base_count == 1 && !container->rows && container->bases[0]->value
                            ? LLVMIsAGlobalVariable(container->bases[0]->value)
                            : NULL;
  if (global) global = scratch_original(lifter->scratch, global);
  LLVMLinkage linkage = global && !LLVMIsDeclaration(global) ? LLVMGetLinkage(global) : LLVMCommonLinkage;
  if (linkage != LLVMExternalLinkage && linkage != LLVMInternalLinkage && linkage != LLVMPrivateLinkage) return;
  ReferenceList references = references_of(lifter, container);
  EACH(reference, references)
    if (!poly_is_affine(lifter, reference->offset) && poly_has_data(lifter, reference->offset))
      container->original =
          poly_constant(lifter->arena, (int64_t)LLVMABISizeOfType(LLVMGetModuleDataLayout(lifter->module),
                                                                  LLVMGlobalGetValueType(global)));
}

void find_overlaps(Lifter *lifter) {
  State *state = lifter->state;
  bool touches_errno = (lifter->errno_calls.count || state->options->parallel) && errno_function(lifter->module);
  const Container *errno_bytes = NULL;
  EACH(reference, lifter->references) reference->container->may_be_spared |= is_behind_exit(lifter, reference);
  EACH(a, state->containers) {
    if (a->storage != STORAGE_MEMORY || a->is_unobserved) continue;
    note_size_of_table(lifter, a);
    EACH(b, state->containers)
      if (b->index < a->index && b->storage == STORAGE_MEMORY && !b->is_unobserved) compare_containers(lifter, a, b);
    /* Threads leave errno as it was, which only a store to it could show. */
    if (touches_errno && may_be_errno(a) && (lifter->errno_calls.count || is_any_written(references_of(lifter, a))))
      keep_apart_from_errno(lifter, a, &errno_bytes);
  }
}
