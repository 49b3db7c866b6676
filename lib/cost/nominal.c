/* Nominal sizes: guesses at the trips of loops, by which passes find the work that matters. */
#include "model.h"

double estimate_trips(TaskletList tasklets, int dim, bool is_while) {
  if (is_while) return NOMINAL_WHILE_TRIPS;
  double trips = 1;
  isl_set *last = NULL;
  EACH(tasklet, tasklets) {
    if (tasklet->domain == last) continue;
    last = tasklet->domain;
    isl_map *pairs = counter_pairs(tasklet->domain, dim);
    int64_t span;
    distance_bounds(pairs, dim, dim, NULL, &span);
    isl_map_free(pairs);
    if (span > 1 << 28) return NOMINAL_TRIPS;
    trips = MAX(trips, (double)span + 1);
  }
  return trips;
}

double site_instances(const Site *site) {
  double instances = 1;
  for (int d = 0; d < site->tasklet->depth; d++)
    instances *= site->loops[d] && !tasklet_has_fixed_dim(site->tasklet, d) ? site->loops[d]->trips : 1;
  return instances;
}

Site *hottest_site(State *state, const Scope *scope) {
  Site *hottest = NULL;
  double most = 0;
  SiteList sites = scope_sites(state, scope);
  EACH(site, sites) {
    double work =
        site_instances(site) * (site->tasklet->write ? 10 + MIN(10, expr_cost(state, site->tasklet->value)) : 1);
    if (work > most) hottest = site;
    most = MAX(most, work);
  }
  return hottest;
}
