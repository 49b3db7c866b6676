/* Lets a transient take the storage of one that is dead by then. The storage is as large as the larger needs. */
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

void reuse_buffers(State *state) {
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
