/* Shrinks each transient to what is alive at one time: a scalar, one tile, or a few rows that are used in turn. */
#include "sluice/passes.h"

typedef struct {
  int order[MAX_RANK];
} Permutation;

static void permute(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  (void)state, (void)tasklet;
  for (int d = 0; d < old->container->rank; d++) subscripts[d] = old->subscripts[((Permutation *)user)->order[d]];
}

/* Lanes lose far more than scalars do from a long stride. */
static double say_in_layout(const Site *site) {
  bool is_in_gang = false;
  for (int d = 0; d < site->tasklet->depth; d++) is_in_gang |= site->loops[d]->gang;
  return site_instances(site) * (is_in_gang ? 4 : 1);
}

/* The dimension that the busiest user walks along goes last. An array keeps its order unless that user is a vector. */
static void lay_out(State *state, const Container *container) {
  const Site *busiest = NULL;
  SiteList users = sites_using(state, scope_sites(state, state->root), container, &(int){0});
  EACH(site, users)
    if (!busiest || say_in_layout(site) > say_in_layout(busiest)) busiest = site;
  const Memlet *memlet = memlets_of(state, busiest->tasklet, container).items[0];
  int last = container->rank - 1, walked = last, inner = busiest->tasklet->depth - 1;
  for (int d = container->private_depth; d < inner; d++)
    if (busiest->loops[d]->gang) inner = d;
  while (walked >= 0 && inner >= 0 && !pw_aff_uses_dim(memlet->subscripts[walked].affine, inner)) walked--;
  if (walked < 0 || walked == last ||
      !(container->is_value || busiest->loops[inner]->loop == LOOP_VECTOR || busiest->loops[inner]->gang))
    return;
  Permutation permutation;
  Container *permuted = state_clone_container(state, container, container->rank);
  for (int d = 0; d <= last; d++) {
    int old = permutation.order[d] = d == last ? walked : d + (d >= walked);
    permuted->fold[d] = container->fold[old];
    permuted->extent[d] = container->extent[old];
  }
  state->root = replace_container(state, state->root, container, permuted, permute, &permutation);
}

static const char *describe_size(State *state, const Container *container) {
  if (!container->rank) return "a scalar";
  for (int d = 0; d < container->rank; d++)
    if (container->fold[d])
      return arena_format(state->arena, "%d %s", container->fold[d],
                          container->rank == 1   ? "elements"
                          : container->rank == 2 ? "rows"
                                                 : "planes");
  return container->rank == 1 ? "one row" : "one slice";
}

/* A recurrence must not wait for its own stores to elements that are used in turn. */
static void carry_recurrences(State *state, const Container *container) {
  ScopeList loops = scope_loops(state, state->root);
  EACH(loop, loops) {
    bool is_recurrence = !holds_gang(state->root) && scope_writes(loop, container) && loop->loop == LOOP_COUNTED &&
                         loop_latency(state, loop);
    const Scope *carried = is_recurrence ? carry_values(state, loop).result : NULL;
    if (carried) state->root = scope_replace(state, state->root, loop, carried);
  }
}

static const Container *newest_container(const State *state) {
  return state->containers.items[state->containers.count - 1];
}

static void contract(State *state, const Container *container) {
  const Scope *root = drop_private_dims(state, state->root, container);
  const Container *smaller = root == state->root ? container : newest_container(state);
  state->root = root;
  if (!container->is_value && smaller->rank == 1 && can_roll(state, smaller)) carry_recurrences(state, smaller);
  root = container->is_value ? NULL : roll_transient(state, smaller).result;
  if (root) state->root = root, smaller = newest_container(state);
  if (smaller->rank > 1) lay_out(state, smaller);
  if (!is_worth_removing(container) || long_dims(smaller) >= container->source_rank) return;
  state_remark(state, REMARK_PASSED, "Contracted", container->location, "%s became %s",
               describe_transient(state, container), describe_size(state, smaller));
  state_propose(state);
}

void contract_transients(State *state) {
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers)
    if (container->storage == STORAGE_TRANSIENT && container->rank && !budget_failed(state->isl))
      contract(state, container);
}
