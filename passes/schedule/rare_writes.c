/* Tests a whole vector before a conditional write that keeps a record, as in `if (x < best[j]) best[j] = x`. Records
 * soon become rare, and a store under a mask is slow on many processors even if no lane is set. */
#include "sluice/gates.h"
#include "sluice/passes.h"

/* Whether a long loop around the site offers the same element one value after another. */
static bool is_repeated(State *state, const Site *site) {
  double offers = 1;
  for (int d = 0; d < site->tasklet->depth; d++)
    offers *= memlet_uses_dim(state, site->tasklet->write, d) ? 1 : site->loops[d]->trips;
  return offers > 8 * TINY_LOOP;
}

static bool is_dense(State *state, const Tasklet *tasklet, int dim) {
  AccessList accesses = tasklet_accesses(state, tasklet);
  EACH(access, accesses)
    if (memlet_uses_dim(state, access.memlet, dim) && !is_contiguous(state, access.memlet, dim)) return false;
  return true;
}

/* The write that keeps a record, if all else that the loop writes to arrays is conditional too, such as its place. */
static const Tasklet *find_record(State *state, const Scope *loop) {
  const Tasklet *record = NULL;
  EACH(child, loop->children) {
    const Tasklet *tasklet = child->tasklet;
    if (!tasklet || !tasklet->write || (!tasklet->predicate && !tasklet->write->container->is_value) ||
        !is_dense(state, tasklet, loop->depth))
      return NULL;
    if (tasklet_keeps_record(tasklet)) record = tasklet;
  }
  return record;
}

static bool test_vectors(State *state, const Scope *loop) {
  enum { VECTORS = 2 };
  const Tasklet *tasklet = loop->trips > 4 * TINY_LOOP ? find_record(state, loop) : NULL;
  if (!tasklet || !is_repeated(state, site_of(scope_sites(state, state->root), tasklet))) return false;
  if (is_blended(state, tasklet, loop->depth) && loop_vectorizes(state, loop) && !state->options->force) return false;
  int width = vector_width(state, loop);
  const Scope *tiles = apply_step(state, (Step){STEP_VECTORIZE, loop, .number = VECTORS * width}).result;
  if (!tiles) return false;
  EACH(lanes, tiles->children)
    if (lanes->loop != LOOP_VECTOR) return false;
  state_remark(state, REMARK_PASSED, "RareWrite", tasklet->location, "tests a whole vector before it writes to '%s'",
               tasklet->write->container->name);
  state_propose(state);
  return true;
}

/* The same test lets a vector in which all lanes pass do without its mask. The guard must be able to sample the data.
 */
static bool test_steady_masks(State *state, const Scope *loop) {
  const Tasklet *tasklet =
      loop->children.count == 1 && loop->depth && loop->trips > 4 * TINY_LOOP ? loop->children.items[0]->tasklet : NULL;
  if (!tasklet || !state->is_proposed || !has_steady_mask(state, tasklet, parent_of(state->root, loop)) ||
      !is_dense(state, tasklet, loop->depth) || !loop_vectorizes(state, loop) ||
      is_blended(state, tasklet, loop->depth) ||
      !find_skip(state, state->lifted, hottest_site(state, state->lifted)->tasklet).test)
    return false;
  const Scope *tiles = apply_step(state, (Step){STEP_VECTORIZE, loop, .number = 2 * vector_width(state, loop)}).result;
  if (!tiles || tiles->children.items[0]->loop != LOOP_VECTOR) return false;
  state_remark(state, REMARK_PASSED, "RareWrite", tasklet->location, "tests a whole vector before it writes to '%s'",
               tasklet->write->container->name);
  return true;
}

/* An extremum of integers needs no help, unless its place is kept too. */
static bool may_be_long_search(State *state, const Scope *loop) {
  if (!scope_is_innermost(loop) || loop->is_settled || loop->trips < 4 * TINY_LOOP) return false;
  EACH(child, loop->children) {
    const Tasklet *tasklet = child->tasklet;
    if (tasklet->write && memlet_is_affine(tasklet->write) && !memlet_uses_dim(state, tasklet->write, loop->depth) &&
        (tasklet->predicate || tasklet->value->op == OP_SELECT))
      return !loop_vectorizes(state, loop);
  }
  return false;
}

static bool screen_search(State *state, const Scope *loop) {
  enum { STRIP = 256 };
  if (!may_be_long_search(state, loop) || loop->depth + 2 > MAX_DEPTH) return false;
  double before = estimate_cycles(state, state->root), own = estimate_cycles(state, loop);
  const Site *site = site_of(scope_sites(state, state->root), loop->children.items[0]->tasklet);
  for (int d = 0; d < loop->depth; d++) own *= site->loops[d]->trips;
  const Scope *strips = loop;
  int size = state->options->force ? 6 : STRIP;
  if (loop->trips > size) strips = apply_step(state, (Step){STEP_DETACH, loop, .number = size}).result;
  if (!strips) strips = apply_step(state, (Step){STEP_TILE, loop, .number = size}).result;
  bool is_screened = false;
  ScopeList parts = scope_loops(state, strips);
  EACH(part, parts)
    if (scope_is_innermost(part) && !loop_vectorizes(state, part))
      is_screened |= apply_step(state, (Step){STEP_SCREEN, .loop = part}).result != NULL;
  /* A loop by itself is worth the while only if it is far longer than its nominal trips, and the guard tests that. */
  bool pays = before - estimate_cycles(state, state->root) > 0.15 * own || (!loop->depth && loop->trips > STRIP);
  if (!is_screened || (!pays && !state->options->force)) return false;
  state_remark(state, REMARK_PASSED, "RareWrite", loop->location,
               "tests whole strips of the loop over '%s' for a record, and skips those that hold none", loop->name);
  state_propose(state);
  return true;
}

void skip_rare_writes(State *state) {
  visit_loops(state, test_vectors);
  visit_loops(state, test_steady_masks);
  visit_loops(state, screen_search);
}
