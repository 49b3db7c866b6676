/* What Fortran adds to the recovery of shapes: dimensions that no loop walks, and lower bounds that are not known. */
#include "../lifter.h"
#include "sluice/fortran.h"

static bool is_extent(const Symbol *symbol) {
  int64_t least;
  return symbol->kind == SYMBOL_INPUT && least_entry_value(symbol->value, &least);
}

/* In C the distance from c(:, 1) to c(:, 2) would as likely be a shift. Here its factors are known to be extents. */
const Poly *distance_of_planes(Lifter *lifter, const Reference *a, const Reference *b) {
  const Poly *difference = poly_sub(lifter->arena, b->offset, a->offset), *distance = poly_constant(lifter->arena, 0);
  if (!difference || poly_is_invariant(b->offset)) return NULL;
  EACH(term, *difference) {
    if (term_varying_part(term).degree) continue;
    for (int i = 0; i < term.degree; i++)
      if (!is_extent(lifter->state->symbols.items[term.variables[i]])) return NULL;
    distance = poly_add(lifter->arena, distance, poly_term(lifter->arena, term));
  }
  return distance && poly_degree(distance) ? distance : NULL;
}

const Poly *least_value(Lifter *lifter, const Reference *reference, const Poly *subscript) {
  for (const LoopModel *loop = reference->place.block->loop; subscript && loop->loop; loop = loop->parent) {
    EACH(term, *subscript)
      if (term.degree && term.variables[0] == FIRST_COUNTER + loop->dim && term.coefficient < 0) return NULL;
    subscript = poly_substitute(lifter->arena, subscript, FIRST_COUNTER + loop->dim, loop->origin);
  }
  return subscript && poly_is_invariant(subscript) ? subscript : NULL;
}

/* Where the loops begin along a dimension, or a constant less for a neighbour or a halo; or null. */
static const Poly *first_subscript(Lifter *lifter, ReferenceList references, const Shape *shape, int dim) {
  const Poly *first = NULL;
  for (int takes_fixed = 0; takes_fixed < 2; takes_fixed++)
    for (int r = 0; r < references.count; r++) {
      const Poly *subscript = shape->subscripts[r * MAX_RANK + dim];
      if (poly_is_invariant(subscript) != takes_fixed) continue;
      const Poly *least = least_value(lifter, references.items[r], extreme_choice(lifter, subscript, false));
      int64_t lead;
      if (least && (!first || (poly_is_constant(poly_sub(lifter->arena, least, first), &lead) && lead < 0)))
        first = least;
    }
  return first;
}

/* For a(1:n, :), the subscripts 1 to n would not fit a row of n. */
void anchor_subscripts(Lifter *lifter, ReferenceList references, Shape *shape) {
  Arena *arena = lifter->arena;
  if (!shape->offset || !poly_degree(shape->offset)) return;
  for (int d = 1; d < shape->rank; d++) {
    const Poly *first = first_subscript(lifter, references, shape, d);
    const Poly *offset = poly_add(arena, shape->offset, poly_mul(arena, first, shape->stride[d]));
    for (int r = 0; r < references.count; r++)
      if (!poly_sub(arena, shape->subscripts[r * MAX_RANK + d], first)) offset = NULL;
    if (!offset) continue;
    shape->offset = offset;
    for (int r = 0; r < references.count; r++)
      shape->subscripts[r * MAX_RANK + d] = poly_sub(arena, shape->subscripts[r * MAX_RANK + d], first);
  }
}
