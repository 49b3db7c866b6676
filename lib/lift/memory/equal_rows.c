/* One nest fills a matrix with `a.columns` elements in a row, and the next reads it with `b.columns`. No shape fits
 * both, but the two lengths are most likely equal. The guard tests that, and each nest gets a version of its own for
 * when they are not. */
#include "../lifter.h"

/* The references with `length` in place of the other lengths of their rows, and the sizes at which those differ. */
typedef struct {
  ReferenceList references;
  SetList unequal;
} Equated;

static bool equate(Lifter *lifter, const Reference *reference, const Poly *length, Equated *equated) {
  Arena *arena = lifter->arena;
  Reference *same = arena_copy(arena, reference, sizeof *reference);
  PUSH(arena, equated->references, same);
  const Poly *own = leading_stride(lifter, reference);
  if (!own || poly_equal(own, length)) return true;
  const Poly *difference = poly_sub(arena, own, length);
  if (own->count != 1 || poly_degree(own) != 1 || !poly_is_affine(lifter, difference)) return false;
  same->offset = poly_substitute(arena, reference->offset, own->items[0].variables[0], length);
  isl_set *unequal = KEEP(arena, isl_set_params(isl_pw_aff_non_zero_set(poly_function(lifter, difference, 0))));
  PUSH(arena, equated->unequal, unequal);
  return same->offset && is_plausible(lifter, reference->domain, unequal);
}

static bool has_plain_shape(Lifter *lifter, ReferenceList references) {
  Shape shape = find_shape(lifter, references, type_bytes(references.items[0]->type), SHAPE_STRICT);
  return shape.rank > 1 && !is_bent(references, &shape);
}

static void equate_rows_of(Lifter *lifter, const Base *base) {
  ReferenceList references = witnesses_of(lifter, base, NULL);
  const Poly *length = NULL;
  EACH(reference, references)
    if (!length) length = leading_stride(lifter, reference);
  if (!length || poly_degree(length) != 1) return;
  Equated equated = {0};
  EACH(reference, references)
    if (!equate(lifter, reference, length, &equated)) return;
  if (!equated.unequal.count || has_plain_shape(lifter, references) || !has_plain_shape(lifter, equated.references))
    return;
  for (int r = 0; r < references.count; r++) references.items[r]->offset = equated.references.items[r]->offset;
  EACH(unequal, equated.unequal) {
    narrow_context(lifter, unequal, false);
    assume_outside(lifter, COPY(unequal), value_location(lifter, references.items[0]->instruction),
                   arena_format(lifter->arena, "'%s' is used with rows of two lengths", base->symbols[0]->name));
  }
  lifter->state->is_speculative = true;
}

/* A shared array has pitches for that, and one that is only read may have several shapes. */
void equate_row_lengths(Lifter *lifter) {
  EACH(allocation, lifter->allocations)
    if (count_nests(lifter) > 1 && !lifter_has_failed(lifter))
      equate_rows_of(lifter, &(Base){{allocation->symbol}, .count = 1});
}
