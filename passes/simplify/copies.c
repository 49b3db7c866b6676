/* Writes a result straight into the array that it would be copied to. */
#include "sluice/passes.h"

void eliminate_copies(State *state) {
  const Scope *before = state->root;
  ContainerList containers = scope_containers(state, before);
  EACH(container, containers) {
    const Scope *root =
        is_worth_removing(container) && state->root ? overlay_transient(state, container, true).result : NULL;
    if (root) state->root = root;
  }
  report_vanished(state, before, "CopyEliminated", "it is built in the array that it was copied to");
}
