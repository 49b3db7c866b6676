/* How the element that a memlet names moves from one iteration to the next. */
#include "sluice/analysis.h"

#include <stdlib.h>

enum { SHORT_STRIDE = 4 };

bool subscript_step(State *state, Subscript subscript, int dim, int64_t *step) {
  *step = 0;
  if (expr_uses_dim(state, subscript.computed, dim)) return false;
  if (!pw_aff_uses_dim(subscript.affine, dim)) return true;
  isl_aff *aff = pw_aff_single(subscript.affine);
  bool is_linear = aff != NULL;
  for (int i = 0; aff && i < isl_aff_dim(aff, isl_dim_div); i++) {
    isl_aff *inside = isl_aff_get_div(aff, i);
    is_linear &= isl_aff_involves_dims(inside, isl_dim_in, dim, 1) == isl_bool_false;
    isl_aff_free(inside);
  }
  is_linear = is_linear && val_to_int(isl_aff_get_coefficient_val(aff, isl_dim_in, dim), step);
  isl_aff_free(aff);
  return is_linear;
}

const Poly *stride_bytes(State *state, const Memlet *memlet, int dim) {
  const Container *container = memlet->container;
  const Poly *bytes = poly_constant(state->arena, 0);
  for (int d = 0; d < container->rank; d++) {
    int64_t step;
    if (!subscript_step(state, memlet->subscripts[d], dim, &step)) return NULL;
    if (step) bytes = poly_add(state->arena, bytes, poly_scale(state->arena, container->stride[d], step));
  }
  return bytes;
}

bool is_contiguous(State *state, const Memlet *memlet, int dim) {
  const Container *container = memlet->container;
  int64_t step;
  if (container->storage == STORAGE_MEMORY)
    return poly_is_constant(stride_bytes(state, memlet, dim), &step) && step == type_bytes(container->type);
  for (int d = 0; d < container->rank; d++)
    if (!subscript_step(state, memlet->subscripts[d], dim, &step) || step != (d + 1 == container->rank)) return false;
  return container->rank > 0;
}

StrideClass stride_class(State *state, const Memlet *memlet, int dim) {
  const Container *container = memlet->container;
  if (!memlet_uses_dim(state, memlet, dim)) return STRIDE_NONE;
  /* The layout of a value is chosen last, to suit its loops. */
  if (container->is_value) return STRIDE_UNIT;
  int64_t step = 0, size = type_bytes(container->type);
  if (container->storage == STORAGE_MEMORY) {
    if (poly_is_constant(stride_bytes(state, memlet, dim), &step))
      return !step                                ? STRIDE_NONE
             : llabs(step) == size                ? STRIDE_UNIT
             : llabs(step) <= SHORT_STRIDE * size ? STRIDE_SHORT
                                                  : STRIDE_LONG;
  }
  for (int d = 0; d + 1 < container->rank; d++)
    if (pw_aff_uses_dim(memlet->subscripts[d].affine, dim) || expr_uses_dim(state, memlet->subscripts[d].computed, dim))
      return STRIDE_LONG;
  Subscript last = memlet->subscripts[container->rank - 1];
  if (expr_uses_dim(state, last.computed, dim)) return STRIDE_LONG;
  /* A clamped or halved subscript stays near. */
  if (!subscript_step(state, last, dim, &step)) return STRIDE_SHORT;
  return container->storage == STORAGE_MEMORY ? STRIDE_LONG
         : llabs(step) == 1                   ? STRIDE_UNIT
         : llabs(step) <= SHORT_STRIDE        ? STRIDE_SHORT
                                              : STRIDE_LONG;
}

static unsigned index_dims(isl_pw_aff *index) {
  unsigned dims = 0;
  for (int d = 0; index && d < isl_pw_aff_dim(index, isl_dim_in); d++) dims |= (unsigned)pw_aff_uses_dim(index, d) << d;
  return dims;
}

unsigned memlet_dims(State *state, const Memlet *memlet) { return expr_dims(state, expr_read(state, memlet)); }

unsigned expr_dims(State *state, const Expr *expr) {
  if (!expr) return 0;
  const unsigned *known = table_get(&state->dims, expr);
  if (known) return *known;
  unsigned dims = index_dims(expr->index);
  for (int i = 0; i < expr->count; i++) dims |= expr_dims(state, expr->operands[i]);
  for (int d = 0; expr->memlet && d < expr->memlet->container->rank; d++)
    dims |= index_dims(expr->memlet->subscripts[d].affine) | expr_dims(state, expr->memlet->subscripts[d].computed);
  if (!budget_failed(state->isl))
    table_put(state->arena, &state->dims, expr, arena_copy(state->arena, &dims, sizeof dims));
  return dims;
}

bool memlet_distance(State *state, const Memlet *a, const Memlet *b, int64_t *bytes) {
  const Container *x = a->container, *y = b->container;
  if (x->rank != y->rank || x->bases[0] != y->bases[0] || x->base_count + y->base_count != 2 || x->rows || y->rows ||
      !type_equal(x->type, y->type))
    return false;
  const Poly *distance = poly_sub(state->arena, y->offset, x->offset);
  for (int d = 0; d < x->rank; d++) {
    isl_aff *from = KEEP(state->arena, pw_aff_single(a->subscripts[d].affine)),
            *to = KEEP(state->arena, pw_aff_single(b->subscripts[d].affine));
    if (!from || !to || !memlet_is_affine(a) || !memlet_is_affine(b) || !poly_equal(x->stride[d], y->stride[d]) ||
        isl_aff_dim(from, isl_dim_in) != isl_aff_dim(to, isl_dim_in))
      return false;
    const Poly *steps = state_poly(state, KEEP(state->arena, aff_difference(COPY(to), COPY(from))));
    distance = poly_add(state->arena, distance, poly_mul(state->arena, steps, x->stride[d]));
  }
  return poly_is_constant(distance, bytes);
}
