/* Decides whether a loop can run as a gang, and which of its values differ between the lanes.
 *
 * A gang takes the statements of its body in order, and each for all lanes. That keeps every dependence if none leads
 * from one iteration to another. Updates that commute do not count: lowering combines their lanes. */
#include "sluice/gang.h"
#include "sluice/gates.h"

#include <stdlib.h>

enum { LONGEST_RECORD = 16 };

bool holds_gang(const Scope *scope) {
  if (!scope) return false;
  EACH(child, scope->children)
    if (holds_gang(child)) return true;
  return scope->gang;
}

bool has_varying_subscript(State *state, const GangPlan *plan, const Memlet *memlet) {
  for (int d = 0; d < memlet->container->rank; d++)
    if (varies_in_gang(state, plan, memlet->subscripts[d].computed)) return true;
  return false;
}

bool varies_in_gang(State *state, const GangPlan *plan, const Expr *expr) {
  if (expr_dims(state, expr) >> plan->loop->depth & 1) return true;
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (node->memlet && table_get(&plan->varying, node->memlet->container)) return true;
  return false;
}

bool is_same_in_lanes(State *state, const GangPlan *plan, const Memlet *memlet) {
  return !(memlet_dims(state, memlet) >> plan->loop->depth & 1) && !has_varying_subscript(state, plan, memlet);
}

bool has_lane_step(State *state, const GangPlan *plan, const Memlet *memlet, int64_t *step) {
  const Container *container = memlet->container;
  int dim = plan->loop->depth;
  *step = 1;
  if (is_private_to_gang(container, plan->loop)) return is_same_in_lanes(state, plan, memlet);
  if (has_varying_subscript(state, plan, memlet)) return false;
  if (container->storage != STORAGE_MEMORY) return is_contiguous(state, memlet, dim);
  int64_t bytes;
  if (!poly_is_constant(stride_bytes(state, memlet, dim), &bytes) || bytes % type_bytes(container->type)) return false;
  *step = bytes / type_bytes(container->type);
  return *step && llabs(*step) <= LONGEST_RECORD;
}

/* Whether all instances stay in that folded dimension, whatever their conditions say. */
static bool stays_in_fold(State *state, const Tasklet *tasklet, const Memlet *memlet, int dim) {
  isl_set *elements = KEEP(state->arena, isl_map_range(memlet_relation(state, memlet, tasklet->domain)));
  int64_t low, high;
  return set_constant_bounds(elements, dim, &low, &high) && low >= 0 && high < memlet->container->fold[dim];
}

bool is_safe_in_gang(State *state, const GangPlan *plan, const Tasklet *tasklet, const Memlet *memlet) {
  isl_set *part = table_get(&plan->parts, tasklet);
  /* A transient has room for all instances of its users, unless its shape is given. */
  bool has_room = memlet->container->storage == STORAGE_TRANSIENT;
  for (int d = 0; d < memlet->container->rank && !memlet->container->is_value; d++)
    has_room = has_room && (!memlet->container->fold[d] || (!part && stays_in_fold(state, tasklet, memlet, d)));
  if (has_room && !part && !tasklet->may_be_cut) return memlet_is_affine(memlet);
  /* A subscript in pieces is only known within the tasklet's domain. */
  for (int d = 0; part && d < memlet->container->rank; d++)
    if (memlet->subscripts[d].computed || isl_pw_aff_isa_aff(memlet->subscripts[d].affine) != isl_bool_true)
      return false;
  return is_safe_read(state, part ? table_get(&plan->reached, part) : tasklet->domain, memlet);
}

/* Whether all lanes run each tasklet of the loop in most of its iterations, as they do away from a diagonal. Tasklets
 * that take turns never do. */
static bool is_mostly_whole(State *state, const GangPlan *plan, const Scope *inner) {
  isl_set *common = NULL;
  EACH(child, inner->children) {
    isl_set *part = table_get(&plan->parts, child->tasklet);
    if (!part) continue;
    if ((common && common != part) || isl_set_involves_locals(part) != isl_bool_false ||
        isl_set_involves_dims(part, isl_dim_set, inner->depth, 1) != isl_bool_true ||
        !set_spans(state, part, plan->loop->depth, 4 * TINY_LOOP + 1))
      return false;
    common = part;
  }
  return true;
}

bool is_transposable(State *state, const GangPlan *plan, const Scope *inner, const Tasklet *tasklet,
                     const Memlet *memlet) {
  int64_t step;
  if (inner->loop != LOOP_COUNTED || !scope_is_innermost(inner) || inner == plan->loop ||
      may_leave_gang(plan, tasklet) || !memlet_is_affine(memlet) || is_private_to_gang(memlet->container, plan->loop) ||
      is_same_in_lanes(state, plan, memlet) || (has_lane_step(state, plan, memlet, &step) && llabs(step) < 4) ||
      !is_contiguous(state, memlet, inner->depth) || scope_writes(inner, memlet->container) ||
      !is_mostly_whole(state, plan, inner))
    return false;
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  const Expr *fixed = changes_in(state, inner, tasklet->predicate) ? NULL : tasklet->predicate;
  EACH(guarded, memlets)
    if (guarded.memlet == memlet && (!guarded.condition || guarded.condition == fixed)) return true;
  return false;
}

static isl_set *range_of(State *state, const Scope *loop) {
  isl_set *range = isl_set_empty(state_space(state, loop->depth + 1));
  isl_set *last = NULL;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    if (last && isl_set_plain_is_equal(last, tasklet->domain) == isl_bool_true) continue;
    last = tasklet->domain;
    range = isl_set_coalesce(isl_set_union(range, isl_set_remove_divs(set_at_depth(COPY(last), loop->depth + 1))));
  }
  return KEEP(state->arena, isl_set_from_basic_set(isl_set_simple_hull(range)));
}

isl_set *gang_domain(const GangPlan *plan, const Tasklet *tasklet) {
  if (!table_get(&plan->parts, tasklet)) return COPY(tasklet->domain);
  isl_set *any = isl_set_eliminate(isl_set_remove_divs(COPY(tasklet->domain)), isl_dim_set, plan->loop->depth, 1);
  return isl_set_coalesce(isl_set_intersect(isl_set_remove_divs(any), set_at_depth(COPY(plan->range), tasklet->depth)));
}

static void find_parts(State *state, GangPlan *plan) {
  isl_set *last = NULL, *part = NULL;
  TaskletList tasklets = scope_tasklets(state, plan->loop);
  EACH(tasklet, tasklets) {
    if (!last || isl_set_plain_is_equal(last, tasklet->domain) != isl_bool_true) {
      last = tasklet->domain;
      isl_set *any = isl_set_eliminate(COPY(last), isl_dim_set, plan->loop->depth, 1);
      any = KEEP(state->arena, isl_set_intersect(any, set_at_depth(COPY(plan->range), tasklet->depth)));
      /* isl may spell a set that does not depend on the lane with its counter all the same. */
      bool is_whole = isl_set_involves_locals(last) == isl_bool_false && set_is_subset(any, last);
      table_put(state->arena, &plan->parts, tasklet, is_whole ? NULL : last);
      part = is_whole ? NULL : KEEP(state->arena, isl_set_gist(COPY(last), gang_domain(plan, tasklet)));
      if (part) table_put(state->arena, &plan->reached, part, KEEP(state->arena, gang_domain(plan, tasklet)));
    }
    table_put(state->arena, &plan->parts, tasklet, part);
  }
}

/* The while loop that an exit leaves; null if that lies outside the scope in which the site was found. */
static const Scope *left_loop(const Site *exit) {
  for (int d = exit->tasklet->depth - 1; d >= 0 && exit->loops[d]; d--)
    if (exit->loops[d]->loop == LOOP_WHILE) return exit->loops[d];
  return NULL;
}

static bool runs_as_vector(State *state, const GangPlan *plan, const Site *site) {
  const Tasklet *tasklet = site->tasklet;
  const Memlet *write = tasklet->write;
  if (tasklet->errno_effect || table_get(&plan->parts, tasklet) || varies_in_gang(state, plan, tasklet->predicate))
    return true;
  if (!write) return false;
  for (int d = plan->loop->depth; d < tasklet->depth; d++)
    if (table_get(&plan->varying, site->loops[d])) return true;
  return !is_private_to_gang(write->container, plan->loop) || table_get(&plan->varying, write->container) ||
         !is_same_in_lanes(state, plan, write) || varies_in_gang(state, plan, tasklet->value);
}

static void find_varying(State *state, GangPlan *plan) {
  SiteList sites = scope_sites(state, plan->loop);
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    EACH(site, sites) {
      const Tasklet *tasklet = site->tasklet;
      if (table_get(&plan->varying, tasklet) || !runs_as_vector(state, plan, site)) continue;
      has_grown = table_add(state->arena, &plan->varying, tasklet);
      if (!tasklet->write && left_loop(site)) table_add(state->arena, &plan->varying, left_loop(site));
      if (tasklet->write && is_private_to_gang(tasklet->write->container, plan->loop))
        table_add(state->arena, &plan->varying, tasklet->write->container);
    }
  }
}

const GangPlan *plan_gang(State *state, const Scope *loop) {
  GangPlan *plan = table_get(&state->gangs, loop);
  if (plan) return plan;
  plan = NEW(state->arena, GangPlan);
  *plan = (GangPlan){loop, .range = range_of(state, loop)};
  ScopeList loops = scope_loops(state, loop);
  EACH(inner, loops) plan->has_while |= inner->loop == LOOP_WHILE;
  find_parts(state, plan);
  find_varying(state, plan);
  int calls = 0;
  unsigned errors = ERRNO_NONE;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    errors |= tasklet->errno_effect;
    EACH(node, tasklet->nodes)
      calls += node->callee && node->callee->errno_effect ? 1 + (tasklet->depth > loop->depth + 1) : 0;
  }
  plan->orders_errno = errors == ERRNO_ANY && calls > 1;
  if (!budget_failed(state->isl)) table_put(state->arena, &state->gangs, loop, plan);
  return plan;
}

/* Lanes that are outside the domain of an exit would never take it. */
static bool can_be_left(State *state, const Scope *loop) {
  const GangPlan *plan = plan_gang(state, loop);
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    if (!tasklet->write && !left_loop(site)) return false;
    if (tasklet->may_be_cut && table_get(&plan->parts, tasklet) && isl_set_is_bounded(tasklet->domain) != isl_bool_true)
      return false;
  }
  return true;
}

const char *gang_objection(State *state, const Scope *loop, Obstacle *obstacle) {
  ScopeList loops = scope_loops(state, loop);
  EACH(inner, loops)
    if (scope_is_lanes(inner) || inner->gang || inner->is_flat || (inner->is_threaded && inner != loop))
      return "it already holds lanes, threads or a flat loop";
  *obstacle = find_crossed_container(state, loop);
  if (obstacle->source) return "its iterations depend on each other";
  isl_set *range = plan_gang(state, loop)->range;
  isl_set *line = KEEP(state->arena, isl_map_deltas(counter_pairs(range, loop->depth)));
  if (!line || isl_set_dim_has_upper_bound(range, isl_dim_set, loop->depth) != isl_bool_true ||
      isl_set_dim_has_lower_bound(range, isl_dim_set, loop->depth) != isl_bool_true ||
      set_was_empty(isl_set_lower_bound_si(COPY(line), isl_dim_set, loop->depth, 1)))
    return "its iterations are no range";
  return can_be_left(state, loop) ? NULL : "it may end early";
}

static void append_lane(State *state, const Tasklet *tasklet, const Memlet *old, Subscript *subscripts, void *user) {
  (void)user;
  memcpy(subscripts, old->subscripts, sizeof(Subscript) * (size_t)old->container->rank);
  subscripts[old->container->rank].affine =
      KEEP(state->arena, isl_pw_aff_from_aff(aff_constant(state_space(state, tasklet->depth), 0)));
}

static const Scope *widen_privates(State *state, const Scope *loop) {
  if (!loop->gang) return loop;
  const GangPlan *plan = plan_gang(state, loop);
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) {
    if (!table_get(&plan->varying, container)) continue;
    Container *wide = state_clone_container(state, container, container->rank + 1);
    wide->extent[container->rank] = NULL;
    wide->fold[container->rank] = loop->gang;
    loop = replace_container(state, loop, container, wide, append_lane, NULL);
  }
  return loop;
}

const Scope *make_room_for_lanes(State *state, const Scope *root) {
  return holds_gang(root) ? scope_map_loops(state, root, widen_privates) : root;
}
