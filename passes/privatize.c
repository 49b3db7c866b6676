/* Gives each use of a reused transient storage of its own, so that only true flows of values constrain the schedule.
 * Contraction and buffer reuse take back what is not needed. */
#include "sluice/passes.h"

/* The writers of one container, grouped by the reads that they share. */
typedef struct {
  SiteList users;
  int *leader; /* For each user. A tasklet's reads and write belong together. */
  int *depth;  /* For each leader: the loops across which nothing flows. */
  bool reads_old;
} Webs;

static int leader_of(const Webs *webs, int user) {
  return webs->leader[user] == user ? user : leader_of(webs, webs->leader[user]);
}

static Webs find_webs(State *state, SiteList sites, const Container *container) {
  int common;
  Webs webs = {.users = sites_using(state, sites, container, &common)};
  webs.leader = NEW_ARRAY(state->arena, int, 2 * webs.users.count);
  webs.depth = webs.leader + webs.users.count;
  for (int i = 0; i < webs.users.count; i++) {
    webs.leader[i] = i;
    webs.depth[i] = webs.users.items[i]->tasklet->depth;
  }
  for (int i = 0; i < webs.users.count; i++) {
    const Site *reader = webs.users.items[i];
    EACH(node, reader->tasklet->nodes) {
      if (!node->memlet || node->memlet->container != container) continue;
      const Flow *flow = flow_into(state, sites, reader, node->memlet);
      webs.reads_old |= !set_is_empty(flow->unwritten);
      EACH(source, flow->sources) {
        int j = 0;
        while (webs.users.items[j]->tasklet != source.writer) j++;
        int a = leader_of(&webs, i), b = leader_of(&webs, j);
        int shared = MIN(MIN(webs.depth[a], webs.depth[b]), sites_common_depth(reader, webs.users.items[j]));
        webs.leader[MAX(a, b)] = MIN(a, b);
        webs.depth[MIN(a, b)] = carrying_depth(source.instances, shared);
      }
    }
  }
  return webs;
}

typedef struct {
  int dims[MAX_DEPTH], count;
} Expansion;

static void prepend_counters(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts,
                             void *user) {
  const Expansion *expansion = user;
  for (int i = 0; i < expansion->count; i++)
    subscripts[i].affine =
        KEEP(state->arena, isl_pw_aff_from_aff(state_counter(state, tasklet->depth, expansion->dims[i])));
  memcpy(subscripts + expansion->count, old->subscripts, sizeof(Subscript) * (size_t)old->container->rank);
}

static void separate_web(State *state, const Webs *webs, int leader, const Container *container, bool is_only_one) {
  Expansion expansion = {0};
  for (int d = 0; d < webs->depth[leader] && container->rank + expansion.count < MAX_RANK - 2; d++) {
    bool is_used = false;
    for (int i = 0; i < webs->users.count; i++) {
      MemletList memlets =
          leader_of(webs, i) == leader ? memlets_of(state, webs->users.items[i]->tasklet, container) : (MemletList){0};
      EACH(memlet, memlets) is_used |= memlet_uses_dim(state, memlet, d);
    }
    if (is_used) break;
    expansion.dims[expansion.count++] = d;
  }
  if (is_only_one && !expansion.count && !container->is_unobserved) return;
  Container *own = state_clone_container(state, container, container->rank + expansion.count);
  own->storage = STORAGE_TRANSIENT;
  own->is_unobserved = false;
  own->is_expanded |= expansion.count > 0;
  for (int d = 0; d < own->rank; d++)
    own->extent[d] = d < expansion.count ? NULL : container->extent[d - expansion.count];
  for (int i = 0; i < webs->users.count; i++) {
    const Tasklet *tasklet = webs->users.items[i]->tasklet;
    if (leader_of(webs, i) == leader)
      state->root = scope_replace_tasklet(
          state, state->root, tasklet,
          replace_container(state, scope_tasklet(state, tasklet), container, own, prepend_counters, &expansion));
  }
}

/* One writer whose subscripts use all its loops writes each element once. */
static bool is_single_assignment(State *state, SiteList users, const Container *container) {
  int writers = 0;
  EACH(site, users) {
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
    if (!container->is_unobserved &&
        is_single_assignment(state, sites_using(state, sites, container, &(int){0}), container))
      continue;
    Webs webs = find_webs(state, sites, container);
    if (budget_failed(state->isl) || (container->is_unobserved && webs.reads_old)) continue;
    int count = 0;
    for (int i = 0; i < webs.users.count; i++) count += webs.leader[i] == i;
    for (int i = 0; i < webs.users.count; i++)
      if (webs.leader[i] == i) separate_web(state, &webs, i, container, count == 1);
  }
}
