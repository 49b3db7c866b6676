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
                                        expand_uses(state, scope_tasklet(state, site->tasklet), container, own));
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

static const Expr *first_conjunct(const Expr *predicate) {
  while (predicate && predicate->op == OP_AND_THEN) predicate = predicate->operands[0];
  return predicate;
}

/* The loops in whose iterations the condition has one value, if it is the whole predicate of each write of the
 * container, and comes first in that of each read. Otherwise 0. */
static int depth_of_shared_condition(State *state, SiteList users, int depth, const Container *container) {
  const Expr *shared = NULL;
  EACH(site, users) {
    const Tasklet *tasklet = site->tasklet;
    const Expr *own = first_conjunct(tasklet->predicate);
    if (!depth || !own || tasklet->may_be_cut || expr_dims(state, own) >> depth ||
        (tasklet_writes(tasklet, container) && own != tasklet->predicate))
      return 0;
    own = expr_at_depth(state, own, tasklet->depth, depth);
    if (shared && own != shared) return 0;
    shared = own;
  }
  ExprList nodes = expr_nodes(state, shared);
  EACH(node, nodes)
    if (node->memlet && scope_writes(users.items[0]->loops[depth - 1], node->memlet->container) &&
        !(node->memlet->container->is_value &&
          is_single_assignment(state, scope_sites(state, state->root), node->memlet->container)))
      return 0;
  return shared ? depth : 0;
}

static const Scope *write_always(State *state, const Tasklet *tasklet, void *container) {
  if (!tasklet_writes(tasklet, container)) return scope_tasklet(state, tasklet);
  Tasklet model = *tasklet;
  model.predicate = NULL;
  return scope_tasklet(state, tasklet_create(state, model));
}

/* A local array in one branch of a loop is written under a condition, but so is it read. Its dataflow is that of the
 * iterations which take the branch. */
static bool privatize_in_branch(State *state, SiteList sites, const Container *container) {
  int common;
  SiteList users = sites_using(state, sites, container, &common);
  int depth = container->is_unobserved ? 0 : depth_of_shared_condition(state, users, common, container);
  if (!depth) return false;
  bool reads_old;
  SiteList certain = scope_sites(state, scope_map(state, state->root, 0, write_always, (void *)container));
  WebList webs = find_webs(state, certain, container, &reads_old);
  EACH(web, webs)
    if (web.depth < depth) return false;
  if (reads_old || budget_failed(state->isl)) return false;
  separate_web(state, (Web){users, depth}, container, true);
  return true;
}

void privatize_transients(State *state) {
  dissolve_queues(state);
  ContainerList containers = scope_containers(state, state->root);
  EACH(container, containers) {
    if (container->is_value || (container->storage != STORAGE_TRANSIENT && !container->is_unobserved)) continue;
    SiteList sites = scope_sites(state, state->root);
    if (!container->is_unobserved && is_single_assignment(state, sites, container)) continue;
    if (privatize_in_branch(state, sites, container)) continue;
    bool reads_old;
    WebList webs = find_webs(state, sites, container, &reads_old);
    if (budget_failed(state->isl) || (container->is_unobserved && reads_old)) continue;
    EACH(web, webs) separate_web(state, web, container, webs.count == 1);
  }
}
