/* Accounts for the allocations that stood in loops. Lifting has given their arrays a dimension for each of those
 * loops, and contraction has taken it away again, so the state allocates once, or uses the stack if it needs little. */
#include "sluice/passes.h"

void hoist_allocations(State *state) {
  enum { STACK_SIZED = 1024 };
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) {
    int64_t bytes;
    if (!container->was_allocated) continue;
    if (container->was_in_loop) {
      state_remark(state, REMARK_PASSED, "AllocationHoisted", container->location,
                   "%s is allocated once, outside its loop", describe_transient(state, container));
      state_propose(state);
    } else if (container->rank && state->may_use_stack && poly_is_constant(container->original, &bytes) &&
               bytes <= STACK_SIZED) {
      state_remark(state, REMARK_PASSED, "HeapToStack", container->location, "%s is on the stack",
                   describe_transient(state, container));
      state_propose(state);
    }
  }
}
