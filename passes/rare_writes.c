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

static bool test_vectors(State *state, const Scope *loop) {
  enum { VECTORS = 2 };
  const Tasklet *tasklet = loop->children.items[0]->tasklet;
  if (loop->children.count != 1 || !tasklet || !tasklet_keeps_record(tasklet) || loop->trips <= 4 * TINY_LOOP ||
      !is_repeated(state, site_of(scope_sites(state, state->root), tasklet)))
    return false;
  EACH(node, tasklet->nodes)
    if (node->memlet && memlet_uses_dim(state, node->memlet, loop->depth) &&
        !is_contiguous(state, node->memlet, loop->depth))
      return false;
  int width = vector_width(state, loop);
  const Scope *tiles = apply_step(state, (Step){STEP_VECTORIZE, loop, .number = VECTORS * width}).result;
  if (!tiles || tiles->children.items[0]->loop != LOOP_VECTOR) return false;
  state_remark(state, REMARK_PASSED, "RareWrite", tasklet->location, "tests a whole vector before it writes to '%s'",
               tasklet->write->container->name);
  state_expect_gain(state, MUCH_WORK);
  return true;
}

void skip_rare_writes(State *state) { visit_loops(state, test_vectors); }
