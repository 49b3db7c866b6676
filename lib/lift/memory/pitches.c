/* Shapes whose strides do not divide one another, since each is a size of its own:
 *
 *   u[k*plane + j*pencil + i]        q[t*channels + h*head + i]        c[batch*step + i*ldc + j]
 *
 * Each stride gets a dimension. For an array that is written, the guard tests that its dimensions nest. */
#include "../lifter.h"

enum { MAX_PITCHES = 4 };

/* The symbolic strides, with those of the highest degree first. None if there are too many. */
static PolyList pitches_of(Arena *arena, ReferenceList references) {
  PolyList all = offset_coefficients(arena, references), pitches = {0};
  for (int degree = MAX_DEGREE; degree > 0; degree--)
    EACH(coefficient, all) {
      if (poly_degree(coefficient) != degree) continue;
      const Poly *primitive = primitive_part(arena, coefficient, false);
      int64_t content = 0;
      EACH(other, all)
        if (poly_degree(other) == degree && poly_equal(primitive_part(arena, other, false), primitive))
          content = gcd(content, poly_content(other));
      const Poly *pitch = poly_scale(arena, primitive, content);
      bool is_new = true;
      EACH(old, pitches) is_new &= !poly_equal(old, pitch);
      if (!pitch || (is_new && pitches.count == MAX_PITCHES)) return (PolyList){0};
      if (is_new) PUSH(arena, pitches, pitch);
    }
  return pitches;
}

/* Whether the references keep at constant distances, and some stride has nothing to do with the bounds of the loops.
 * Otherwise the dimensions are unlikely to nest, for no ordinary shape has been found. */
static bool is_likely_nested(Lifter *lifter, ReferenceList references, const Shape *shape, isl_set *elements) {
  for (int r = 1; r < references.count; r++)
    for (int d = 0; d < shape->rank; d++) {
      const Poly *distance = poly_sub(lifter->arena, shape->subscripts[r * MAX_RANK + d], shape->subscripts[d]);
      if (!distance) return false;
      EACH(term, *distance)
        if (term_invariant_part(term).degree && d + 1 == shape->rank) return false;
    }
  for (int d = 0; d + 1 < shape->rank; d++)
    EACH(term, *shape->stride[d])
      for (int i = 0; i < term.degree; i++) {
        isl_id *id = lifter->state->symbols.items[term.variables[i]]->id;
        int position = id ? isl_set_find_dim_by_id(elements, isl_dim_param, id) : -1;
        if (position < 0 || isl_set_involves_dims(elements, isl_dim_param, position, 1) == isl_bool_false) return true;
      }
  return false;
}

Shape shape_of_pitches(Lifter *lifter, ReferenceList references, int bytes, bool is_strict) {
  Arena *arena = lifter->arena;
  PolyList pitches = pitches_of(arena, references);
  if (!pitches.count) return (Shape){0};
  int64_t start = poly_constant_term(references.items[0]->offset);
  Shape shape = {pitches.count + 1, .offset = poly_constant(arena, (start % bytes + bytes) % bytes)};
  shape.subscripts = NEW_ARRAY(arena, const Poly *, references.count *MAX_RANK);
  for (int d = 0; d < shape.rank; d++)
    shape.stride[d] = d < pitches.count ? pitches.items[d] : poly_constant(arena, bytes);
  for (int r = 0; r < references.count; r++) {
    const Poly *rest = poly_sub(arena, references.items[r]->offset, shape.offset);
    for (int d = 0; d < shape.rank; d++) {
      const Poly *subscript = poly_divide(arena, rest, shape.stride[d], &rest);
      if (!poly_is_affine(lifter, subscript)) return (Shape){0};
      shape.subscripts[r * MAX_RANK + d] = subscript;
    }
    if (rest->count) return (Shape){0};
  }
  if (!is_strict) return shape;
  isl_set *elements = elements_in_shape(lifter, references, &shape, shape.rank, NULL);
  if (!elements || isl_set_is_bounded(elements) != isl_bool_true ||
      !is_likely_nested(lifter, references, &shape, elements))
    return (Shape){0};
  shape.must_nest = elements;
  return shape;
}

void check_nesting(State *state, const Container *container, const Shape *shape) {
  Footprint range = {.points = shape->must_nest};
  for (int d = 0; d < shape->rank; d++) range.stride[d] = shape->stride[d];
  Check *check = state_add_check(state, CHECK_NESTED, container->location,
                                 arena_format(state->arena, "the rows of '%s' run into each other", container->name));
  check->range = arena_copy(state->arena, &range, sizeof range);
}
