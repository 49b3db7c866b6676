/* Printing under the budget. Exact bounds can take minutes to find, so one label may spend a small share of it, and all
 * the summaries of one graph a larger one. */
#include "sluice/report.h"

enum { PARTS_PER_ITEM = 256, PARTS_PER_GRAPH = 16 };
/* A function with a small budget is printed as well as any other. */
enum { LEAST_BUDGET = 12000000 };

Allowance allowance_for_graph(State *state) {
  return (Allowance){state, budget_spent(state->isl) + MAX(state->options->budget, LEAST_BUDGET) / PARTS_PER_GRAPH};
}

void begin_item(State *state) {
  budget_limit(state->isl, budget_spent(state->isl) + MAX(state->options->budget, LEAST_BUDGET) / PARTS_PER_ITEM);
}

const char *end_item(State *state, const char *text) {
  bool has_failed = budget_failed(state->isl);
  begin_item(state);
  return has_failed ? "?" : text;
}

const char *subset_within(const Allowance *allowance, const Scope *scope, const Container *container, bool written,
                          const char *const *counters) {
  State *state = allowance->state;
  if (!(written ? scope_writes : scope_reads)(scope, container)) return NULL;
  begin_item(state);
  bool may_try = budget_spent(state->isl) < allowance->end;
  const char *subset = end_item(state, may_try ? format_subset(state, scope, container, written, counters) : "?");
  return subset && !strcmp(subset, "?") ? arena_format(state->arena, container->rank ? "%s[?]" : "%s", container->name)
                                        : subset;
}

/* Telling a map from a loop takes the dependences of all that it holds. */
const char *word_within(const Allowance *allowance, const Scope *loop) {
  State *state = allowance->state;
  begin_item(state);
  if (budget_spent(state->isl) + LEAST_BUDGET / PARTS_PER_ITEM < allowance->end)
    budget_limit(state->isl, allowance->end);
  const char *word = loop_word(state, loop);
  begin_item(state);
  return word;
}
