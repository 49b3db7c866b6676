/* States for tests, from their text. */
#ifndef SLUICE_UNITTESTS_GRAPHS_H
#define SLUICE_UNITTESTS_GRAPHS_H

#include "sluice/text.h"
#include "testing.h"

static inline const State *model_state(Arena *arena) {
  static const Options options = {.print_after = "", .vector_math = "", .budget = DEFAULT_BUDGET};
  Machine machine = complete_machine((Machine){.vector_bytes = 32, .vector_registers = 16}, "");
  return state_create(arena, budget_create_context(arena), &options, arena_copy(arena, &machine, sizeof machine));
}

/* `lines` are those of one state, and are indented. */
static inline State *state_from(const State *model, const char *lines) {
  const char *text = arena_format(model->arena, "sdfg f\n%s", lines);
  ParsedGraphList graphs = {0};
  const char *error = parse_graphs(model, "graph", text, strlen(text), &graphs);
  if (error) fail_msg("%s in\n%s", error, text);
  budget_limit(model->isl, UINT32_MAX);
  return graphs.count ? graphs.items[0]->graph.outline.items[0].state : NULL;
}

#endif
