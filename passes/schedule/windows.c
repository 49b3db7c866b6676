/* Gives one shape to the ways of spelling an inner loop that follows an outer one. That gains nothing by itself.
 *
 *   for i: for k = i - r : i + r + 1: … a[k]           =>   for i: for k = -r : r + 1: … a[i + k]
 *   for t: for i = 32*t : min(32*t + 32, n): … a[i]    =>   for i = 0:n: … a[i]
 *
 * The first lets the outer loop run in lanes. The second leaves the choice of tiles to the later passes. */
#include "sluice/passes.h"

#include <stdlib.h>

enum { LARGEST_FACTOR = 65536 };

static const Scope *loop_around(State *state, const Scope *loop, int depth) {
  while (loop->depth > depth) loop = parent_of(state->root, loop);
  return loop;
}

static bool slide(State *state, const Scope *loop) {
  isl_aff *start = loop->follows_outer ? window_start(state, loop) : NULL;
  for (int d = 0; start && d < loop->depth; d++) {
    int64_t factor = aff_coefficient(start, d);
    if (llabs(factor) > LARGEST_FACTOR) return false;
    if (factor)
      loop = apply_step(state, (Step){STEP_SKEW, loop, loop_around(state, loop, d), .number = (int)-factor}).result;
    if (!loop) return false;
  }
  return start != NULL;
}

/* How many iterations of the inner loop make up for one of the outer in the subscripts; 0 if none has both. */
static int64_t tile_size(State *state, const Scope *outer, const Scope *inner) {
  AccessList accesses = tasklet_accesses(state, hottest_site(state, inner)->tasklet);
  EACH(access, accesses)
    for (int d = 0; d < access.memlet->container->rank; d++) {
      isl_aff *subscript = KEEP(state->arena, pw_aff_single(access.memlet->subscripts[d].affine));
      if (subscript && aff_coefficient(subscript, inner->depth) == 1 && aff_coefficient(subscript, outer->depth))
        return aff_coefficient(subscript, outer->depth);
    }
  return 0;
}

static bool untile(State *state, const Scope *tiles) {
  for (const Scope *at = tiles; at->children.count == 1 && (at = at->children.items[0])->kind == SCOPE_LOOP;) {
    int64_t size = at->trips >= TINY_LOOP && at->trips != NOMINAL_TRIPS ? tile_size(state, tiles, at) : 0;
    if ((double)size != at->trips || size > LARGEST_FACTOR) continue;
    const Scope *points = apply_step(state, (Step){STEP_SKEW, at, tiles, .number = (int)size}).result;
    return points &&
           apply_step(state, (Step){STEP_UNTILE, loop_around(state, points, tiles->depth), .other = points}).result;
  }
  return false;
}

/* Whether the loop moves a subscript of the read one by one, around a centre that an outer loop moves. */
static bool is_side_of_window(State *state, const Memlet *read, const Scope *loop, int centres) {
  for (int d = 0; loop->trips == NOMINAL_TRIPS && d < read->container->rank; d++) {
    PieceList pieces = pw_aff_pieces(state->arena, read->subscripts[d].affine);
    EACH(piece, pieces)
      if (llabs(aff_coefficient(piece.value, loop->depth)) == 1 &&
          isl_aff_involves_dims(piece.value, isl_dim_in, 0, centres) == isl_bool_true)
        return true;
  }
  return false;
}

static const Scope *with_few_trips(State *state, const Scope *loop, const Scope *body) {
  enum { USUAL_SIDE = 11 };
  Scope model = *loop;
  model.trips = USUAL_SIDE;
  return scope_loop(state, &model, loop->depth, body);
}

/* A window in two dimensions is small, whatever gives its size. LLVM's vectors along its rows of integers would stay
 * mostly empty, so the later passes must not count on them. */
static const Scope *expect_small_window(State *state, const Scope *rows) {
  const Scope *columns = rows->children.count == 1 ? rows->children.items[0] : NULL;
  if (!columns || columns->kind != SCOPE_LOOP || rows->depth < 2 || !scope_is_innermost(columns) ||
      !loop_vectorizes(state, columns))
    return rows;
  const Tasklet *sum = hottest_site(state, columns)->tasklet;
  if (!sum->may_commute || sum->value->type.kind != TYPE_INTEGER || memlet_dims(state, sum->write) >> rows->depth)
    return rows;
  EACH(node, sum->nodes)
    if (node->memlet && is_side_of_window(state, node->memlet, rows, rows->depth) &&
        is_side_of_window(state, node->memlet, columns, rows->depth))
      return with_few_trips(state, rows, with_few_trips(state, columns, scope_body(state, columns)));
  return rows;
}

void level_windows(State *state) {
  visit_loops(state, slide);
  visit_loops(state, untile);
  state->root = scope_map_loops(state, state->root, expect_small_window);
}
