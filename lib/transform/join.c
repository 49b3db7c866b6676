/* Puts one loop over lines around several nests, each of which works on all lines. Code for vector machines has that
 * form, with work arrays that hold a value for each line:
 *
 *   for k: for i: w[k][i] = ...;                =>     for i: { for k: w[k][i] = ...;
 *   for i: w[0][i] += ...;                                      w[0][i] += ...;
 *   for k: for i: x[k][i] -= w[k - 1][i] ...;                   for k: x[k][i] -= w[k - 1][i] ...; }
 *
 * That is an interchange and a fusion for each nest, but needs no dependences. If one subscript of each array that is
 * written is always the line, then different lines never meet, and each keeps the order of its own work. */
#include "sluice/transform.h"

typedef struct {
  State *state;
  int depth;       /* Of the new loop. */
  ScopeList lines; /* The loops over lines. Each tasklet of the nests lies in one. */
  Table keys;      /* From containers to the dimension that lines pick. */
} Join;

static bool is_counter(State *state, Subscript subscript, int dim) {
  if (subscript.computed || !pw_aff_uses_dim(subscript.affine, dim)) return false;
  isl_aff *counter = state_counter(state, isl_pw_aff_dim(subscript.affine, isl_dim_in), dim);
  return expr_index(state, COPY(subscript.affine)) == expr_index(state, isl_pw_aff_from_aff(counter));
}

static MemletList memlets_in(State *state, const Scope *scope) {
  MemletList memlets = {0};
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets) {
    if (tasklet->write && table_add(state->arena, &seen, tasklet->write)) PUSH(state->arena, memlets, tasklet->write);
    EACH(node, tasklet->nodes)
      if (node->memlet && table_add(state->arena, &seen, node->memlet)) PUSH(state->arena, memlets, node->memlet);
  }
  return memlets;
}

static bool follows_key(const Join *join, const Memlet *memlet, const Scope *loop) {
  const int *key = table_get(&join->keys, memlet->container);
  return key && is_counter(join->state, memlet->subscripts[*key], loop->depth);
}

static void add_line(Join *join, const Scope *loop) {
  Arena *arena = join->state->arena;
  PUSH(arena, join->lines, loop);
  MemletList memlets = memlets_in(join->state, loop);
  EACH(memlet, memlets)
    for (int d = 0; d < memlet->container->rank && !table_get(&join->keys, memlet->container); d++)
      if (is_counter(join->state, memlet->subscripts[d], loop->depth))
        table_put(arena, &join->keys, memlet->container, arena_copy(arena, &d, sizeof d));
}

/* Tells whether all of the scope lies in loops over lines. */
static bool find_lines(Join *join, const Scope *scope) {
  if (scope->kind != SCOPE_LOOP || scope->loop != LOOP_COUNTED || scope->is_settled || scope->is_threaded) return false;
  MemletList memlets = memlets_in(join->state, scope);
  EACH(memlet, memlets)
    if (follows_key(join, memlet, scope)) {
      add_line(join, scope);
      return true;
    }
  EACH(child, scope->children)
    if (!find_lines(join, child)) return false;
  return true;
}

static bool is_written(const Join *join, const Container *container) {
  EACH(line, join->lines)
    if (scope_writes(line, container)) return true;
  return false;
}

/* A loop that already stands at the depth of the new one keeps its order, so it may do anything to its own arrays. */
static bool is_own(const Join *join, const Scope *loop, const Container *container) {
  EACH(line, join->lines)
    if (line != loop && scope_uses(line, container)) return false;
  return loop->depth == join->depth;
}

static bool lines_are_apart(const Join *join) {
  EACH(line, join->lines) {
    TaskletList tasklets = scope_tasklets(join->state, line);
    EACH(tasklet, tasklets)
      if (tasklet->errno_effect || tasklet->may_be_cut) return false;
    MemletList memlets = memlets_in(join->state, line);
    EACH(memlet, memlets)
      if (is_written(join, memlet->container) && !follows_key(join, memlet, line) &&
          !is_own(join, line, memlet->container))
        return false;
  }
  return true;
}

static bool take_in(Join *join, const Scope *nest) {
  int count = join->lines.count;
  if (find_lines(join, nest) && lines_are_apart(join)) return true;
  join->lines.count = count;
  return false;
}

static const Scope *move_out(State *state, const Tasklet *tasklet, void *dims) {
  return scope_tasklet(state, tasklet_move_dim(state, tasklet, ((int *)dims)[0], ((int *)dims)[1]));
}

/* The nest for one line. */
static const Scope *without_lines(const Join *join, const Scope *scope) {
  State *state = join->state;
  EACH(line, join->lines)
    if (line == scope) return scope_map(state, scope_body(state, line), 0, move_out, (int[]){line->depth, join->depth});
  const Scope *body = NULL;
  EACH(child, scope->children) body = scope_pair(state, body, without_lines(join, child));
  return scope_loop(state, scope, scope->depth + 1, body);
}

static __isl_give isl_set *range_of(const Tasklet *tasklet, int dim) {
  return isl_set_drop_constraints_not_involving_dims(set_at_depth(COPY(tasklet->domain), dim + 1), isl_dim_set, dim, 1);
}

/* Bounds that differ in their symbols are most likely two names for one number. Gives the equations for that. */
static isl_set *equal_bounds(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  isl_set *first = KEEP(state->arena, range_of(tasklets.items[0], loop->depth));
  isl_set *equal = KEEP(state->arena, isl_set_params(state_universe(state, 0)));
  isl_set *large = KEEP(state->arena, sizes_beyond(COPY(equal), first, TINY_LOOP));
  EACH(tasklet, tasklets) {
    isl_set *own = KEEP(state->arena, range_of(tasklet, loop->depth));
    if (isl_set_plain_is_equal(own, first) == isl_bool_true) continue;
    isl_set *apart = isl_set_union(isl_set_subtract(COPY(own), COPY(first)), isl_set_subtract(COPY(first), COPY(own)));
    isl_set *agree = isl_set_subtract(isl_set_intersect(COPY(large), COPY(equal)), isl_set_params(apart));
    isl_set *hull = KEEP(state->arena, set_affine_hull(agree));
    if (hull && !set_is_empty(hull) && isl_set_involves_locals(hull) == isl_bool_false) equal = hull;
  }
  return equal;
}

const Scope *equate_bounds(State *state, const Scope *loop) {
  return assume_sizes(state, loop, equal_bounds(state, loop), loop->location,
                      "loops over the same elements have different bounds");
}

Outcome join_nests(State *state, const Scope *loop, int depth) {
  const Scope *nest = loop;
  while (nest->depth > depth) nest = parent_of(state->root, nest);
  const Scope *parent = depth <= loop->depth ? parent_of(state->root, nest) : NULL;
  if (!parent) return refused("there are no other nests at that level");
  Join join = {state, .depth = depth};
  add_line(&join, loop);
  join.lines.count = 0;
  ScopeList items = parent->children;
  int first = 0;
  while (items.items[first] != nest) first++;
  int end = first;
  while (end < items.count && take_in(&join, items.items[end])) end++;
  while (first && end > first && take_in(&join, items.items[first - 1])) first--;
  if (end - first < 2) return refused("no nest beside it works on the same lines, each by itself");

  const Scope *body = NULL;
  for (int i = first; i < end; i++) body = scope_pair(state, body, without_lines(&join, items.items[i]));
  const Scope *joined = scope_loop(state, loop, depth, body);
  if (joined) joined = equate_bounds(state, joined);
  ScopeList children = {0};
  for (int i = 0; i < items.count; i++)
    if (i <= first || i >= end) PUSH(state->arena, children, i == first ? joined : items.items[i]);
  return (Outcome){.result = joined, .whole = scope_with_children(state, parent, children), .parent = parent};
}
