/* Keeps a large workspace in the cache. If only a few of its rows are alive at one time, they go into a small
 * transient, and the program's array is written once, with its last values. */
#include "sluice/passes.h"

/* Whether contraction will leave each of the containers from `first` on with fewer than `rank` long dimensions. */
static bool all_shrink(State *state, const Scope *scope, int first, int rank) {
  for (int i = first, end = state->containers.count; i < end; i++) {
    if (drop_private_dims(state, scope, state->containers.items[i]) == scope) return false;
    if (long_dims(state->containers.items[state->containers.count - 1]) >= rank) return false;
  }
  return true;
}

static bool is_large(State *state, const Scope *loop, const Container *container) {
  isl_set *elements = KEEP(state->arena, elements_used(state, loop, container));
  double volume;
  return !set_constant_volume(elements, container->rank, &volume) ||
         volume * type_bytes(container->type) > state->target->cache_bytes[1];
}

static bool shrink_workspace(State *state, const Scope *loop) {
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) {
    if (loop->trips < 4 || !container->rank || !may_be_workspace(state, loop, container) ||
        !(state->options->force || is_large(state, loop, container)))
      continue;
    Checkpoint checkpoint = state_checkpoint(state);
    int first = state->containers.count;
    const Scope *result = apply_step(state, (Step){STEP_PRIVATIZE, loop, .container = container}).result;
    if (!result || !all_shrink(state, result, first, container->rank)) {
      state_restore(state, checkpoint);
      continue;
    }
    state_remark(state, REMARK_PASSED, "Workspace", container->location,
                 "only the part of '%s' that is in use is kept; the array receives its last values", container->name);
    state_propose(state);
    return true;
  }
  return false;
}

void shrink_workspaces(State *state) { visit_loops(state, shrink_workspace); }
