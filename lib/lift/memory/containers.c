/* Groups references into containers. */
#include "../lifter.h"

int indirections(const Base *base) { return !base->row ? 0 : base->table ? 1 + indirections(base->table) : 1; }

bool same_storage(const Base *a, const Base *b) {
  if (a->count != b->count || indirections(a) != indirections(b) || a->part != b->part) return false;
  for (int i = 0; i < a->count; i++)
    if (a->symbols[i] != b->symbols[i]) return false;
  return true;
}

ReferenceList references_to(Lifter *lifter, const Base *base) {
  ReferenceList found = {0};
  EACH(reference, lifter->references)
    if (same_storage(reference->base, base)) PUSH(lifter->arena, found, reference);
  return found;
}

void drop_references(Lifter *lifter, const Table *dropped) {
  ReferenceList kept = {0};
  EACH(reference, lifter->references)
    if (!table_get(dropped, reference)) PUSH(lifter->arena, kept, reference);
  lifter->references = kept;
}

/* A load that always reads the symbol's address. One that walks a table or follows a ring does so only at times. */
static const Reference *fixed_load_of(const Lifter *lifter, const Symbol *symbol) {
  EACH(load, lifter->hoisted) {
    const Reference *reference = table_get(&lifter->references_by_value, load.load);
    if (load.symbol == symbol && !load.entry && !load.ring && reference) return reference;
  }
  return NULL;
}

/* The plain base as a bank or a row of `other`, if it is one. */
static const Base *base_within(Lifter *lifter, const Base *plain, const Base *other) {
  if (plain->table || other->table) return NULL;
  Base base = *other;
  for (int bank = 0; bank < other->count && other->count > 1 && plain->count == 1; bank++)
    if (other->symbols[bank] == plain->symbols[0]) {
      base = (Base){
          .count = other->count, .phase = poly_constant(lifter->arena, bank), .row = plain->row, .value = plain->value};
      memcpy((void *)base.symbols, (const void *)other->symbols, sizeof base.symbols);
      return arena_copy(lifter->arena, &base, sizeof base);
    }
  if (!other->row || plain->row || plain->count > 1 || plain->symbols[0]->kind != SYMBOL_LOAD) return NULL;
  const Reference *load = fixed_load_of(lifter, plain->symbols[0]);
  for (int bank = 0; load && bank < other->count; bank++)
    if (other->symbols[bank] == load->base->symbols[0] ||
        same_storage(&(Base){{other->symbols[bank]}, .count = 1}, load->base)) {
      base.phase = load->base->count > 1 ? load->base->phase : poly_constant(lifter->arena, bank);
      base.row = load->offset;
      base.value = load->instruction;
      return arena_copy(lifter->arena, &base, sizeof base);
    }
  return NULL;
}

/* An array that is named alone in one place, and as one of several buffers or rows in another, is one container.
 * Loads that became symbols, and fills that are not needed, stop being references. */
void unify_bases(Lifter *lifter) {
  Arena *arena = lifter->arena;
  Table dropped = {0};
  EACH(load, lifter->hoisted)
    if (!load.entry) table_add(arena, &dropped, load.load);
  EACH(reference, lifter->references)
    EACH(other, lifter->references) {
      bool is_compound = other->base->count > 1 || other->base->row;
      const Base *base = is_compound ? base_within(lifter, reference->base, other->base) : NULL;
      if (base) reference->base = base;
    }
  EACH(reference, lifter->references)
    if (reference->base->row) table_put(arena, &dropped, reference->base->value, NULL);
  EACH(effect, lifter->effects) {
    if (effect->kind != EFFECT_BULK || effect->is_needless || !is_allocation_call(effect->target)) continue;
    effect->is_needless =
        effect->write->base->count > 1 || privacy_of(lifter, effect->write->base->symbols[0]) != PRIVATE;
    if (effect->is_needless) table_add(arena, &dropped, effect->target);
  }
  ReferenceList kept = {0};
  EACH(reference, lifter->references) {
    if (table_get(&dropped, reference->instruction)) continue;
    if (!is_call(reference->instruction)) reference->domain = block_domain(lifter, reference->place.block);
    PUSH(arena, kept, reference);
  }
  lifter->references = kept;
}

const LoopModel *outermost_loop(Place place) {
  const LoopModel *nest = place.block->loop;
  while (nest->parent && nest->parent->parent) nest = nest->parent;
  return nest;
}

static void note_use(Container *container, Place place) {
  const LoopModel *nest = outermost_loop(place);
  int first = nest->loop ? nest->first_position : place.position,
      last = nest->loop ? nest->last_position : place.position;
  container->first_use = container->first_use ? MIN(container->first_use, first) : first;
  container->last_use = MAX(container->last_use, last);
}

bool is_any_written(ReferenceList references) {
  EACH(reference, references)
    if (reference->is_write) return true;
  return false;
}

static const Poly *outermost_extent(Lifter *lifter, const Poly *bytes, const Poly *stride) {
  State *state = lifter->state;
  const Poly *exact = poly_divide_exactly(lifter->arena, bytes, stride);
  if (exact || !bytes) return exact;
  const Expr *rows = expr_binary(state, OP_SDIV, expr_of_poly(state, bytes), expr_of_poly(state, stride));
  rows = expr_binary(state, OP_ADD, rows, expr_constant(state, INDEX_TYPE, 1));
  return rows->kind == EXPR_CONSTANT ? poly_constant(lifter->arena, expr_signed_value(rows))
                                     : poly_variable(lifter->arena, state_derive_symbol(state, rows)->index);
}

/* Transients get storage from the bounds of their subscripts, so those that have none need a known extent. */
static bool can_be_transient(Lifter *lifter, ReferenceList references, const Shape *shape) {
  for (int r = 0; r < references.count; r++)
    for (int d = 0; d < shape->rank; d++) {
      bool is_bounded = poly_is_affine(lifter, shape->subscripts[r * MAX_RANK + d]);
      for (const LoopModel *loop = references.items[r]->place.block->loop; loop; loop = loop->parent)
        is_bounded &= !loop->is_while || poly_depth(lifter, shape->subscripts[r * MAX_RANK + d]) <= loop->dim;
      if (!is_bounded && !shape->extent[d]) return false;
    }
  return true;
}

static void describe_memory(Lifter *lifter, Container *container, ReferenceList references) {
  unsigned tbaa = LLVMGetMDKindIDInContext(LLVMGetModuleContext(lifter->module), "tbaa", strlen("tbaa"));
  const Base *base = references.items[0]->base;
  container->base_count = base->count;
  memcpy((void *)container->bases, (const void *)base->symbols, sizeof container->bases);
  container->tbaa = LLVMGetMetadata(references.items[0]->instruction, tbaa);
  container->location = value_location(lifter, references.items[0]->instruction);
  EACH(reference, references) {
    container->alignment = MIN(container->alignment, reference->alignment);
    if (is_call(reference->instruction) || LLVMGetMetadata(reference->instruction, tbaa) != container->tbaa)
      container->tbaa = NULL;
    /* A pointer that passed through a number would lose the object that it points to. */
    if (reference->type.kind != TYPE_INTEGER && container->type.kind != TYPE_POINTER) container->type = reference->type;
    reference->container = container;
    container->may_be_spared |= reference->is_padded;
    note_use(container, reference->place);
  }
  table_put(lifter->arena, &lifter->origins, container, arena_copy(lifter->arena, &references, sizeof references));
}

/* The subscripts that come before the shape's: the loops around an allocation, a bank, or a place in a table. */
static int leading_subscripts(Lifter *lifter, const Reference *reference, bool is_transient, const Poly **subscripts) {
  const Base *base = reference->base;
  if (base->row) {
    const Reference *load = table_get(&lifter->references_by_value, base->value);
    memcpy((void *)subscripts, (const void *)load->subscripts, sizeof load->subscripts);
    return load->container->rank;
  }
  if (base->count > 1) {
    isl_pw_aff *phase = poly_function(lifter, base->phase, poly_depth(lifter, base->phase));
    int64_t bank;
    subscripts[0] =
        function_atom(lifter, isl_pw_aff_mod_val(phase, isl_val_int_from_si(lifter->state->isl, base->count)));
    if (poly_is_constant(base->phase, &bank)) subscripts[0] = poly_constant(lifter->arena, bank % base->count);
    return 1;
  }
  const Allocation *allocation = is_transient ? allocation_of(lifter, base->symbols[0]) : NULL;
  int count = allocation ? allocation->block->loop->depth : 0;
  for (int d = 0; d < count; d++)
    subscripts[d] = d + 1 == count && base->instance         ? base->instance
                    : d + 2 == count && base->outer_instance ? base->outer_instance
                                                             : counter_poly(lifter, d);
  return count;
}

static void build_container(Lifter *lifter, ReferenceList references, int bytes, Privacy privacy) {
  State *state = lifter->state;
  const Reference *first = references.items[0];
  const Symbol *symbol = first->base->symbols[0];
  bool is_strict = is_any_written(references) || privacy == PRIVATE;
  unsigned demands = (is_strict ? SHAPE_STRICT : 0) | (privacy == SHARED ? SHAPE_MAY_SHIFT : 0) |
                     (privacy == PRIVATE ? private_demands(lifter, references) : 0) |
                     (table_get(lifter->demoted, symbol->value) ? SHAPE_FLAT : 0);
  Shape shape = find_shape(lifter, references, bytes, demands);
  /* The cost model takes every pitch to be long. */
  if (privacy == SHARED && (!shape.rank || is_bent(references, &shape)) && !has_likely_step(lifter, references)) {
    Shape pitched = shape_of_pitches(lifter, references, bytes, is_strict);
    if (pitched.rank) shape = pitched;
  }
  if (!shape.rank && !is_strict) shape = find_shape(lifter, references, 1, demands);
  const Poly *size = privacy == SHARED ? NULL : allocation_size(lifter, symbol);
  /* Rows that begin inside the allocation are not counted from its start. */
  bool is_moved = privacy == PRIVATE && shape.rank &&
                  (first->base->part || poly_degree(shape.offset) || poly_constant_term(shape.offset) >= bytes ||
                   poly_constant_term(shape.offset) < 0);
  if (shape.rank && !is_moved) shape.extent[0] = outermost_extent(lifter, size, shape.stride[0]);
  const Poly *scratch[MAX_RANK];
  int leading = leading_subscripts(lifter, first, privacy == PRIVATE, scratch);
  if (privacy != SHARED && !(shape.rank && can_be_transient(lifter, references, &shape))) {
    demote(lifter, symbol->value);
    return;
  }
  if (!shape.rank || leading + shape.rank > MAX_RANK - 2) {
    refuse(lifter, shape.rank ? REFUSE_LARGE : REFUSE_MIXED, first->instruction);
    return;
  }

  const char *name = first->member ? member_name(lifter, first) : symbol->name;
  if (first->base->part > 1) name = state_unique_name(state, name);
  for (int i = 1; i < first->base->count; i++)
    name = arena_format(lifter->arena, "%s|%s", name, first->base->symbols[i]->name);
  Container *container = state_add_container(state, privacy == PRIVATE ? STORAGE_TRANSIENT : STORAGE_MEMORY,
                                             first->type, leading + shape.rank, name);
  describe_memory(lifter, container, references);
  container->offset = shape.offset;
  container->original = size;
  container->source_rank = shape.rank;
  container->is_unobserved = privacy == PRIVATE_ACROSS_RUNS;
  if (privacy != SHARED && value_location(lifter, symbol->value).line)
    container->location = value_location(lifter, symbol->value);
  if (first->base->row)
    container->rows = ((Reference *)table_get(&lifter->references_by_value, first->base->value))->container;
  for (int d = 0; d < shape.rank; d++) {
    container->stride[leading + d] = shape.stride[d];
    container->extent[leading + d] = is_strict ? shape.extent[d] : NULL;
  }
  for (int r = 0; r < references.count; r++) {
    Reference *reference = references.items[r];
    container->has_picked_rows |= reference->base->row && !poly_is_affine(lifter, reference->base->row);
    leading_subscripts(lifter, reference, privacy == PRIVATE, reference->subscripts);
    for (int d = 0; d < shape.rank; d++) {
      reference->subscripts[leading + d] =
          simplest_subscript(lifter, shape.subscripts[r * MAX_RANK + d], reference->domain);
      if (d && is_strict && !extreme_choice(lifter, shape.subscripts[r * MAX_RANK + d], true))
        PUSH(lifter->arena, lifter->unchecked_rows, container);
    }
  }
  if (shape.must_nest) check_nesting(state, container, &shape);
  EACH(violation, shape.violations) narrow_context(lifter, violation, false);
  EACH(violation, shape.violations)
    assume_outside(lifter, COPY(violation), container->location,
                   arena_format(lifter->arena, "a subscript of '%s' leaves its row", name));
}

/* The size of the records of which the references touch one field each; 0 if there is just one; -1 if fields clash. */
static int64_t record_size(ReferenceList references) {
  int64_t size = 0;
  EACH(reference, references)
    EACH(term, *reference->offset)
      if (term.degree) size = gcd(size, term.coefficient);
  EACH(a, references)
    EACH(b, references) {
      int64_t gap = poly_constant_term(b->offset) - poly_constant_term(a->offset);
      if (size) gap = (gap % size + size) % size;
      bool is_same_field = !gap && type_bytes(a->type) == type_bytes(b->type);
      if ((size && size < type_bytes(a->type)) || (!is_same_field && gap >= 0 && gap < type_bytes(a->type))) return -1;
    }
  return size < 1 << 20 ? size : -1;
}

static bool is_table_load(const Lifter *lifter, const Reference *reference) {
  EACH(other, lifter->references)
    if (other->base->row && other->base->value == reference->instruction) return true;
  return false;
}

static const Container *table_of(const Lifter *lifter, const Reference *reference) {
  const Reference *load = reference->base->row ? table_get(&lifter->references_by_value, reference->base->value) : NULL;
  return load ? load->container : NULL;
}

/* Whether one is a pointer and the other a floating-point number. Either may be copied as an integer. */
static bool are_unlike(Type a, Type b) { return a.kind != b.kind && a.kind != TYPE_INTEGER && b.kind != TYPE_INTEGER; }

/* Whether the two may touch the same field, in records of that size. */
static bool share_field(const Reference *a, const Reference *b, int64_t record) {
  int64_t gap = poly_constant_term(a->offset) - poly_constant_term(b->offset);
  return record <= 0 || gap % record == 0;
}

/* One piece of storage becomes several containers when it holds records, or is read in several shapes. */
static void build_member(Lifter *lifter, ReferenceList references) {
  const Reference *first = references.items[0];
  bool is_mixed = false, is_table = false, is_written = is_any_written(references);
  EACH(reference, references) {
    is_mixed |= type_bytes(reference->type) != type_bytes(first->type) || are_unlike(reference->type, first->type);
    if (!is_table_load(lifter, reference)) continue;
    is_table = true;
    /* A table that is filled beforehand is fixed in the rest of the region. */
    bool is_changed = false;
    int64_t entry = is_written ? record_size(references) : 0;
    EACH(write, references) {
      if (!write->is_write || !(is_call(write->instruction) || share_field(write, reference, entry))) continue;
      is_changed = true;
      if (outermost_loop(write->place) != outermost_loop(reference->place))
        refuse(lifter, REFUSE_POINTER, write->instruction);
    }
    /* The guard walks a table, so each entry must be there. That of a product leaves rows alone. */
    bool is_unsure = !lifter->state->is_reused && !is_sure_entry(lifter, reference, references);
    /* Without a while loop around it, a nest may well be sure to load its rows. */
    for (const LoopModel *loop = reference->place.block->loop->parent; loop && !lifter->refusal; loop = loop->parent)
      if (loop->is_while && is_unsure) refuse_from_outside(lifter, REFUSE_POINTER, reference->instruction);
    if (!lifter->refusal && (is_changed || is_unsure)) demote(lifter, reference->instruction);
  }
  bool is_plain = first->base->count == 1 && !first->base->row;
  Privacy privacy = is_plain ? privacy_of(lifter, first->base->symbols[0]) : SHARED;
  int64_t record = is_mixed || is_table ? record_size(references) : -1;
  if (is_mixed && record < 0 && privacy != SHARED) demote(lifter, first->base->symbols[0]->value);
  EACH(leader, references) {
    if (leader->container || lifter_has_failed(lifter)) continue;
    ReferenceList group = {0};
    const Poly *stride = leading_stride(lifter, leader);
    EACH(reference, references) {
      int64_t gap = poly_constant_term(reference->offset) - poly_constant_term(leader->offset);
      const Poly *own = leading_stride(lifter, reference);
      bool same_field =
          record < 0 ? type_bytes(reference->type) == type_bytes(leader->type) : !(record ? gap % record : gap);
      bool same_shape = is_written || privacy != SHARED || own == stride || poly_equal(own, stride);
      same_field &= is_written || privacy != SHARED || !are_unlike(reference->type, leader->type);
      if (!reference->container && same_field && same_shape && table_of(lifter, reference) == table_of(lifter, leader))
        PUSH(lifter->arena, group, reference);
    }
    build_container(lifter, group, record > 0 ? (int)record : type_bytes(leader->type), privacy);
    if (leader->container) leader->container->is_field = record >= 0;
  }
}

static void build_group(Lifter *lifter, ReferenceList references) {
  const Base *base = references.items[0]->base;
  if (base->count == 1 && !base->row && privacy_of(lifter, base->symbols[0]) == SHARED)
    find_members(lifter, references);
  ReferenceList *members = NEW_ARRAY(lifter->arena, ReferenceList, references.count + 1);
  EACH(reference, references) PUSH(lifter->arena, members[reference->member], reference);
  EACH(reference, references)
    if (members[reference->member].items[0] == reference && !lifter_has_failed(lifter))
      build_member(lifter, members[reference->member]);
}

void build_containers(Lifter *lifter) {
  for (int level = 0; level <= MAX_INDIRECTIONS; level++)
    EACH(reference, lifter->references)
      if (!reference->container && indirections(reference->base) == level && !lifter_has_failed(lifter))
        build_group(lifter, references_to(lifter, reference->base));
  EACH(load, lifter->hoisted) {
    Reference *reference = table_get(&lifter->references_by_value, load.load);
    Container *cell = table_get(&lifter->origins, load.symbol);
    if (!reference) continue;
    ReferenceList *list = cell ? table_get(&lifter->origins, cell) : NEW(lifter->arena, ReferenceList);
    if (!cell) {
      cell = state_add_container(lifter->state, STORAGE_MEMORY, load.symbol->type, 0, load.symbol->name);
      cell->is_hoisted = true;
      cell->base_count = 1;
      cell->bases[0] = load.address->base->symbols[0];
      cell->offset = load.address->poly;
      Footprint footprint = {.points = KEEP(lifter->arena, isl_set_from_params(COPY(load.symbol->when)))};
      table_put(lifter->arena, &lifter->state->footprints, cell,
                arena_copy(lifter->arena, &footprint, sizeof footprint));
      table_put(lifter->arena, &lifter->origins, load.symbol, cell);
      table_put(lifter->arena, &lifter->origins, cell, list);
    }
    PUSH(lifter->arena, *list, reference);
    note_use(cell, reference->place);
  }
}
