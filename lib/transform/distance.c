/* Lets the guard demand that a loop reads its own results only from far behind, where a symbol gives that distance:
 *
 *   for w: ways[w] += ways[w - coin];      =>      for w: next[w] = ways[w] + ways[w - coin];  ways[w] = next[w];
 *
 * So many iterations can then make all their reads before any of their writes, as vectors do. */
#include "sluice/transform.h"

/* The values of the symbols for which a write reaches a read within that many iterations. */
static __isl_give isl_set *near_flows(State *state, const Tasklet *writer, const Tasklet *reader, int distance) {
  int dim = reader->depth - 1;
  isl_set *near = isl_set_empty(isl_set_get_space(state->context));
  AccessList accesses = tasklet_accesses(state, reader);
  EACH(access, accesses) {
    if (access.is_write || access.memlet->container != writer->write->container) continue;
    isl_map *pairs = map_equate_outer(writes_meeting(state, writer, reader, access.memlet), dim);
    isl_set *steps = isl_set_lower_bound_si(isl_map_deltas(pairs), isl_dim_set, dim, 1);
    near = isl_set_union(near, isl_set_params(isl_set_upper_bound_si(steps, isl_dim_set, dim, distance - 1)));
  }
  return near;
}

/* The first convex set without such flows in which all symbols can be large; or null. */
static isl_set *far_sizes(State *state, const Scope *loop, int distance) {
  TaskletList tasklets = scope_tasklets(state, loop);
  isl_set *near = isl_set_empty(isl_set_get_space(state->context));
  EACH(writer, tasklets)
    EACH(reader, tasklets) near = isl_set_union(near, near_flows(state, writer, reader, distance));
  isl_set *domain = tasklets.items[0]->domain;
  isl_set *later =
      isl_set_preimage_multi_aff(COPY(domain), state_offset(state, loop->depth + 1, loop->depth, distance));
  near = isl_set_gist(isl_set_coalesce(near), isl_set_params(isl_set_intersect(later, COPY(domain))));
  SetList parts = set_parts(state->arena, KEEP(state->arena, isl_set_coalesce(isl_set_complement(near))));
  EACH(part, parts) {
    isl_set *large = COPY(part);
    for (int i = 0; i < isl_set_dim(part, isl_dim_param); i++)
      large = isl_set_lower_bound_si(large, isl_dim_param, (unsigned)i, distance);
    if (!set_was_empty(large)) return part;
  }
  return NULL;
}

/* Appends a tasklet that keeps the value in a variable, and gives the read of that. */
static const Expr *kept_ahead(State *state, const Tasklet *user, const Expr *value, ScopeList *items) {
  const Container *next = state_add_value(state, value->type, user->depth, "next");
  Tasklet model = {user->domain, memlet_of_counters(state, next, user->depth, NULL), value, .location = user->location};
  PUSH(state->arena, *items, scope_tasklet(state, tasklet_create(state, model)));
  return expr_read(state, model.write);
}

static const Scope *read_first(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  if (tasklet->write->container->is_value || !tasklet_reads(tasklet, tasklet->write->container))
    return scope_tasklet(state, tasklet);
  ScopeList items = {0};
  Tasklet model = {tasklet->domain, tasklet->write, tasklet->value, .location = tasklet->location};
  if (tasklet->predicate) {
    model.predicate = kept_ahead(state, tasklet, tasklet->predicate, &items);
    model.value =
        expr_choice(state, OP_CHOOSE, tasklet->predicate, model.value, expr_constant(state, model.value->type, 0));
  }
  model.value = kept_ahead(state, tasklet, model.value, &items);
  PUSH(state->arena, items, scope_tasklet(state, tasklet_create(state, model)));
  return scope_sequence(state, items);
}

Outcome demand_distance(State *state, const Scope *loop, int distance) {
  if (!scope_is_innermost(loop) || loop->depth >= MAX_RANK) return refused("it is no innermost loop");
  EACH(child, loop->children)
    if (child->tasklet->may_be_cut || child->tasklet->errno_effect)
      return refused("it may be left early, or set errno");
  isl_set *sizes = far_sizes(state, loop, distance);
  if (!sizes) return refused("it reads its own results from near by, whatever its sizes are");
  const Scope *far = assume_sizes(state, loop, sizes, loop->location, "the loop reads its own results from near by");
  return (Outcome){.result = scope_map(state, far, 0, read_first, NULL), .problem = "it never runs"};
}
