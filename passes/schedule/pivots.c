/* Blocks a loop whose every step updates all rows of a matrix from one of them, the pivot row, as in Gauss-Jordan
 * elimination or shortest paths. The pivot rows of a block of steps go first, and leave copies of themselves. Every
 * other row then takes all those steps while it is in the cache. Where data picks the pivot row, the updates are
 * delayed instead. */
#include "sluice/passes.h"

#include <stdlib.h>

enum { STEPS = 16, DELAYED_STEPS = 32, STEPS_FOR_TESTS = 3 };

/* Whether all iterations of the loop over the rows read the same, from an array that this loop writes. */
static bool is_pivot_read(State *state, const Scope *rows, const Memlet *read) {
  return read && !read->container->is_value && !memlet_uses_dim(state, read, rows->depth) &&
         scope_writes(rows, read->container);
}

static const Memlet *first_pivot_read(State *state, const Scope *rows) {
  TaskletList tasklets = scope_tasklets(state, rows);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (is_pivot_read(state, rows, node->memlet)) return node->memlet;
  return NULL;
}

/* The counter at `dim` for which `write` meets `read`, if the loop around that one moves it by one. */
static isl_aff *meeting_row(State *state, const Memlet *write, const Memlet *read, int dim, int depth) {
  for (int d = 0; d < write->container->rank; d++) {
    isl_aff *written = KEEP(state->arena, pw_aff_single(write->subscripts[d].affine));
    isl_aff *wanted = KEEP(state->arena, pw_aff_single(read->subscripts[d].affine));
    if (!aff_is_linear(written) || !aff_is_linear(wanted) || llabs(aff_coefficient(written, dim)) != 1) continue;
    isl_aff *gap = aff_scale(aff_difference(COPY(wanted), COPY(written)), aff_coefficient(written, dim));
    isl_aff *row = KEEP(state->arena, isl_aff_set_coefficient_si(gap, isl_dim_in, dim, 0));
    if (llabs(aff_coefficient(row, dim - 1)) == 1 &&
        isl_aff_involves_dims(row, isl_dim_in, dim, depth - dim) == isl_bool_false)
      return KEEP(state->arena, isl_aff_drop_dims(COPY(row), isl_dim_in, dim, depth - dim));
  }
  return NULL;
}

/* The iteration of `rows` that writes the pivot row, as a function of the outer counters. */
static isl_aff *find_pivot(State *state, const Scope *rows, const Tasklet *update) {
  const Memlet *write = update->write;
  int dim = rows->depth;
  if (!write || !memlet_is_affine(write) || memlet_uses_dim(state, write, dim - 1) ||
      !is_contiguous(state, write, dim + 1))
    return NULL;
  EACH(node, update->nodes)
    if (is_pivot_read(state, rows, node->memlet) && node->memlet->container == write->container &&
        is_contiguous(state, node->memlet, dim + 1))
      return meeting_row(state, write, node->memlet, dim, update->depth);
  return NULL;
}

/* The first pivot row of a block of steps, or the row after its last, in the coordinates of the tiled loop. */
static isl_aff *edge_of_block(State *state, isl_aff *pivot, int dim, int steps, bool is_end) {
  int64_t direction = aff_coefficient(pivot, dim);
  isl_aff *edge =
      isl_aff_set_coefficient_si(isl_aff_add_dims(COPY(pivot), isl_dim_in, 1), isl_dim_in, dim, (int)direction * steps);
  return KEEP(state->arena, isl_aff_add_constant_si(edge, (is_end ? steps : 0) - (direction < 0 ? steps - 1 : 0)));
}

/* Makes the rows read copies, so that the pivots can run ahead of them. */
static bool copy_pivots(State *state, const Scope *rows) {
  for (const Memlet *read; (read = first_pivot_read(state, rows));) {
    const Scope *both = apply_step(state, (Step){STEP_PACK, rows, .number = 1, .container = read->container}).result;
    if (!both) return false;
    rows = both->children.items[1];
  }
  return true;
}

/* Cuts the rows on one side of the block's pivots off, and returns the rest. */
static const Scope *cut_off(State *state, const Scope *rows, isl_aff *cut, bool is_end) {
  ScopeList parts = scope_items(state, apply_step(state, (Step){STEP_SPLIT, rows, .cut = cut}).result);
  if (parts.count == 1) return parts.items[0];
  return parts.count == 2 && copy_pivots(state, parts.items[is_end]) ? parts.items[!is_end] : NULL;
}

static bool block(State *state, const Scope *loop, int position, isl_aff *pivot) {
  int steps = state->options->force ? STEPS_FOR_TESTS : STEPS;
  const Scope *blocks = apply_step(state, (Step){STEP_TILE, loop, .number = steps}).result;
  const Scope *rows = blocks ? blocks->children.items[0]->children.items[position] : NULL;
  for (int is_end = 0; is_end < 2 && rows; is_end++)
    rows = cut_off(state, rows, edge_of_block(state, pivot, loop->depth, steps, is_end), is_end);
  const Scope *step = rows ? parent_of(state->root, rows) : NULL;
  ScopeList parts = scope_items(state, apply_step(state, (Step){STEP_DISTRIBUTE, .loop = step}).result);
  bool is_blocked = false;
  EACH(part, parts) {
    rows = part->children.count == 1 ? part->children.items[0] : NULL;
    if (rows && rows->kind == SCOPE_LOOP && !scope_is_innermost(rows) && !first_pivot_read(state, rows))
      is_blocked |= apply_step(state, (Step){STEP_SINK, part, .number = 1}).result != NULL;
  }
  return is_blocked;
}

static bool block_steps(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  int dim = loop->depth;
  if (hottest->tasklet->depth != dim + 3 || hottest->tasklet->may_be_cut || !state->may_use_heap ||
      (loop->trips < 8 * STEPS && !state->options->force))
    return false;
  const Scope *rows = hottest->loops[dim + 1];
  isl_aff *pivot = NULL;
  TaskletList updates = scope_tasklets(state, hottest->loops[dim + 2]);
  EACH(update, updates)
    if (!pivot) pivot = find_pivot(state, rows, update);
  if (!pivot || !block(state, loop, hottest->position[dim + 1], pivot)) return false;
  state_remark(state, REMARK_PASSED, "PivotsBlocked", loop->location,
               "each row takes several steps of the loop over '%s' at once, from copies of the pivot rows", loop->name);
  state_propose(state);
  return true;
}

/* Where data picks the pivot row, no step can run ahead. The updates wait instead, and become a product. */
static void delay_steps(State *state, const Scope *loop) {
  const Site *hottest = hottest_site(state, loop);
  const Memlet *write = hottest->tasklet->write;
  bool is_picked = false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    is_picked |= write && tasklet_writes(tasklet, write->container) && !memlet_is_affine(tasklet->write);
  if (!is_picked || hottest->tasklet->depth != loop->depth + 3 || !state->may_use_heap ||
      (hottest->loops[loop->depth + 1]->trips < 8 * STEPS && !state->options->force))
    return;
  int steps = state->options->force ? STEPS_FOR_TESTS : DELAYED_STEPS;
  Outcome outcome = apply_step(state, (Step){STEP_DELAY, loop, .number = steps});
  if (!outcome.result) return;
  state_remark(state, REMARK_PASSED, "UpdatesDelayed", loop->location,
               "the updates of '%s' wait for %d steps of the loop over '%s', unless a row is needed earlier",
               write->container->name, steps, loop->name);
  ScopeList loops = scope_loops(state, outcome.result);
  EACH(nest, loops)
    if (nest->depth == loop->depth + 2 && !nest->is_settled) tile_product(state, nest);
  state_propose(state);
}

void block_pivots(State *state) {
  visit_loops(state, block_steps);
  /* A loop that may give up is a while loop, which `visit_loops` would pass over. */
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops)
    if (!loop->is_settled && (loop == state->root || parent_of(state->root, loop))) delay_steps(state, loop);
}
