/* Gives the counters of a histogram private copies, so that increments of one bin do not wait for each other. */
#include "sluice/passes.h"

/* Only a loop that does little else waits for its counters. */
static bool waits_for_counters(const Site *site) {
  enum { MANY_SAMPLES = 400, SHORT_BODY = 4 };
  const Scope *inner = site->loops[site->tasklet->depth - 1];
  return scope_is_innermost(inner) && !inner->is_settled && inner->children.count <= SHORT_BODY &&
         site_instances(site) >= MANY_SAMPLES;
}

static bool spread(State *state, const Scope *loop) {
  ContainerList containers = scope_containers(state, loop);
  EACH(counters, containers) {
    TaskletList tallies = find_tallies(state, loop, counters);
    const Site *site = tallies.count ? site_of(scope_sites(state, loop), tallies.items[0]) : NULL;
    if (!site || !waits_for_counters(site) || 4 * site_instances(site) < site_instances(hottest_site(state, loop)) ||
        !apply_step(state, (Step){STEP_SPREAD, loop, .container = counters}).result)
      continue;
    state_remark(state, REMARK_PASSED, "Histogram", site->tasklet->location,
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
