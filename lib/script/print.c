/* Writes a state's schedule as a section of a script. */
#include "sluice/script.h"

const char *state_heading(State *state) {
  return arena_format(state->arena, "region %d%s", state->first_loop, state->is_alone ? " alone" : "");
}

void print_section(Text *text, State *state) {
  /* No script schedules a version. */
  if (state->version || (!state->is_lowered && !state->is_proposed)) return;
  text_add(text, "%s", state_heading(state));
  if (state->location.line) text_add(text, "  # line %d", state->location.line);
  text_add(text, "\n");
  if (state->threshold > 1) text_add(text, "  threshold %d\n", state->threshold);
  if (!state->threshold && !state->options->force) text_add(text, "  weigh\n");
  EACH(line, state->script) text_add(text, "  %s\n", line);
}
