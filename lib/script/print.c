/* Writes a state's schedule as a section of a script. */
#include "sluice/script.h"

const char *state_heading(State *state) {
  return arena_format(state->arena, "region %d%s", state->first_loop, state->is_alone ? " alone" : "");
}

void print_section(Text *text, State *state) {
  bool has_threshold = state->least_work != INT64_MAX;
  if (!state->is_lowered && !has_threshold) return;
  text_add(text, "%s", state_heading(state));
  if (state->location.line) text_add(text, "  # line %d", state->location.line);
  text_add(text, "\n");
  if (has_threshold && state->least_work > 1)
    text_add(text, "  threshold %d\n", (int)MIN(state->least_work, INT32_MAX));
  EACH(line, state->script) text_add(text, "  %s\n", line);
}
