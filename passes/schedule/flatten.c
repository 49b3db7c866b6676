/* Turns a perfect nest over contiguous rows into one loop, which vectorizes however short the rows are. */
#include "sluice/passes.h"

static bool flatten(State *state, const Scope *loop) {
  const Scope *inner = loop->children.items[0];
  if (loop->children.count != 1 || !scope_is_innermost(inner) || inner->loop != LOOP_COUNTED) return false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (!tasklet_is_widenable(tasklet) ||
        (!tasklet->write->container->rank && tasklet->update && !tasklet->may_commute))
      return false;
  int64_t low, high;
  bool is_constant = set_constant_bounds(tasklets.items[0]->domain, inner->depth, &low, &high);
  /* Rows that are known to be long lose little at their ends. */
  bool is_long = is_constant && high - low >= 128;
  if (is_long || !apply_step(state, (Step){STEP_FLATTEN, .loop = loop}).result) return false;
  state_remark(state, REMARK_PASSED, "Flattened", loop->location, "flattened the loops over '%s' and '%s' into one",
               loop->name, inner->name);
  /* LLVM already moves a record with a few wide instructions. */
  bool copies_record = is_constant && inner->domain_source && !strcmp(inner->domain_source, "length");
  if (!copies_record) state_propose(state);
  return true;
}

void flatten_nests(State *state) { visit_loops(state, flatten); }
