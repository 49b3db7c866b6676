/* Distribution and fusion. */
#include "sluice/transform.h"

static bool passes_value(const Tasklet *a, const Tasklet *b) {
  const Container *written = a->write ? a->write->container : NULL;
  return written && written->is_value && !written->is_panel &&
         (tasklet_reads(b, written) || tasklet_writes(b, written));
}

/* The parts of a loop that has been split have the same values, but do not share them. */
static bool share_value(State *state, const Tasklet *a, const Tasklet *b, int depth) {
  return (passes_value(a, b) || passes_value(b, a)) && KEEP(state->arena, conflicts_within(state, a, b, depth));
}

static bool share_while(const Site *a, const Site *b, int depth) {
  for (int d = sites_common_depth(a, b) - 1; d >= depth; d--)
    if (a->loops[d]->loop == LOOP_WHILE) return true;
  return false;
}

/* reaches[a * count + b] tells whether a chain of dependences leads from a to b. */
static bool *reachability(State *state, SiteList sites, int depth, bool keeps_values) {
  int count = sites.count;
  bool *reaches = NEW_ARRAY(state->arena, bool, count *count);
  for (int a = 0; a < count; a++)
    for (int b = 0; b < count; b++) {
      const Site *x = sites.items[a], *y = sites.items[b];
      bool is_tied =
          a == b || share_while(x, y, depth) || (keeps_values && share_value(state, x->tasklet, y->tasklet, depth));
      isl_map *pairs = is_tied ? NULL : dependences(state, x, y, depth);
      reaches[a * count + b] = is_tied || pairs;
      isl_map_free(pairs);
    }
  for (int via = 0; via < count; via++)
    for (int a = 0; a < count; a++)
      for (int b = 0; b < count && reaches[a * count + via]; b++) reaches[a * count + b] |= reaches[via * count + b];
  return reaches;
}

GroupList find_groups(State *state, const Scope *loop, bool keeps_values) {
  SiteList sites = scope_sites(state, loop);
  int count = sites.count;
  const bool *reaches = reachability(state, sites, loop->depth, keeps_values);
  bool *is_placed = NEW_ARRAY(state->arena, bool, count);
  GroupList groups = {0};
  for (int next = 0; next < count; next++) {
    bool is_ready = !is_placed[next];
    for (int a = 0; a < count && is_ready; a++)
      is_ready = is_placed[a] || !reaches[a * count + next] || reaches[next * count + a];
    if (!is_ready) continue;
    TaskletList group = {0};
    for (int b = 0; b < count; b++)
      if (reaches[next * count + b] && reaches[b * count + next]) {
        is_placed[b] = true;
        PUSH(state->arena, group, sites.items[b]->tasklet);
      }
    PUSH(state->arena, groups, group);
    next = -1;
  }
  return groups;
}

const Scope *distribute_loop(State *state, const Scope *loop, GroupList groups) {
  ScopeList loops = {0};
  EACH(group, groups) {
    Table members = {0};
    EACH(tasklet, group) table_add(state->arena, &members, tasklet);
    PUSH(state->arena, loops, scope_filter(state, loop, &members));
  }
  return scope_sequence(state, loops);
}

/* The least delay of `second` that lets it share the iterations of `first`. */
static bool find_shift(State *state, const Scope *first, const Scope *second, int64_t *shift, Obstacle *obstacle) {
  enum { MAX_SHIFT = 16 };
  *shift = INT64_MIN;
  TaskletList sources = scope_tasklets(state, first), sinks = scope_tasklets(state, second);
  EACH(source, sources)
    EACH(sink, sinks) {
      isl_map *pairs = KEEP(state->arena, conflicts_within(state, source, sink, first->depth));
      int64_t least;
      if (!pairs) continue;
      distance_bounds(pairs, first->depth, first->depth, &least, NULL);
      if (least < -MAX_SHIFT) {
        *obstacle = obstacle_between(state, source, sink, pairs);
        return false;
      }
      *shift = MAX(*shift, -least);
    }
  if (*shift < -MAX_SHIFT) *shift = 0;
  return true;
}

/* The iterations of the loop that so many more follow. */
static isl_set *all_but_last(State *state, const Scope *loop, int count) {
  isl_set *range = set_at_depth(COPY(hottest_site(state, loop)->tasklet->domain), loop->depth + 1);
  range = isl_set_from_basic_set(isl_set_simple_hull(range));
  range = isl_set_drop_constraints_not_involving_dims(range, isl_dim_set, loop->depth, 1);
  return KEEP(state->arena,
              isl_set_preimage_multi_aff(range, state_offset(state, loop->depth + 1, loop->depth, count)));
}

/* On a periodic grid, the last rows are neighbours of the first. Gives two loops: one for those rows, which then runs
 * ahead, and one for all others, which `second` can follow closely. Null if that does not help. */
static const Scope *last_rows_first(State *state, const Scope *first, const Scope *second) {
  enum { MAX_ROWS = 4 };
  for (int rows = 1; rows <= MAX_ROWS && !scope_is_innermost(first); rows++) {
    ScopeList parts = scope_items(state, partition_loop(state, first, all_but_last(state, first, rows)));
    if (parts.count != 2 || !find_shift(state, parts.items[0], second, &(int64_t){0}, &(Obstacle){0})) continue;
    if (!checked(state, first, scope_pair(state, parts.items[1], parts.items[0])).result) return NULL;
    ScopeList last = scope_items(state, drop_single_iterations(state, parts.items[1], false));
    return scope_pair(state, scope_sequence(state, as_border(state, first, last, local_values(state, first))),
                      parts.items[0]);
  }
  return NULL;
}

Outcome fuse_loops(State *state, const Scope *parent, const Scope *first, const Scope *second) {
  if (first->loop != LOOP_COUNTED || second->loop != LOOP_COUNTED) return refused("only counted loops can be fused");
  Outcome outcome = refused("a dependence leads too far back");
  int64_t shift;
  if (!find_shift(state, first, second, &shift, &outcome.obstacle)) {
    const Scope *parts = last_rows_first(state, first, second);
    if (!parts) return outcome;
    return fuse_loops(state, scope_replace(state, parent, first, parts),
                      parts->children.items[parts->children.count - 1], second);
  }
  /* What stands between the two goes before the fused loop, unless it must follow the first. */
  ScopeList before = {0}, after = {0};
  int seen = 0;
  EACH(item, parent->children) {
    seen += item == first || item == second;
    if (item == first || item == second) continue;
    bool follows = seen == 2 || (seen == 1 && scopes_conflict(state, first, item));
    EACH(later, after) follows = follows || scopes_conflict(state, later, item);
    bool is_exit = seen == 1 && item->kind == SCOPE_TASKLET && !item->tasklet->write;
    if (is_exit || (seen == 1 && follows && scopes_conflict(state, item, second)))
      return refused("the code between them depends on one and feeds the other");
    if (follows)
      PUSH(state->arena, after, item);
    else
      PUSH(state->arena, before, item);
  }
  Scope model = *first;
  model.trips = MAX(first->trips, second->trips);
  const Scope *delayed = shift_loop(state, second, 0, 0, shift);
  if (!delayed) return refused("the budget is spent");
  const Scope *fused =
      scope_loop(state, &model, first->depth, scope_pair(state, scope_body(state, first), scope_body(state, delayed)));
  PUSH(state->arena, before, fused);
  EACH(item, after) PUSH(state->arena, before, item);
  return (Outcome){.result = fused, .whole = scope_with_children(state, parent, before)};
}
