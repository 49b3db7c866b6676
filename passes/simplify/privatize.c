/* Gives each use of a reused transient storage of its own, so that only true flows of values constrain the schedule.
 * Contraction and buffer reuse take back what is not needed. */
#include "sluice/passes.h"

static bool web_uses_dim(State *state, Web web, const Container *container, int dim) {
  EACH(site, web.users) {
    MemletList memlets = memlets_of(state, site->tasklet, container);
    EACH(memlet, memlets)
      if (memlet_uses_dim(state, memlet, dim)) return true;
  }
  return false;
}

static void separate_web(State *state, Web web, const Container *container, bool is_only_one) {
  int loops = 0;
  while (loops < web.depth && container->rank + loops < MAX_RANK - 2 && !web_uses_dim(state, web, container, loops))
    loops++;
  if (is_only_one && !loops && !container->is_unobserved) return;
  Container *own = state_clone_container(state, container, container->rank + loops);
  own->storage = STORAGE_TRANSIENT;
  own->is_unobserved = false;
  own->is_expanded |= loops > 0;
  for (int d = 0; d < own->rank; d++) own->extent[d] = d < loops ? NULL : container->extent[d - loops];
  EACH(site, web.users)
    state->root = scope_replace_tasklet(state, state->root, site->tasklet,
                                        scope_tasklet(state, expand_uses(state, site->tasklet, container, own)));
}

/* One writer whose subscripts use all its loops writes each element once. */
static bool is_single_assignment(State *state, SiteList sites, const Container *container) {
  int writers = 0;
  EACH(site, sites) {
    if (!tasklet_writes(site->tasklet, container)) continue;
    writers++;
    for (int d = 0; d < site->tasklet->depth; d++) writers += !memlet_uses_dim(state, site->tasklet->write, d);
  }
  return writers <= 1;
}

void privatize_transients(State *state) {
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) {
    if (container->is_value || (container->storage != STORAGE_TRANSIENT && !container->is_unobserved)) continue;
    SiteList sites = scope_sites(state, state->root);
    if (!container->is_unobserved && is_single_assignment(state, sites, container)) continue;
    bool reads_old;
    WebList webs = find_webs(state, sites, container, &reads_old);
    if (budget_failed(state->isl) || (container->is_unobserved && reads_old)) continue;
    EACH(web, webs) separate_web(state, web, container, webs.count == 1);
  }
}
