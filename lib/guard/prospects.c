/* Finds a guard that could never pass. Its rewrite would only make the program larger, and its remarks false. */
#include "sluice/guard.h"

/* The values of the symbols for which the state does more than a few iterations of some loop. */
static isl_set *sizes_with_work(State *state) {
  enum { FEW = 8 };
  isl_set *sizes = isl_set_empty(isl_set_get_space(state->context));
  ScopeList nests = scope_items(state, state->lifted);
  EACH(nest, nests) {
    const Tasklet *tasklet = nest->kind == SCOPE_LOOP ? hottest_site(state, nest)->tasklet : NULL;
    for (int d = 0; tasklet && d < tasklet->depth; d++) {
      isl_set *earlier = isl_set_preimage_multi_aff(COPY(tasklet->domain), state_offset(state, tasklet->depth, d, FEW));
      sizes = isl_set_union(sizes, isl_set_params(isl_set_intersect(earlier, COPY(tasklet->domain))));
    }
  }
  return KEEP(state->arena, sizes);
}

/* Offsets in bytes from the base that the container certainly touches: those of its elements whose subscript is 0
 * wherever the stride is no constant. Null if there are none that are known. */
static __isl_give isl_set *known_bytes(State *state, const Container *container, int64_t shift) {
  const Footprint *footprint = footprint_of(state, container);
  isl_set *points = COPY(footprint->points);
  isl_aff *offset = aff_constant(isl_set_get_space(points), shift);
  for (int d = 0; d < container->rank; d++) {
    int64_t stride;
    if (footprint->low[d]) points = isl_set_free(points);
    if (poly_is_constant(container->stride[d], &stride))
      offset = isl_aff_set_coefficient_val(offset, isl_dim_in, d, isl_val_int_from_si(state->isl, stride));
    else if (points)
      points = isl_set_fix_si(points, isl_dim_set, d, 0);
  }
  if (!points) return (isl_set *)isl_aff_free(offset);
  return isl_set_apply(points, isl_map_from_aff(offset));
}

/* The values of the symbols for which `a` begins before `b` ends. `gap` leads from the offset of `a` to that of `b`. */
static __isl_give isl_set *begins_before_end(State *state, const Container *a, const Container *b, int64_t gap) {
  isl_set *first = known_bytes(state, a, 0), *second = known_bytes(state, b, gap + type_bytes(b->type));
  if (first && second) return isl_map_params(isl_set_lex_lt_set(first, second));
  isl_set_free(first);
  isl_set_free(second);
  return isl_set_empty(isl_set_get_space(state->context));
}

/* The values of the symbols for which the check is certain to fail, or null if none is known. */
static isl_set *known_violation(State *state, const Check *check) {
  const Container *a = check->first, *b = check->second;
  int64_t gap;
  if (check->kind != CHECK_APART) return check->violation;
  if (a->rows || b->rows || a->base_count + b->base_count > 2 || a->bases[0] != b->bases[0] ||
      !poly_is_constant(poly_sub(state->arena, b->offset, a->offset), &gap) || (check->may_coincide && !gap))
    return NULL;
  if (a->bases[0]->kind == SYMBOL_ALLOCATION)
    return KEEP(state->arena, isl_set_universe(isl_set_get_space(state->context)));
  return KEEP(state->arena,
              isl_set_intersect(begins_before_end(state, a, b, gap), begins_before_end(state, b, a, -gap)));
}

const char *certain_failure(State *state) {
  isl_set *sizes = NULL;
  EACH(check, state->checks) {
    isl_set *violation = known_violation(state, check);
    if (!violation) continue;
    if (!sizes) sizes = sizes_with_work(state);
    if (set_is_subset(sizes, violation) && !set_is_empty(sizes)) return check->failure;
  }
  return NULL;
}
