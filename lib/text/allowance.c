/* Printing under the budget. Exact bounds can take minutes to find, so one label may spend a small share of it, and all
 * the summaries of one graph a larger one. */
#include "printer.h"
#include "sluice/analysis.h"

enum { PARTS_PER_ITEM = 256, PARTS_PER_GRAPH = 16 };
/* A function with a small budget is printed as well as any other. */
enum { LEAST_BUDGET = 12000000 };

Allowance allowance_for_graph(State *state) {
  return (Allowance){state,
                     .end = budget_spent(state->isl) + MAX(state->options->budget, LEAST_BUDGET) / PARTS_PER_GRAPH};
}

void begin_item(State *state) {
  budget_limit(state->isl, budget_spent(state->isl) + MAX(state->options->budget, LEAST_BUDGET) / PARTS_PER_ITEM);
}

void begin_large_item(const Allowance *allowance) {
  State *state = allowance->state;
  begin_item(state);
  if (budget_spent(state->isl) + LEAST_BUDGET / PARTS_PER_ITEM < allowance->end)
    budget_limit(state->isl, allowance->end);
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
  Notation notation = {state, counters, allowance->names};
  const char *subset = end_item(state, may_try ? spell_subset(&notation, scope, container, written) : "?");
  if (!subset || strcmp(subset, "?") != 0) return subset;
  return arena_format(state->arena, container->rank ? "%s[?]" : "%s",
                      spell_name(&notation, container, container->name));
}

const char *loop_word(State *state, const Scope *loop) {
  if (loop->loop != LOOP_COUNTED)
    return loop->loop == LOOP_WHILE ? "while" : loop->loop == LOOP_VECTOR ? "vector" : "unrolled";
  if (loop->gang) return arena_format(state->arena, "%slanes(%d)", loop->is_threaded ? "threads " : "", loop->gang);
  return loop->is_threaded ? "threads" : loop_is_map(state, loop) ? "map" : "loop";
}

/* Telling a map from a loop takes the dependences of all that it holds. */
const char *word_within(const Allowance *allowance, const Scope *loop) {
  begin_large_item(allowance);
  const char *word = loop_word(allowance->state, loop);
  begin_item(allowance->state);
  return word;
}
