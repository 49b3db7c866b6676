/* Puts one gang around a series of nests that each work on all lines of a plane, and pass work arrays on. Those arrays
 * then shrink to the lines of one vector, which lie side by side whatever their layout was. */
#include "sluice/passes.h"

/* Whether there are more statements than fusion takes, and an array of lines that passes from one nest to another. */
static bool passes_work_array(State *state, const Scope *parent) {
  TaskletList tasklets = scope_tasklets(state, parent);
  if (tasklets.count <= MANY_TASKLETS / 2 && !state->options->force) return false;
  EACH(tasklet, tasklets) {
    const Memlet *write = tasklet->write;
    if (!write || write->container->is_value || write->container->rank < 2) continue;
    int users = 0;
    EACH(child, parent->children) users += scope_uses(child, write->container);
    if (users > 1 && (write->container->storage == STORAGE_TRANSIENT ||
                      (parent->kind == SCOPE_LOOP && !memlet_uses_dim(state, write, parent->depth))))
      return true;
  }
  return false;
}

static bool join_in_gang(State *state, const Site *site, int level, const Scope *loop) {
  Checkpoint checkpoint = state_checkpoint(state);
  const Scope *joined = apply_step(state, (Step){STEP_JOIN, loop, .number = level + 1}).result;
  double cycles = joined ? try_gang(state, joined) : 0;
  Checkpoint with_gang = state_checkpoint(state);
  state_restore(state, checkpoint);
  if (cycles <= 0) return false;
  double before = estimate_cycles(state, with_private_storage(state, level ? site->loops[level - 1] : state->root));
  if (cycles > 0.75 * before && !state->options->force) return false;
  state_restore(state, with_gang);
  state_remark(state, REMARK_PASSED, "Fused", loop->location,
               "put one loop over '%s' around the nests that work on the same lines", loop->name);
  state_propose(state);
  return true;
}

static void join_around(State *state, const Site *site) {
  for (int level = site->tasklet->depth - 1; level >= 0; level--) {
    if (!passes_work_array(state, level ? site->loops[level - 1] : state->root)) continue;
    for (int d = level; d < site->tasklet->depth; d++)
      if (site->loops[d]->trips > 2 * TINY_LOOP && join_in_gang(state, site, level, site->loops[d])) return;
  }
}

void join_lines(State *state) {
  const Site *site = hottest_site(state, state->root);
  int depth = site ? effective_depth(site) : 0;
  if (depth > 1) join_around(state, site);
}
