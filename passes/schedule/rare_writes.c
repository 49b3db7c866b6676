/* Tests a whole vector before a conditional write that keeps a record, as in `if (x < best[j]) best[j] = x`. Records
 * soon become rare, and a store under a mask is slow on many processors even if no lane is set. */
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

void skip_rare_writes(State *state) { visit_loops(state, test_vectors); }
