/* Finds storage that a transient can have for nothing: the program's own work array, for which it stood, or that of a
 * transient which is dead by then. The latter is as large as the larger of the two needs. */
#include "sluice/passes.h"

typedef struct {
  const Container *owner;
  int last_nest;
} Buffer;

static bool is_large(const Container *container) {
  int folded = 0;
  for (int d = 0; d < container->rank; d++) folded += container->fold[d] > 0;
  return container->storage == STORAGE_TRANSIENT && container->rank > folded && !container->is_per_thread;
}

static void keep_subscripts(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts,
                            void *user) {
  (void)state, (void)tasklet, (void)user;
  memcpy(subscripts, old->subscripts, sizeof(Subscript) * (size_t)old->container->rank);
}

/* The work array of which the transient is a full-sized copy, unless that is in use; or null. */
static const Container *work_array_of(State *state, const Container *transient) {
  if (!is_large(transient) || transient->is_value || transient->is_expanded) return NULL;
  for (int d = 0; d < transient->rank; d++)
    if (transient->fold[d]) return NULL;
  EACH(array, state->containers)
    if (array->is_unobserved && array->name == transient->name && array->rank == transient->rank &&
        !scope_uses(state->root, array))
      return array;
  return NULL;
}

/* Only the elements that the original writes are known to exist. A read that data picks sees one of those. */
static bool fits_into(State *state, const Container *transient, const Container *array) {
  isl_set *written = isl_set_empty(state_space(state, array->rank));
  MapList writes = relations_to(state, state->lifted, array, true);
  EACH(write, writes) written = isl_set_union(written, isl_map_range(COPY(write)));
  written = KEEP(state->arena, isl_set_coalesce(written));
  TaskletList tasklets = scope_tasklets(state, state->root);
  EACH(tasklet, tasklets) {
    AccessList accesses = tasklet_accesses(state, tasklet);
    EACH(access, accesses) {
      if (access.memlet->container != transient || (!access.is_write && !memlet_is_affine(access.memlet))) continue;
      isl_set *elements = isl_set_intersect_params(isl_map_range(COPY(access.relation)), COPY(state->context));
      if (!set_is_subset(KEEP(state->arena, elements), written)) return false;
    }
  }
  return true;
}

/* A block of its own would bring fresh pages in each run of the state. */
static void return_to_work_arrays(State *state) {
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) {
    const Container *array = work_array_of(state, container);
    if (array && fits_into(state, container, array))
      state->root = replace_container(state, state->root, container, array, keep_subscripts, NULL);
  }
}

void reuse_buffers(State *state) {
  return_to_work_arrays(state);
  VEC(Buffer) buffers = {0};
  ScopeList nests = scope_items(state, state->root);
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) {
    if (!is_large(container)) continue;
    int first = 0, last = nests.count - 1, slot = 0;
    while (!scope_uses(nests.items[first], container)) first++;
    while (!scope_uses(nests.items[last], container)) last--;
    while (slot < buffers.count && buffers.items[slot].last_nest >= first) slot++;
    if (slot == buffers.count) {
      PUSH(state->arena, buffers, (Buffer){container, last});
      continue;
    }
    Container *heir = state_clone_container(state, container, container->rank);
    heir->shares = buffers.items[slot].owner;
    buffers.items[slot].last_nest = last;
    state->root = replace_container(state, state->root, container, heir, keep_subscripts, NULL);
    if (!is_worth_removing(container) || !is_worth_removing(heir->shares) ||
        heir->shares->bases[0] == container->bases[0])
      continue;
    state_remark(state, REMARK_PASSED, "BufferReused", container->location, "%s takes the storage of '%s'",
                 describe_transient(state, container), heir->shares->name);
    if (container->was_allocated) state_propose(state);
  }
}
