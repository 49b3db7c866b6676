/* The cost model: cycles at nominal sizes, from operations, latency chains, vector width and the lines that move.
 * It serves to compare two schedules of the same work, so only its ratios mean anything. */
#include "sluice/cost.h"

#include <stdlib.h>

enum { NOMINAL_TRIPS = 500, NOMINAL_WHILE_TRIPS = 8, SHORT_STRIDE = 4 };

/* Bytes in one cycle from the first cache level, the second, and beyond. */
static const double bandwidth[] = {64, 24, 8};
/* Cycles to reach a line of its own at those levels. */
static const double line_cycles[] = {0.5, 3, 7};

isl_map *counter_pairs(isl_set *domain, int dim) {
  isl_set *line = set_at_depth(COPY(domain), dim + 1);
  isl_map *pairs = isl_map_from_domain_and_range(COPY(line), line);
  pairs = map_equate_outer(pairs, dim);
  return pairs;
}

double estimate_trips(TaskletList tasklets, int dim, bool is_while) {
  if (is_while) return NOMINAL_WHILE_TRIPS;
  double trips = 1;
  isl_set *last = NULL;
  EACH(tasklet, tasklets) {
    if (tasklet->domain == last) continue;
    last = tasklet->domain;
    isl_map *pairs = counter_pairs(tasklet->domain, dim);
    int64_t span;
    distance_bounds(pairs, dim, dim, NULL, &span);
    isl_map_free(pairs);
    if (span > 1 << 28) return NOMINAL_TRIPS;
    trips = MAX(trips, (double)span + 1);
  }
  return trips;
}

/* The change of a subscript from one iteration to the next, if it is a constant. */
static bool subscript_step(State *state, Subscript subscript, int dim, int64_t *step) {
  *step = 0;
  if (expr_uses_dim(state, subscript.computed, dim)) return false;
  if (!pw_aff_uses_dim(subscript.affine, dim)) return true;
  isl_aff *aff = pw_aff_single(subscript.affine);
  bool is_linear = aff != NULL;
  for (int i = 0; aff && i < isl_aff_dim(aff, isl_dim_div); i++) {
    isl_aff *inside = isl_aff_get_div(aff, i);
    is_linear &= isl_aff_involves_dims(inside, isl_dim_in, dim, 1) == isl_bool_false;
    isl_aff_free(inside);
  }
  is_linear = is_linear && val_to_int(isl_aff_get_coefficient_val(aff, isl_dim_in, dim), step);
  isl_aff_free(aff);
  return is_linear;
}

const Poly *stride_bytes(State *state, const Memlet *memlet, int dim) {
  const Container *container = memlet->container;
  const Poly *bytes = poly_constant(state->arena, 0);
  for (int d = 0; d < container->rank; d++) {
    int64_t step;
    if (!subscript_step(state, memlet->subscripts[d], dim, &step)) return NULL;
    if (step) bytes = poly_add(state->arena, bytes, poly_scale(state->arena, container->stride[d], step));
  }
  return bytes;
}

bool is_contiguous(State *state, const Memlet *memlet, int dim) {
  const Container *container = memlet->container;
  int64_t step;
  if (container->storage == STORAGE_MEMORY)
    return poly_is_constant(stride_bytes(state, memlet, dim), &step) && step == type_bytes(container->type);
  for (int d = 0; d < container->rank; d++)
    if (!subscript_step(state, memlet->subscripts[d], dim, &step) || step != (d + 1 == container->rank)) return false;
  return container->rank > 0;
}

StrideClass stride_class(State *state, const Memlet *memlet, int dim) {
  const Container *container = memlet->container;
  if (!memlet_uses_dim(state, memlet, dim)) return STRIDE_NONE;
  /* The layout of a value is chosen last, to suit its loops. */
  if (container->is_value) return STRIDE_UNIT;
  int64_t step = 0, size = type_bytes(container->type);
  if (container->storage == STORAGE_MEMORY) {
    if (poly_is_constant(stride_bytes(state, memlet, dim), &step))
      return !step                                ? STRIDE_NONE
             : llabs(step) == size                ? STRIDE_UNIT
             : llabs(step) <= SHORT_STRIDE * size ? STRIDE_SHORT
                                                  : STRIDE_LONG;
  }
  for (int d = 0; d + 1 < container->rank; d++)
    if (pw_aff_uses_dim(memlet->subscripts[d].affine, dim) || expr_uses_dim(state, memlet->subscripts[d].computed, dim))
      return STRIDE_LONG;
  Subscript last = memlet->subscripts[container->rank - 1];
  if (expr_uses_dim(state, last.computed, dim)) return STRIDE_LONG;
  /* A clamped or halved subscript stays near. */
  if (!subscript_step(state, last, dim, &step)) return STRIDE_SHORT;
  return container->storage == STORAGE_MEMORY ? STRIDE_LONG
         : llabs(step) == 1                   ? STRIDE_UNIT
         : llabs(step) <= SHORT_STRIDE        ? STRIDE_SHORT
                                              : STRIDE_LONG;
}

int node_cost(const Expr *node) {
  switch (node->op) {
  case OP_NONE: return node->kind == EXPR_READ;
  case OP_CALL: return node->callee->cost;
  case OP_FREM: return 60;
  case OP_FDIV:
  case OP_SQRT: return 10;
  case OP_SDIV:
  case OP_UDIV:
  case OP_SREM:
  case OP_UREM: return node->operands[1]->kind == EXPR_CONSTANT ? 3 : 12;
  case OP_BITCAST:
  case OP_FREEZE:
  case OP_TRUNC:
  case OP_SEXT:
  case OP_ZEXT: return 0;
  default: return 1;
  }
}

int expr_cost(State *state, const Expr *expr) {
  int cost = 0;
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes) cost += node_cost(node);
  return cost;
}

bool tasklet_is_widenable(const Tasklet *tasklet) {
  EACH(node, tasklet->nodes) {
    bool may_trap = node->op >= OP_SDIV && node->op <= OP_UREM &&
                    (node->operands[1]->kind != EXPR_CONSTANT || expr_signed_value(node->operands[1]) <= 0);
    if (may_trap || node->op == OP_FREM || (node->callee && !node->callee->is_widenable)) return false;
  }
  return tasklet->write != NULL;
}

static int node_latency(const Expr *node) {
  if (node->op == OP_FDIV || node->op == OP_SQRT) return 14;
  if (node->type.kind == TYPE_FLOAT && node->op != OP_CALL && node->op != OP_NONE)
    return node->op == OP_FMULADD ? 4 : 3;
  return node->op == OP_MUL ? 3 : node->op == OP_NONE ? 0 : node_cost(node);
}

/* The longest way from a read of something that the loop writes to the tasklet's result; -1 if there is none. */
static int chain_latency(State *state, const Tasklet *tasklet, const Scope *loop) {
  Table ready = {0};
  int *times = NEW_ARRAY(state->arena, int, tasklet->nodes.count + 1), longest = -1;
  EACH(node, tasklet->nodes) {
    *times = node->memlet && scope_writes(loop, node->memlet->container) ? 0 : -1;
    for (int i = 0; i < node->count; i++) {
      int operand = *(int *)table_get(&ready, node->operands[i]);
      if (operand >= 0) *times = MAX(*times, operand + node_latency(node));
    }
    longest = MAX(longest, *times);
    table_put(state->arena, &ready, node, times++);
  }
  return longest;
}

static bool is_register_reduction(State *state, const Tasklet *tasklet, const Scope *loop) {
  return tasklet->may_commute && !memlet_uses_dim(state, tasklet->write, loop->depth);
}

/* Whether vectors would break a dependence: one that leads back, or to the same tasklet, in a later iteration. */
static bool is_recurrent(State *state, const Scope *loop, int sink) {
  TaskletList tasklets = scope_tasklets(state, loop);
  const Tasklet *b = tasklets.items[sink];
  if (b->may_commute && !is_register_reduction(state, b, loop) && !memlet_is_affine(b->write)) return true;
  for (int source = sink; source < tasklets.count; source++) {
    const Tasklet *a = tasklets.items[source];
    isl_map *pairs = conflicts_within(state, a, b, loop->depth);
    if (!pairs) continue;
    pairs = isl_map_order_lt(pairs, isl_dim_in, loop->depth, isl_dim_out, loop->depth);
    if (a == b && a->write && memlet_is_affine(a->write) && memlet_uses_dim(state, a->write, loop->depth) &&
        !a->errno_effect) {
      /* Reading ahead of one's own writes is no obstacle. */
      isl_map *flow = isl_map_empty(isl_map_get_space(pairs));
      AccessList accesses = tasklet_accesses(state, a);
      EACH(access, accesses)
        if (!access.is_write && access.memlet->container == a->write->container)
          flow = isl_map_union(flow, isl_map_apply_range(COPY(accesses.items[accesses.count - 1].relation),
                                                         isl_map_reverse(COPY(access.relation))));
      pairs = isl_map_intersect(pairs, flow);
    }
    if (!map_was_empty(pairs)) return true;
  }
  return false;
}

typedef struct {
  bool vectorizes;
  int latency;
} InnerLoop;

static InnerLoop analyze_inner_loop(State *state, const Scope *loop) {
  InnerLoop *known = table_get(&state->inner_loops, loop);
  if (known) return *known;
  InnerLoop result = {loop->loop != LOOP_WHILE, 0};
  TaskletList tasklets = scope_tasklets(state, loop);
  bool is_serial = false;
  for (int i = 0; i < tasklets.count; i++) {
    const Tasklet *tasklet = tasklets.items[i];
    result.vectorizes &= tasklet_is_widenable(tasklet);
    if (!tasklet->write || !is_recurrent(state, loop, i)) continue;
    is_serial = true;
    int through_memory = memlet_uses_dim(state, tasklet->write, loop->depth) ? 2 : 0;
    result.latency = MAX(result.latency, chain_latency(state, tasklet, loop) + through_memory);
  }
  result.vectorizes &= !is_serial;
  if (!budget_failed(state->isl))
    table_put(state->arena, &state->inner_loops, loop, arena_copy(state->arena, &result, sizeof result));
  return result;
}

bool loop_vectorizes(State *state, const Scope *loop) {
  return scope_is_innermost(loop) && analyze_inner_loop(state, loop).vectorizes;
}

int loop_latency(State *state, const Scope *loop) {
  return scope_is_innermost(loop) ? analyze_inner_loop(state, loop).latency : 0;
}

double site_instances(const Site *site) {
  double instances = 1;
  for (int d = 0; d < site->tasklet->depth; d++)
    instances *= site->loops[d] && !tasklet_has_fixed_dim(site->tasklet, d) ? site->loops[d]->trips : 1;
  return instances;
}

Site *hottest_site(State *state, const Scope *scope) {
  Site *hottest = NULL;
  double most = 0;
  SiteList sites = scope_sites(state, scope);
  EACH(site, sites) {
    double work =
        site_instances(site) * (site->tasklet->write ? 10 + MIN(10, expr_cost(state, site->tasklet->value)) : 1);
    if (work > most) hottest = site;
    most = MAX(most, work);
  }
  return hottest;
}

/* The cache level that serves a memlet: that which holds what is touched between two visits to one of its lines. */
static int serving_level(State *state, const Site *site, const Memlet *memlet, int inner) {
  double bytes = stride_class(state, memlet, inner) == STRIDE_LONG ? state->target->line_bytes
                                                                   : type_bytes(memlet->container->type);
  bytes *= site->loops[inner]->trips;
  for (int d = inner - 1; d >= 0; d--) {
    StrideClass stride = stride_class(state, memlet, d);
    bool was_long = stride_class(state, memlet, inner) == STRIDE_LONG;
    /* Lines far apart also compete for sets and for the TLB, so they stay in no first-level cache. */
    if (stride == STRIDE_NONE || (stride != STRIDE_LONG && was_long)) {
      bool is_few = site->loops[inner]->trips <= 32;
      return 2 * bytes <= state->target->cache_bytes[0] && (!was_long || is_few) ? 0
             : bytes <= state->target->cache_bytes[1]                            ? 1
                                                                                 : 2;
    }
    bytes *= site->loops[d] ? site->loops[d]->trips : NOMINAL_TRIPS;
  }
  return 2;
}

/* Whether the two differ only by constants, so that one brings in the other's lines. */
static bool shares_lines(State *state, const Memlet *a, const Memlet *b, int depth) {
  if (a->container != b->container) return false;
  for (int d = 0; d < a->container->rank; d++)
    for (int dim = 0; dim < depth; dim++) {
      int64_t x, y;
      if (subscript_step(state, a->subscripts[d], dim, &x) != subscript_step(state, b->subscripts[d], dim, &y) ||
          x != y)
        return false;
    }
  return true;
}

static double access_cycles(State *state, const Site *site, const Memlet *memlet, double lanes, MemletList *seen) {
  int inner = site->tasklet->depth - 1;
  StrideClass stride = stride_class(state, memlet, inner);
  if (stride == STRIDE_NONE) return 0;
  double issue = stride == STRIDE_UNIT ? 0.5 / lanes : stride == STRIDE_SHORT ? 1 / MIN(lanes, 4) : 0.6;
  if (memlet->container->is_value) return issue / 2;
  EACH(other, *seen)
    if (shares_lines(state, memlet, other, inner + 1)) return issue;
  PUSH(state->arena, *seen, memlet);
  int level = serving_level(state, site, memlet, inner);
  if (stride == STRIDE_LONG) return issue + line_cycles[level];
  return issue + type_bytes(memlet->container->type) * (stride == STRIDE_SHORT ? 2 : 1) / bandwidth[level];
}

/* The tasklets that stand directly in one loop. */
static double body_cycles(State *state, SiteList sites, const Scope *loop) {
  enum { LOOP_OVERHEAD = 6 };
  bool vectorizes = loop_vectorizes(state, loop);
  int widest = 1;
  EACH(site, sites)
    EACH(node, site->tasklet->nodes)
      if (node->memlet) widest = MAX(widest, type_bytes(node->type));
  double lanes = vectorizes ? MAX(1, MIN(loop->trips / 2, (double)state->target->vector_bytes / widest)) : 1,
         cycles = 0;
  MemletList streams = {0};
  Table counted = {0};
  EACH(site, sites) {
    EACH(node, site->tasklet->nodes) {
      if (!table_add(state->arena, &counted, node)) continue;
      if (node->memlet)
        cycles += access_cycles(state, site, node->memlet, lanes, &streams);
      else if (node->op && (node_cost(node) == 1 || expr_uses_dim(state, node, loop->depth)))
        cycles += node_cost(node) / (2.5 * lanes);
    }
    if (site->tasklet->write) cycles += access_cycles(state, site, site->tasklet->write, lanes, &streams);
  }
  /* Short chains overlap with those of the next outer iteration. */
  double latency = loop->trips <= 16 ? 0 : loop_latency(state, loop);
  double instances = 0;
  EACH(site, sites) instances = MAX(instances, site_instances(site));
  return instances * (MAX(MAX(cycles, 0.5 / lanes), latency) + LOOP_OVERHEAD / MAX(loop->trips, 16));
}

double estimate_cycles(State *state, const Scope *scope) {
  double cycles = 0;
  SiteList sites = scope_sites(state, scope);
  ScopeList loops = scope_loops(state, scope);
  EACH(loop, loops) {
    SiteList own = {0};
    EACH(site, sites)
      if (site->tasklet->depth == loop->depth + 1 && site->loops[loop->depth] == loop) PUSH(state->arena, own, site);
    if (own.count) cycles += body_cycles(state, own, loop);
  }
  return cycles + sites.count;
}
