/* Whether there is enough work for a rewrite to pay. */
#include "sluice/guard.h"
#include "sluice/threads.h"

bool inspectors_pay(State *state) {
  double cost = 0, before = estimate_cycles(state, state->lifted), after = estimate_cycles(state, state->root);
  EACH(check, state->checks)
    if (check->inspector) cost += estimate_cycles(state, check->inspector);
  /* The model does not see page faults, nor all that a cache saves, so a small share is always granted. */
  return cost <= MAX(before - after / (holds_threads(state->root) ? 2 : 1), before / 3);
}

bool may_have_enough_work(State *state) {
  double work = 0;
  SiteList sites = scope_sites(state, state->lifted);
  EACH(site, sites) {
    double volume;
    if (!set_constant_volume(site->tasklet->domain, site->tasklet->depth, &volume)) return true;
    work += volume;
  }
  return state->is_scripted || state->least_work <= 1 || work >= (double)state->least_work;
}

void check_work(State *state) {
  enum { MAX_TERMS = 6 };
  if (state->options->force || state->least_work <= 1) return;
  Check *check = state_add_check(state, CHECK_WORK, state->location, "there is too little work");
  check->low = state->least_work;
  ScopeList nests = scope_items(state, state->lifted);
  EACH(nest, nests) {
    const Site *site = nest->kind == SCOPE_LOOP ? hottest_site(state, nest) : NULL;
    if (!site || check->work.count == MAX_TERMS) continue;
    int depth = 0;
    while (depth < site->tasklet->depth && site->loops[depth]->loop != LOOP_WHILE) depth++;
    isl_set *work = KEEP(state->arena, set_at_depth(COPY(site->tasklet->domain), depth));
    /* Work that only the data can tell is taken to be enough. */
    if (depth < site->tasklet->depth) check->low = MIN(check->low, 16);
    if (!depth) check->low = 0;
    PUSH(state->arena, check->work, work);
  }
}
