/* Writes a result straight into the array that it would be copied to. */
#include "sluice/passes.h"

/* A local or static array of records that each iteration of a loop uses afresh stays in the cache, and lanes can make
 * vectors of it. In the program's array they could not. */
static bool is_local_workspace(const Container *container) {
  return container->is_expanded && !container->was_allocated && container->source_rank > 1;
}

void eliminate_copies(State *state) {
  const Scope *before = state->root;
  ContainerList containers = scope_containers(state, before);
  EACH(container, containers) {
    const Scope *root = is_worth_removing(container) && !is_local_workspace(container) && state->root
                            ? overlay_transient(state, container, true).result
                            : NULL;
    if (root) state->root = root;
  }
  report_vanished(state, before, "CopyEliminated", "it is built in the array that it was copied to");
}
