/* Finds the arrays that a program cuts from one private allocation, as in `b = a + rows * columns + 16`.
 *
 * References whose fixed offsets lie far apart are guessed to belong to different arrays. Each then gets a shape and
 * storage of its own, and the guard tests that they were apart in the block. */
#include "../lifter.h"

enum { MAX_PARTS = 12 };

typedef struct {
  const Poly *start;
  ReferenceList references;
  isl_set *elements; /* In the shape of the whole block, if that is affine. */
} Part;

typedef VEC(Part *) PartList;

static const Poly *fixed_part(Arena *arena, const Poly *poly) {
  const Poly *fixed = poly_constant(arena, 0);
  EACH(term, *poly)
    if (!term_varying_part(term).degree) fixed = poly_add(arena, fixed, poly_term(arena, term));
  return fixed;
}

/* Whether the distance is that of neighbours: a few elements, rows or planes. */
static bool is_near(Lifter *lifter, const Reference *reference, const Poly *distance) {
  enum { FEW_BYTES = 256 };
  if (!distance) return true;
  EACH(term, *distance) {
    bool is_step = !term.degree && term.coefficient > -FEW_BYTES && term.coefficient < FEW_BYTES;
    term.coefficient = 1;
    EACH(own, *reference->offset) {
      Term stride = term_invariant_part(own);
      stride.coefficient = 1;
      is_step |= term.degree && term_varying_part(own).degree &&
                 poly_equal(poly_term(lifter->arena, stride), poly_term(lifter->arena, term));
    }
    if (!is_step) return false;
  }
  return true;
}

static PartList group_by_start(Lifter *lifter, ReferenceList references) {
  PartList parts = {0};
  EACH(reference, references) {
    const Poly *start = fixed_part(lifter->arena, reference->offset);
    Part *own = NULL;
    EACH(part, parts)
      if (!own && is_near(lifter, reference, poly_sub(lifter->arena, start, part->start))) own = part;
    if (!own) PUSH(lifter->arena, parts, own = arena_copy(lifter->arena, &(Part){.start = start}, sizeof(Part)));
    PUSH(lifter->arena, own->references, reference);
  }
  return parts;
}

/* Null unless the subscripts are affine. */
static __isl_give isl_set *elements_of(Lifter *lifter, const Reference *reference, const Poly *const *subscripts,
                                       int rank) {
  isl_map *relation = isl_map_from_domain(COPY(reference->domain));
  for (int d = 0; d < rank; d++) {
    if (!poly_is_affine(lifter, subscripts[d])) return (isl_set *)isl_map_free(relation);
    relation = isl_map_flat_range_product(
        relation, isl_map_from_pw_aff(poly_function(lifter, subscripts[d], set_depth(reference->domain))));
  }
  return isl_map_range(relation);
}

isl_set *elements_in_shape(Lifter *lifter, ReferenceList references, const Shape *shape, int rank,
                           const Table *wanted) {
  isl_set *all = isl_set_empty(state_space(lifter->state, rank));
  for (int r = 0; r < references.count; r++) {
    if (wanted && !table_get(wanted, references.items[r])) continue;
    isl_set *own = elements_of(lifter, references.items[r], &shape->subscripts[(ptrdiff_t)r * MAX_RANK], rank);
    if (!own) return isl_set_free(all);
    all = isl_set_coalesce(isl_set_union(all, own));
  }
  return KEEP(lifter->arena, all);
}

/* They may be apart if their overlap hangs on a symbol that is only a distance. */
static bool seem_to_overlap(Lifter *lifter, const Part *a, const Part *b) {
  if (!a->elements || !b->elements) return false;
  isl_set *overlap = KEEP(lifter->arena, isl_set_params(isl_set_intersect(COPY(a->elements), COPY(b->elements))));
  if (set_is_empty(overlap)) return false;
  for (int i = 0; i < isl_set_dim(overlap, isl_dim_param); i++) {
    bool is_distance = isl_set_involves_dims(overlap, isl_dim_param, i, 1) == isl_bool_true;
    isl_id *id = KEEP(lifter->arena, isl_set_get_dim_id(overlap, isl_dim_param, i));
    EACH(reference, lifter->references) {
      int position = reference->domain ? isl_set_find_dim_by_id(reference->domain, isl_dim_param, id) : -1;
      is_distance = is_distance && (position < 0 || isl_set_involves_dims(reference->domain, isl_dim_param, position,
                                                                          1) == isl_bool_false);
    }
    if (is_distance) return false;
  }
  return true;
}

static PartList merge_overlapping(Lifter *lifter, ReferenceList references, PartList parts) {
  Shape whole = find_shape(lifter, references, type_bytes(references.items[0]->type), SHAPE_STRICT);
  EACH(part, parts) {
    Table own = {0};
    EACH(reference, part->references) table_add(lifter->arena, &own, reference);
    if (whole.rank) part->elements = elements_in_shape(lifter, references, &whole, whole.rank, &own);
  }
  for (int b = 1; b < parts.count; b++)
    for (int a = 0; a < b; a++) {
      Part *kept = parts.items[a], *other = parts.items[b];
      if (!seem_to_overlap(lifter, kept, other)) continue;
      EACH(reference, other->references) PUSH(lifter->arena, kept->references, reference);
      kept->elements = KEEP(lifter->arena, isl_set_union(COPY(kept->elements), COPY(other->elements)));
      parts.items[b] = parts.items[--parts.count];
      a = b = 0;
    }
  return parts;
}

static bool is_written_and_read(const Part *part) {
  bool is_read = false;
  EACH(reference, part->references) is_read |= !reference->is_write;
  return is_read && is_any_written(part->references);
}

bool fills_private_block(Lifter *lifter, const Reference *write, const Poly *bytes) {
  const Base *base = write->base;
  return base->count == 1 && !base->row && !base->instance && privacy_of(lifter, base->symbols[0]) == PRIVATE &&
         poly_equal(bytes, allocation_size(lifter, base->symbols[0]));
}

bool is_whole_fill(Lifter *lifter, const Effect *effect) {
  return effect->kind == EFFECT_BULK && !effect->read && !effect->write->offset->count &&
         fills_private_block(lifter, effect->write, effect->length);
}

static const Base *base_of_part(Lifter *lifter, const Base *whole, int part) {
  Base base = *whole;
  base.part = part;
  return arena_copy(lifter->arena, &base, sizeof base);
}

static void split_block(Lifter *lifter, const Base *whole) {
  Arena *arena = lifter->arena;
  ReferenceList all = references_to(lifter, whole), accesses = {0};
  VEC(Effect *) fills = {0};
  EACH(effect, lifter->effects)
    if (effect->write && !effect->is_needless && same_storage(effect->write->base, whole) &&
        is_whole_fill(lifter, effect))
      PUSH(arena, fills, effect);
  EACH(reference, all) {
    if (!reference->domain) continue;
    if (poly_has_data(lifter, reference->offset) || isl_set_is_bounded(reference->domain) != isl_bool_true ||
        (accesses.count && type_bytes(reference->type) != type_bytes(accesses.items[0]->type)))
      return;
    PUSH(arena, accesses, reference);
  }
  PartList parts = accesses.count + fills.count == all.count ? group_by_start(lifter, accesses) : (PartList){0};
  if (parts.count < 2 || parts.count > MAX_PARTS) return;
  parts = merge_overlapping(lifter, accesses, parts);
  EACH(part, parts)
    if (!is_written_and_read(part)) return;
  for (int p = 0; parts.count > 1 && p < parts.count; p++) {
    EACH(reference, parts.items[p]->references) reference->base = base_of_part(lifter, reference->base, p + 1);
    EACH(fill, fills) {
      Effect *own = fill;
      if (p) {
        own = add_effect(lifter, EFFECT_BULK, fill->place, fill->condition);
        *own = *fill;
        own->write = arena_copy(arena, fill->write, sizeof(Reference));
        PUSH(arena, lifter->references, own->write);
      }
      own->write->base = base_of_part(lifter, own->write->base, p + 1);
    }
  }
}

void split_allocations(Lifter *lifter) {
  Table seen = {0};
  EACH(reference, lifter->references) {
    const Base *base = reference->base;
    if (base->count == 1 && !base->row && table_add(lifter->arena, &seen, base->symbols[0]) &&
        privacy_of(lifter, base->symbols[0]) == PRIVATE)
      split_block(lifter, base);
  }
}

/* The elements that loads and stores name, without the dimensions for loops around the allocation. */
static isl_set *accessed_elements(Lifter *lifter, const Container *container) {
  int leading = container->rank - container->source_rank;
  isl_set *all = isl_set_empty(state_space(lifter->state, container->source_rank));
  EACH(reference, lifter->references) {
    if (reference->container != container || is_call(reference->instruction)) continue;
    isl_set *own = elements_of(lifter, reference, reference->subscripts + leading, container->source_rank);
    if (!own) return isl_set_free(all);
    all = isl_set_coalesce(isl_set_union(all, own));
  }
  return KEEP(lifter->arena, all);
}

static const Reference *first_access(const Lifter *lifter, const Container *container) {
  EACH(reference, lifter->references)
    if (reference->container == container && !is_call(reference->instruction)) return reference;
  return NULL;
}

/* The guard tests that all of `a` lies before all of `b`, or after it if their offsets suggest that. */
static void keep_apart(Lifter *lifter, const Container *a, const Container *b) {
  Arena *arena = lifter->arena;
  const Poly *lead =
      fixed_part(arena, poly_sub(arena, first_access(lifter, b)->offset, first_access(lifter, a)->offset));
  bool is_before = !lead->count || lead->items[0].coefficient > 0;
  const Container *pair[] = {is_before ? a : b, is_before ? b : a};
  Footprint gaps = {.stride = {poly_sub(arena, pair[1]->offset, pair[0]->offset)}};
  gaps.points = KEEP(arena, isl_set_fix_si(state_universe(lifter->state, 1), isl_dim_set, 0, 1));
  int count = 1;
  for (int i = 0; i < 2; i++) {
    isl_set *elements = accessed_elements(lifter, pair[i]);
    if (!elements || !gaps.stride[0] || count + pair[i]->source_rank > MAX_RANK) {
      demote(lifter, a->bases[0]->value);
      return;
    }
    gaps.points = KEEP(arena, isl_set_flat_product(COPY(gaps.points), COPY(elements)));
    for (int d = pair[i]->rank - pair[i]->source_rank; d < pair[i]->rank; d++)
      gaps.stride[count++] = poly_scale(arena, pair[i]->stride[d], i ? 1 : -1);
  }
  Check *check = state_add_check(lifter->state, CHECK_RANGE, a->location,
                                 arena_format(arena, "the arrays in '%s' overlap", a->bases[0]->name));
  check->range = arena_copy(arena, &gaps, sizeof gaps);
  check->low = type_bytes(a->type);
  check->high = INT64_MAX;
}

void keep_parts_apart(Lifter *lifter) {
  ContainerList parts = {0};
  Table seen = {0};
  EACH(reference, lifter->references) {
    if (!reference->base->part || !table_add(lifter->arena, &seen, reference->container)) continue;
    EACH(other, parts)
      if (other->bases[0] == reference->container->bases[0]) keep_apart(lifter, other, reference->container);
    PUSH(lifter->arena, parts, reference->container);
  }
}
