/* Keeps an array of records as one plane for each field, while a loop steps through it in lanes again and again. The
 * lanes then load whole vectors, and not records that they must shuffle apart. A matrix whose columns are walked again
 * and again is kept transposed. */
#include "sluice/passes.h"

#include <stdlib.h>

/* Whether vectors take the memlet from records. */
static bool is_shuffled(State *state, const Site *site, const Memlet *memlet) {
  for (int d = 1; d < site->tasklet->depth; d++) {
    const Scope *loop = site->loops[d];
    int64_t bytes;
    if (poly_is_constant(stride_bytes(state, memlet, d), &bytes) &&
        llabs(bytes) > type_bytes(memlet->container->type) &&
        (loop->gang || (loop->trips > 4 * TINY_LOOP && loop_vectorizes(state, loop))))
      return true;
  }
  return false;
}

/* Whether the loop that uses it most walks down its columns, each of them many times. */
static bool has_columns_walked(State *state, const Scope *nest, const Container *container) {
  const Site *site = NULL;
  SiteList users = sites_using(state, scope_sites(state, nest), container, &(int){0});
  EACH(user, users)
    if (!site || site_instances(user) > site_instances(site)) site = user;
  int last = site->tasklet->depth - 1;
  MemletList memlets = memlets_of(state, site->tasklet, container);
  bool is_walked = container->rank > 1 && last >= container->rank && !holds_gang(nest) &&
                   site->loops[last]->trips > 4 * TINY_LOOP && !scope_is_lanes(site->loops[last]);
  EACH(memlet, memlets) is_walked &= memlet_is_affine(memlet) && !is_contiguous(state, memlet, last);
  EACH(memlet, memlets)
    if (is_walked && stride_class(state, memlet, last) == STRIDE_LONG) return true;
  return false;
}

/* Whether vectors walk over its records, and each step of the loop over the same ones. */
static bool is_shuffled_in_each_step(State *state, const Scope *steps, const Container *container) {
  bool is_walked = false;
  SiteList users = sites_using(state, scope_sites(state, steps), container, &(int){0});
  EACH(site, users) {
    MemletList memlets = memlets_of(state, site->tasklet, container);
    EACH(memlet, memlets) {
      if (!is_shuffled(state, site, memlet)) continue;
      if (memlet_uses_dim(state, memlet, 0)) return false;
      is_walked = true;
    }
  }
  return is_walked;
}

static void keep_as_planes(State *state, const Scope *steps) {
  ContainerList containers = scope_containers(state, steps);
  EACH(container, containers) {
    if (container->storage != STORAGE_MEMORY) continue;
    bool has_fields =
        steps->trips > TINY_LOOP && !steps->is_settled && is_shuffled_in_each_step(state, steps, container);
    if (!has_fields && !has_columns_walked(state, steps, container)) continue;
    Checkpoint checkpoint = state_checkpoint(state);
    const Scope *result = apply_step(state, (Step){STEP_STAGE, steps, .container = container}).result;
    if (!result) continue;
    if (estimate_cycles(state, result) >= estimate_cycles(state, steps) && !state->options->force) {
      state_restore(state, checkpoint);
      continue;
    }
    state_remark(state, REMARK_PASSED, "Planes", steps->location, "keeps '%s' %s while the loop over '%s' runs",
                 container->name, has_fields ? "as one plane for each field" : "transposed", steps->name);
    state_propose(state);
    ScopeList items = scope_items(state, result);
    EACH(item, items)
      if (item->name == steps->name) steps = item;
  }
}

void keep_planes(State *state) {
  ScopeList nests = scope_items(state, state->root);
  EACH(nest, nests)
    if (nest->kind == SCOPE_LOOP && nest->loop == LOOP_COUNTED && !nest->gang && !scope_is_innermost(nest))
      keep_as_planes(state, nest);
}
