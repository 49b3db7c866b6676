/* A caller inlines the original body of its callee, and may then gain less than that callee does by itself: it knows
 * less of the arrays, or runs into a limit. This finds such callees, so that the caller can be tried again with calls.
 */
#include "driver.h"
#include "sluice/cost.h"

#include <math.h>

static double work_of(State *state, const Site *site, int first_depth) {
  double work = site_instances(site) * (1 + expr_cost(state, site->tasklet->value));
  for (int d = 0; d < first_depth; d++) work /= site->loops[d]->trips;
  return work;
}

Shares measure_shares(const Survey *survey, Scratch *scratch, State *state) {
  Arena *arena = state->arena;
  int count = survey->gainers.count;
  Shares shares = {state, .of_state = NEW_ARRAY(arena, double, count + 1), NEW_ARRAY(arena, double, count + 1)};
  Table origins = {0};
  ScopeList loops = scope_loops(state, state->lifted);
  EACH(loop, loops)
    EACH(number, survey->inlined_gainers)
      if (loop->header && !table_get(&origins, loop) && comes_from_gainer(arena, scratch, loop->header, number))
        table_put(arena, &origins, loop, arena_copy(arena, &number, sizeof number));
  SiteList sites = scope_sites(state, state->lifted);
  EACH(site, sites) {
    int depth = 0;
    while (depth < site->tasklet->depth && !table_get(&origins, site->loops[depth])) depth++;
    shares.work += work_of(state, site, 0);
    if (depth == site->tasklet->depth) continue;
    int number = *(int *)table_get(&origins, site->loops[depth]);
    shares.of_state[number] += work_of(state, site, 0);
    shares.of_call[number] += work_of(state, site, depth);
  }
  return shares;
}

static double gain_of(const State *state) {
  EACH(check, state->checks)
    if (check->crossing && state->is_lowered) return check->crossing->typical_gain;
  return state->is_lowered ? INFINITY : 1;
}

double gain_of_function(SharesList states) {
  double most = 0, gain = 1;
  EACH(shares, states) most = fmax(most, shares.work);
  EACH(shares, states)
    if (shares.work >= most / 2 && !shares.state->is_rare_version && isfinite(gain_of(shares.state)))
      gain = fmax(gain, gain_of(shares.state));
  return gain;
}

/* Whether the state does no worse than its original would with calls. */
static bool keeps_gains(const Survey *survey, Shares shares) {
  const double tolerance = 1.25;
  double left = shares.work;
  EACH(number, survey->inlined_gainers) left -= shares.of_state[number] * (1 - 1 / survey->gainers.items[number].gain);
  return shares.work / gain_of(shares.state) <= tolerance * left;
}

bool spare_gainers(Survey *survey, SharesList states) {
  bool has_lost = false;
  EACH(number, survey->inlined_gainers) {
    double most = 0;
    EACH(shares, states) most = fmax(most, shares.of_call[number]);
    bool is_kept = false;
    EACH(shares, states) is_kept |= most > 0 && shares.of_call[number] >= most / 2 && keeps_gains(survey, shares);
    if (!is_kept) has_lost |= table_add(survey->arena, &survey->spared, survey->gainers.items[number].function);
  }
  return has_lost;
}
