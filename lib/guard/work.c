/* Whether there is enough work for a rewrite to pay. */
#include "sluice/guard.h"

bool is_up_to_model(const State *state) { return !state->threshold && !state->options->force; }

/* One who picks the passes wants to see them at work, and a state with no loop left needs no model. */
static bool is_wanted_anyway(State *state) { return state->options->passes || !scope_loops(state, state->root).count; }

bool may_pay(State *state) {
  return !is_up_to_model(state) || is_wanted_anyway(state) || find_crossing(state)->ranges.count;
}

/* It comes first, so that small sizes pay for no other check. */
static Check *add_work_check(State *state) {
  Check *check = state_add_check(state, CHECK_WORK, state->location, "there is too little work");
  for (int i = state->checks.count - 1; i; i--) state->checks.items[i] = state->checks.items[i - 1];
  state->checks.items[0] = check;
  return check;
}

static void check_threshold(State *state) {
  enum { MAX_TERMS = 6 };
  Check *check = add_work_check(state);
  check->low = state->threshold;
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

bool check_work(State *state) {
  if (state->threshold > 1 && !state->options->force) check_threshold(state);
  if (!is_up_to_model(state)) return true;
  const Crossing *crossing = find_crossing(state);
  if (!crossing->ranges.count) return is_wanted_anyway(state);
  Check *check = add_work_check(state);
  check->crossing = crossing;
  state_remark(state, REMARK_ANALYSIS, "ExpectedGain", state->location,
               "expected gains in '%s', if all its loops are equally long: %s", state->function, crossing->gains);
  /* The guard finds in these which symbols the test needs. */
  EACH(size, crossing->sizes)
    PUSH(state->arena, check->work, KEEP(state->arena, isl_pw_aff_pos_set(isl_pw_aff_from_aff(COPY(size)))));
  check_density(state, crossing->typical_gain);
  return true;
}
