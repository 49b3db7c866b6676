/* Dependences between all pairs of instances that touch the same element. Being complete, not just the nearest, they
 * stay valid under any legal reordering, and commuting updates can simply be left out. */
#include "sluice/analysis.h"

static bool is_scalar(const Container *container) { return container->storage != STORAGE_MEMORY && !container->rank; }

static bool commute(const Tasklet *a, const Access *x, const Tasklet *b, const Access *y) {
  return a->may_commute && b->may_commute && a->update == b->update && x->memlet == a->write && y->memlet == b->write;
}

static bool clash_on_errno(const Tasklet *a, const Tasklet *b) {
  return a->errno_effect && b->errno_effect && (a->errno_effect | b->errno_effect) == ERRNO_ANY;
}

static bool differ_by_constant(const Memlet *a, const Memlet *b) {
  for (int d = 0; d < a->container->rank; d++) {
    Subscript x = a->subscripts[d], y = b->subscripts[d];
    if (x.computed || y.computed || isl_pw_aff_is_cst(x.affine) != isl_bool_true ||
        isl_pw_aff_is_cst(y.affine) != isl_bool_true)
      continue;
    isl_aff *left = pw_aff_single(x.affine), *right = pw_aff_single(y.affine);
    int64_t p, q;
    bool differ =
        val_to_int(isl_aff_get_constant_val(left), &p) && val_to_int(isl_aff_get_constant_val(right), &q) && p != q;
    isl_aff_free(left);
    isl_aff_free(right);
    if (differ) return true;
  }
  return false;
}

/* The conflicts on one container, or on all that `test` admits when that is null. */
static __isl_give isl_map *find_conflicts(State *state, const Tasklet *a, const Tasklet *b, const Container *only,
                                          CarryTest test) {
  if (!only && clash_on_errno(a, b)) return isl_map_from_domain_and_range(COPY(a->domain), COPY(b->domain));
  bool shares = (a->write && (tasklet_reads(b, a->write->container) || tasklet_writes(b, a->write->container))) ||
                (b->write && tasklet_reads(a, b->write->container));
  if (!shares) return NULL;
  isl_map *all = NULL;
  AccessList first = tasklet_accesses(state, a), second = tasklet_accesses(state, b);
  EACH(x, first)
    EACH(y, second) {
      const Container *container = x.memlet->container;
      if (container != y.memlet->container || !(x.is_write || y.is_write) || (only && container != only)) continue;
      /* A read of the element that the tasklet also writes adds nothing to that write. */
      if ((!x.is_write && x.memlet == a->write) || (!y.is_write && y.memlet == b->write)) continue;
      if ((test == CARRIES_MEMORY && is_scalar(container)) || commute(a, &x, b, &y) ||
          differ_by_constant(x.memlet, y.memlet))
        continue;
      isl_map *pairs = isl_map_apply_range(COPY(x.relation), isl_map_reverse(COPY(y.relation)));
      all = all ? isl_map_union(all, pairs) : pairs;
    }
  if (all && isl_map_is_empty(all) == isl_bool_true) return isl_map_free(all);
  return all && isl_map_n_basic_map(all) > 1 ? isl_map_coalesce(all) : all;
}

/* The pairs of instances that touch one element, at least one by writing, in either order. Null if there are none.
 * Updates that commute do not conflict. */
static isl_map *conflicts(State *state, const Tasklet *a, const Tasklet *b) {
  static const char none = 0;
  Table *row = table_get(&state->conflicts, a);
  if (!row) table_put(state->arena, &state->conflicts, a, row = NEW(state->arena, Table));
  void *known = table_get(row, b);
  if (known) return known == &none ? NULL : known;
  const Table *mirror_row = table_get(&state->conflicts, b);
  void *mirror = mirror_row ? table_get(mirror_row, a) : NULL;
  isl_map *pairs = mirror == &none ? NULL
                   : mirror        ? isl_map_reverse(isl_map_copy(mirror))
                                   : find_conflicts(state, a, b, NULL, CARRIES_ANY);
  KEEP(state->arena, pairs);
  if (!budget_failed(state->isl)) table_put(state->arena, row, b, pairs ? (const void *)pairs : &none);
  return pairs;
}

static isl_map *null_if_empty(isl_map *pairs) {
  return pairs && isl_map_is_empty(pairs) == isl_bool_true ? isl_map_free(pairs) : pairs;
}

isl_map *conflicts_within(State *state, const Tasklet *a, const Tasklet *b, int depth) {
  isl_map *all = conflicts(state, a, b);
  return all ? null_if_empty(map_equate_outer(COPY(all), depth)) : NULL;
}

static bool writes_private(const Tasklet *tasklet, int dim) {
  return tasklet->write && tasklet->write->container->private_depth > dim;
}

isl_map *carried_conflicts(State *state, const Tasklet *a, const Tasklet *b, int dim) {
  const Tasklet *other = writes_private(a, dim) ? b : writes_private(b, dim) ? a : NULL;
  if (other && (!other->write || writes_private(other, dim))) return NULL;
  isl_map *pairs = other ? map_equate_outer(find_conflicts(state, a, b, other->write->container, CARRIES_ANY), dim)
                         : conflicts_within(state, a, b, dim);
  return pairs ? null_if_empty(isl_map_order_lt(pairs, isl_dim_in, dim, isl_dim_out, dim)) : NULL;
}

isl_map *runs_before(isl_map *pairs, const Site *a, const Site *b, int depth) {
  if (!pairs) return NULL;
  int common = sites_common_depth(a, b);
  isl_map *before = isl_map_empty(isl_map_get_space(pairs));
  for (int d = depth; d < common && isl_map_plain_is_empty(pairs) == isl_bool_false; d++) {
    before = isl_map_union_disjoint(before, isl_map_order_lt(COPY(pairs), isl_dim_in, d, isl_dim_out, d));
    pairs = isl_map_equate(pairs, isl_dim_in, d, isl_dim_out, d);
  }
  if (a->position[common] < b->position[common]) return isl_map_union_disjoint(before, pairs);
  isl_map_free(pairs);
  return before;
}

isl_map *dependences(State *state, const Site *a, const Site *b, int depth) {
  return null_if_empty(runs_before(conflicts_within(state, a->tasklet, b->tasklet, depth), a, b, depth));
}

bool scopes_conflict(State *state, const Scope *a, const Scope *b) {
  TaskletList first = scope_tasklets(state, a), second = scope_tasklets(state, b);
  EACH(x, first)
    EACH(y, second) {
      isl_map *pairs = conflicts_within(state, x, y, a->depth);
      isl_map_free(pairs);
      if (pairs) return true;
    }
  return false;
}

Obstacle obstacle_between(State *state, const Tasklet *source, const Tasklet *sink, __isl_keep isl_map *pairs) {
  const Memlet *writes[] = {source->write, sink->write};
  for (int i = 0; i < 2; i++) {
    isl_map *own = writes[i] ? find_conflicts(state, source, sink, writes[i]->container, CARRIES_ANY) : NULL;
    if (own && !map_was_empty(isl_map_intersect(own, COPY(pairs))))
      return (Obstacle){source, sink, writes[i]->container};
  }
  return (Obstacle){source, sink, NULL};
}

const char *describe_obstacle(State *state, Obstacle obstacle) {
  if (!obstacle.source) return "a loop whose end depends on data";
  Text text = {.arena = state->arena};
  text_add(&text, "the dependence on '%s'", obstacle.container ? obstacle.container->name : "errno");
  if (obstacle.source->location.line && obstacle.sink->location.line)
    text_add(&text, " from line %d to line %d", obstacle.source->location.line, obstacle.sink->location.line);
  return text_string(&text);
}

/* A tasklet of the new tree, and the one of the old tree that it descends from. */
typedef struct {
  const Site *now, *then;
  isl_map *to_then; /* Null when the coordinates are the same. */
} Descent;

static Descent descent_of(State *state, SiteList old_sites, const Site *site) {
  Descent descent = {.now = site};
  isl_multi_aff *to_then = NULL;
  for (const Tasklet *at = site->tasklet; at && !(descent.then = site_of(old_sites, at)); at = at->previous)
    if (at->to_previous)
      to_then = to_then ? isl_multi_aff_pullback_multi_aff(COPY(at->to_previous), to_then) : COPY(at->to_previous);
  if (to_then)
    descent.to_then =
        KEEP(state->arena, isl_map_intersect_domain(isl_map_from_multi_aff(to_then), COPY(site->tasklet->domain)));
  return descent;
}

static isl_map *to_new_coordinates(isl_map *pairs, const Descent *a, const Descent *b) {
  pairs = a->to_then ? isl_map_apply_range(COPY(a->to_then), pairs)
                     : isl_map_intersect_domain(pairs, COPY(a->now->tasklet->domain));
  return b->to_then ? isl_map_apply_range(pairs, isl_map_reverse(COPY(b->to_then)))
                    : isl_map_intersect_range(pairs, COPY(b->now->tasklet->domain));
}

/* The dependences from a to b that the new order turns round. */
static __isl_give isl_map *reversed_dependences(State *state, const Descent *a, const Descent *b, int depth) {
  isl_map *pairs = dependences(state, a->then, b->then, depth);
  if (!pairs) return NULL;
  return null_if_empty(
      isl_map_reverse(runs_before(isl_map_reverse(to_new_coordinates(pairs, a, b)), b->now, a->now, depth)));
}

bool keeps_dependences(State *state, const Scope *before, const Scope *after, Obstacle *obstacle) {
  if (!before || !after) return before == after;
  SiteList old_sites = scope_sites(state, before), new_sites = scope_sites(state, after);
  VEC(Descent) descents = {0};
  EACH(site, new_sites) {
    Descent descent = descent_of(state, old_sites, site);
    if (descent.then) PUSH(state->arena, descents, descent);
  }
  EACH(a, descents)
    EACH(b, descents) {
      isl_map *reversed = reversed_dependences(state, &a, &b, before->depth);
      if (reversed && obstacle) *obstacle = obstacle_between(state, a.now->tasklet, b.now->tasklet, reversed);
      isl_map_free(reversed);
      if (reversed) return false;
    }
  return !budget_failed(state->isl);
}

/* For a large body, a few questions for each container take the place of one for each pair of tasklets. */
static bool has_independent_summaries(State *state, const Scope *loop, TaskletList tasklets) {
  enum { LARGE_BODY = 32 };
  if (tasklets.count < LARGE_BODY) return false;
  EACH(tasklet, tasklets)
    if (tasklet->may_commute || tasklet->errno_effect || !tasklet->write) return false;
  return !find_crossed_container(state, loop).source;
}

bool loop_carries(State *state, const Scope *loop, CarryTest test, Obstacle *obstacle) {
  if (obstacle) *obstacle = (Obstacle){0};
  if (loop->loop == LOOP_WHILE) return true;
  if (loop->is_flat && test == CARRIES_MEMORY) return false;
  TaskletList tasklets = scope_tasklets(state, loop);
  if (has_independent_summaries(state, loop, tasklets)) return budget_failed(state->isl);
  EACH(a, tasklets)
    EACH(b, tasklets) {
      bool has_scalar = (a->write && is_scalar(a->write->container)) || (b->write && is_scalar(b->write->container));
      /* Updates that commute still may not run at the same time. */
      bool is_special = (test == CARRIES_MEMORY && has_scalar) || (a->may_commute && b->may_commute);
      Tasklet x = *a, y = *b;
      x.may_commute = y.may_commute = false;
      isl_map *pairs = is_special ? map_equate_outer(find_conflicts(state, &x, &y, NULL, test), loop->depth)
                                  : conflicts_within(state, a, b, loop->depth);
      if (!pairs) continue;
      pairs = null_if_empty(isl_map_order_lt(pairs, isl_dim_in, loop->depth, isl_dim_out, loop->depth));
      if (pairs && obstacle) *obstacle = obstacle_between(state, a, b, pairs);
      isl_map_free(pairs);
      if (pairs) return true;
    }
  return budget_failed(state->isl);
}

isl_map *counter_pairs(isl_set *domain, int dim) {
  isl_set *line = set_at_depth(COPY(domain), dim + 1);
  isl_map *pairs = isl_map_from_domain_and_range(COPY(line), line);
  pairs = map_equate_outer(pairs, dim);
  return pairs;
}

void distance_bounds(isl_map *pairs, int source_dim, int sink_dim, int64_t *least, int64_t *greatest) {
  isl_set *both = isl_set_flatten(isl_map_wrap(COPY(pairs)));
  int sink = pairs ? isl_map_dim(pairs, isl_dim_in) + sink_dim : 0;
  isl_aff *distance = isl_aff_sub(aff_dim(isl_set_get_space(both), sink), aff_dim(isl_set_get_space(both), source_dim));
  if (least && !val_to_int(isl_set_min_val(both, distance), least)) *least = INT64_MIN;
  if (greatest && !val_to_int(isl_set_max_val(both, distance), greatest)) *greatest = INT64_MAX;
  isl_aff_free(distance);
  isl_set_free(both);
}
