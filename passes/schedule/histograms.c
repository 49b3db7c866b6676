/* Gives the counters of a histogram private copies, so that increments of one bin do not wait for each other. */
#include "sluice/passes.h"

static bool spread(State *state, const Scope *loop) {
  enum { MANY_SAMPLES = 400 };
  const Site *hottest = hottest_site(state, loop);
  const Scope *inner = hottest->loops[hottest->tasklet->depth - 1];
  /* Only a loop that does little else waits for its counters. */
  if (!scope_is_innermost(inner) || inner->is_settled || inner->children.count > 3 ||
      site_instances(hottest) < MANY_SAMPLES)
    return false;
  EACH(child, inner->children) {
    const Container *counters = child->tasklet->write ? child->tasklet->write->container : NULL;
    if (!counters || !find_tally(state, loop, counters) ||
        !apply_step(state, (Step){STEP_SPREAD, loop, .container = counters}).result)
      continue;
    state_remark(state, REMARK_PASSED, "Histogram", child->tasklet->location,
                 "counts into several copies of '%s' in turn, and adds them up afterwards", counters->name);
    state_propose(state);
    return true;
  }
  return false;
}

/* Threads make copies of their own. */
void spread_histograms(State *state) {
  if (!state->options->parallel) visit_loops(state, spread);
}
