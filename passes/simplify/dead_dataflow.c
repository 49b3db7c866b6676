/* Removes the instances of tasklets whose results nothing reads. */
#include "sluice/passes.h"

enum { EXACT_UPDATES = 3, MAX_PARTS = 6 };

typedef struct {
  Site *site;
  isl_set *live; /* Null: none. */
  int updates;
  bool is_pending, is_whole;
} Liveness;

typedef struct {
  State *state;
  SiteList sites;
  Liveness *all;
} Analysis;

static Liveness *liveness_of(const Analysis *analysis, const Tasklet *tasklet) {
  Liveness *at = analysis->all;
  while (at->site->tasklet != tasklet) at++;
  return at;
}

static isl_set *affine_hull(State *state, __isl_take isl_set *set) { return KEEP(state->arena, set_affine_hull(set)); }

/* Whether each part of what is left has fewer dimensions than the whole, or keeps every so many steps of its outermost
 * loop. */
static bool is_much_smaller(State *state, isl_set *part, isl_set *whole) {
  isl_set *room = affine_hull(state, COPY(whole));
  SetList parts = set_parts(state->arena, part);
  EACH(piece, parts)
    if (set_is_subset(room, affine_hull(state, isl_set_remove_divs(COPY(piece)))) &&
        (isl_set_dim(whole, isl_dim_set) < 2 || set_is_subset(affine_hull(state, set_at_depth(COPY(whole), 1)),
                                                              affine_hull(state, set_at_depth(COPY(piece), 1)))))
      return false;
  return true;
}

/* Adds live instances; null adds all. A set that keeps growing, as on a recurrence, is widened one loop at a time. */
static void revive(State *state, Liveness *liveness, __isl_take isl_set *more) {
  const Tasklet *tasklet = liveness->site->tasklet;
  KEEP(state->arena, more);
  if (liveness->is_whole || (more && (liveness->live ? set_is_subset(more, liveness->live) : set_is_empty(more))))
    return;
  liveness->updates += !liveness->is_pending;
  int depth = MIN(tasklet->depth, tasklet->depth + EXACT_UPDATES - liveness->updates);
  liveness->is_pending = true;
  liveness->is_whole = !more || tasklet->may_be_cut || depth < 0;
  if (!liveness->is_whole) {
    isl_set *live = isl_set_coalesce(liveness->live ? isl_set_union(COPY(more), COPY(liveness->live)) : COPY(more));
    if (isl_set_n_basic_set(live) > MAX_PARTS) live = isl_set_from_basic_set(isl_set_simple_hull(live));
    liveness->live = KEEP(state->arena, isl_set_intersect(set_at_depth(set_at_depth(live, depth), tasklet->depth),
                                                          COPY(tasklet->domain)));
    /* Trimming one tasklet among several would only put conditions into their loop. */
    bool is_alone = !tasklet->depth || liveness->site->loops[tasklet->depth - 1]->children.count == 1;
    /* Nor are a few corners worth a domain in pieces. */
    if (is_alone && !set_is_polyhedron(liveness->live) && !is_much_smaller(state, liveness->live, tasklet->domain))
      liveness->live =
          KEEP(state->arena, isl_set_intersect(isl_set_from_basic_set(isl_set_simple_hull(COPY(liveness->live))),
                                               COPY(tasklet->domain)));
    liveness->is_whole = (!is_alone && !is_much_smaller(state, liveness->live, tasklet->domain)) ||
                         set_is_subset(tasklet->domain, liveness->live);
  }
  if (liveness->is_whole) liveness->live = tasklet->domain;
}

/* Whether a store to memory is worth tracing: something overwrites it blindly, and not just the next time step. */
static bool may_be_overwritten(State *state, SiteList sites, const Site *writer) {
  const Memlet *write = writer->tasklet->write;
  bool repeats = false;
  for (int d = 0; d < writer->tasklet->depth; d++) repeats |= !memlet_uses_dim(state, write, d);
  if (repeats) return !scope_reads(state->root, write->container);
  bool is_later = false;
  EACH(site, sites) {
    const Tasklet *other = site->tasklet;
    bool is_blind = is_later && tasklet_writes(other, write->container);
    EACH(node, other->nodes)
      if (node->memlet && node->memlet->container == write->container)
        is_blind &= other->write == write && node->memlet != write;
    if (is_blind) return true;
    is_later |= site == writer;
  }
  return false;
}

static void propagate(Analysis *analysis, Liveness *reader) {
  State *state = analysis->state;
  const Site *site = reader->site;
  EACH(node, site->tasklet->nodes) {
    bool has_doubt = false;
    for (int i = 0; node->memlet && i < analysis->sites.count; i++)
      has_doubt |=
          tasklet_writes(analysis->sites.items[i]->tasklet, node->memlet->container) && !analysis->all[i].is_whole;
    const Flow *flow = has_doubt ? flow_into(state, analysis->sites, site, node->memlet) : &(const Flow){0};
    EACH(source, flow->sources)
      revive(state, liveness_of(analysis, source.writer), isl_set_apply(COPY(reader->live), COPY(source.instances)));
  }
  for (int i = 0; site->tasklet->may_be_cut && i < analysis->sites.count; i++)
    if (is_exit_around(analysis->sites.items[i], site)) revive(state, &analysis->all[i], NULL);
}

/* Whether some of its elements or values are needed, by the state or after it. */
static bool is_still_read(const Analysis *analysis, const Container *container) {
  for (int i = 0; i < analysis->sites.count; i++) {
    const Tasklet *tasklet = analysis->sites.items[i]->tasklet;
    EACH(node, tasklet->nodes)
      if (analysis->all[i].live && node->memlet && !strcmp(node->memlet->container->name, container->name)) return true;
  }
  return container->storage != STORAGE_TRANSIENT;
}

static const Scope *keep_live(State *state, const Tasklet *tasklet, void *user) {
  const Liveness *liveness = liveness_of(user, tasklet);
  if (liveness->is_whole) return scope_tasklet(state, tasklet);
  const Tasklet *rest = liveness->live ? tasklet_restrict(state, tasklet, COPY(liveness->live)) : NULL;
  const Container *container = tasklet->write ? tasklet->write->container : NULL;
  /* LLVM removes dead scalars by itself, and stores that the same iteration overwrites. */
  bool is_obvious = !container || (container->storage == STORAGE_TRANSIENT && !is_worth_removing(container));
  int depth = MAX(1, effective_depth(liveness->site));
  EACH(site, ((const Analysis *)user)->sites)
    is_obvious |= !rest && site != liveness->site && container && container->storage == STORAGE_MEMORY &&
                  (site->tasklet->write == tasklet->write ||
                   (depth < tasklet->depth && tasklet_writes(site->tasklet, container))) &&
                  sites_common_depth(site, liveness->site) >= depth;
  if (!is_obvious && site_instances(liveness->site) > TINY_LOOP * TINY_LOOP &&
      (!rest || is_much_smaller(state, rest->domain, tasklet->domain))) {
    state_remark(state, REMARK_PASSED, "DeadDataflow", tasklet->location,
                 is_still_read(user, container) ? "removed %s writes of '%s' here, whose values are never used"
                                                : "removed %s writes of '%s', which nothing reads",
                 rest ? "most" : "the", container->name);
    state_propose(state);
  }
  return scope_tasklet(state, rest);
}

void remove_dead_dataflow(State *state) {
  Analysis analysis = {state, .sites = scope_sites(state, state->root)};
  int count = analysis.sites.count;
  analysis.all = NEW_ARRAY(state->arena, Liveness, count);
  for (int i = 0; i < count; i++) {
    Site *site = analysis.all[i].site = analysis.sites.items[i];
    const Memlet *write = site->tasklet->write;
    if (site->tasklet->errno_effect) {
      revive(state, &analysis.all[i], NULL);
    } else if (write && write->container->storage != STORAGE_TRANSIENT) {
      revive(state, &analysis.all[i],
             may_be_overwritten(state, analysis.sites, site) ? surviving_writes(state, analysis.sites, site, 0) : NULL);
    }
  }
  for (int i = count - 1; i >= 0 && !budget_failed(state->isl); i--) {
    if (!analysis.all[i].is_pending) continue;
    analysis.all[i].is_pending = false;
    propagate(&analysis, &analysis.all[i]);
    i = count;
  }
  if (budget_failed(state->isl)) return;
  const Scope *before = state->root;
  state->root = scope_map(state, before, 0, keep_live, &analysis);
  if (state->root == before) return;
  state->root = drop_single_iterations(state, state->root, false);
  report_vanished(state, before, "DeadDataflow", "nothing reads it");
}
