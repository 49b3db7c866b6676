/* Nominal sizes: guesses at the trips of loops and the weight of statements, by which passes find the work that
 * matters. */
#include "sluice/analysis.h"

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

/* Whether each step updates a matrix from another of its rows. Such a loop ends early only for an error. */
static bool eliminates(TaskletList tasklets, int dim) {
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      const Container *matrix = tasklet->depth == dim + 3 && node->memlet ? node->memlet->container : NULL;
      if (matrix && matrix->storage == STORAGE_MEMORY && matrix->rank == 2 && tasklet_writes(tasklet, matrix) &&
          pw_aff_uses_dim(node->memlet->subscripts[0].affine, dim))
        return true;
    }
  return false;
}

double estimate_trips(TaskletList tasklets, int dim, bool is_while) {
  if (is_while && !eliminates(tasklets, dim)) return NOMINAL_WHILE_TRIPS;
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

/* The first extent of an array is never known. Beside a grid whose planes are square, it is likely to be their side. */
static int64_t side_of_cube(const State *state, const Memlet *memlet, int dim) {
  const Container *array = memlet ? memlet->container : NULL;
  int64_t side;
  if (!array || array->rank < 2 || !poly_is_constant(array->extent[1], &side) || side <= 2 * TINY_LOOP ||
      !pw_aff_uses_dim(memlet->subscripts[0].affine, dim))
    return 0;
  EACH(grid, state->containers)
    if (grid->rank >= 3 && poly_equal(grid->extent[1], array->extent[1]) &&
        poly_equal(grid->extent[2], array->extent[1]))
      return side;
  return 0;
}

double likely_trips(State *state, TaskletList tasklets, int dim, bool is_while) {
  /* With fewer, the passes would expect LLVM to unroll the loop. */
  enum { LEAST = 5 * TINY_LOOP };
  double trips = estimate_trips(tasklets, dim, is_while);
  if (trips != NOMINAL_TRIPS || !state->likely_sizes) return trips;
  int64_t most = 0, span;
  isl_set *last = NULL;
  EACH(tasklet, tasklets) {
    if (tasklet->domain == last) continue;
    last = tasklet->domain;
    isl_set *likely = KEEP(state->arena, isl_set_intersect_params(COPY(last), COPY(state->likely_sizes)));
    distance_bounds(KEEP(state->arena, counter_pairs(likely, dim)), dim, dim, NULL, &span);
    most = MAX(most, span);
  }
  EACH(tasklet, tasklets) {
    int64_t side = side_of_cube(state, tasklet->write, dim);
    EACH(node, tasklet->nodes) side = side ? side : side_of_cube(state, node->memlet, dim);
    if (side) most = MIN(most, side);
  }
  return MIN(trips, MAX(LEAST, (double)most + 1));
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

bool set_spans(State *state, isl_set *set, int dim, int distance) {
  isl_set *moved = isl_set_preimage_multi_aff(COPY(set), state_offset(state, set_depth(set), dim, distance));
  return !set_was_empty(isl_set_intersect(moved, COPY(set)));
}
