/* Finds the test by which the source skips whole loops, as in
 *
 *   for i: if (x[i] != 0) for j: ...
 *
 * A schedule that runs over i in vectors does the work of every row, so it pays only if enough of them pass. */
#include "sluice/gates.h"

enum { LONG_LOOP = 32, LARGEST_TEST = 64 };

typedef struct {
  TaskletList tasklets;
  int depth, patience;
} Opening;

static const Tasklet *only_writer(TaskletList tasklets, const Container *container) {
  const Tasklet *writer = NULL;
  EACH(tasklet, tasklets) {
    if (!tasklet_writes(tasklet, container)) continue;
    if (writer || tasklet_reads(tasklet, container)) return NULL;
    writer = tasklet;
  }
  return writer;
}

static const Expr *open_value(Rewrite *rewrite, const Expr *expr) {
  State *state = rewrite->state;
  Opening *job = rewrite->user;
  const Container *value = expr->memlet && expr->memlet->container->is_value ? expr->memlet->container : NULL;
  const Tasklet *writer = value && job->patience-- > 0 ? only_writer(job->tasklets, value) : NULL;
  if (!writer || writer->depth > job->depth || writer->depth != value->rank ||
      expr->memlet != memlet_of_counters(state, value, job->depth, NULL) ||
      writer->write != memlet_of_counters(state, value, writer->depth, NULL))
    return expr;
  return rewrite_expr(rewrite, expr_at_depth(state, writer->value, writer->depth, job->depth));
}

/* With the definitions of the values that it reads. */
static const Expr *opened(State *state, TaskletList tasklets, const Expr *test, int depth) {
  return rewrite_expr(&(Rewrite){state, &(Opening){tasklets, depth, LARGEST_TEST}, .expr = open_value}, test);
}

/* The first of the loops around the site that its leading test skips, if they are long; or the site's depth. */
static int first_skipped(State *state, const Site *site) {
  const Expr *test = leading_conjunct(site->tasklet->predicate);
  int depth = site->tasklet->depth;
  double trips = 1;
  while (test && depth && !changes_in(state, site->loops[depth - 1], test)) trips *= site->loops[--depth]->trips;
  return depth && trips > LONG_LOOP ? depth : site->tasklet->depth;
}

static const Expr *test_around(State *state, TaskletList tasklets, const Site *site, int *depth) {
  const Tasklet *tasklet = site->tasklet;
  *depth = first_skipped(state, site);
  if (*depth == tasklet->depth || !tasklet->write) return NULL;
  return opened(state, tasklets, expr_at_depth(state, leading_conjunct(tasklet->predicate), tasklet->depth, *depth),
                *depth);
}

/* What it holds on entry then tells something of what it will hold. */
static bool is_only_updated(TaskletList tasklets, const Container *array) {
  EACH(tasklet, tasklets)
    if (tasklet_writes(tasklet, array) && !tasklet->predicate && !tasklet_reads(tasklet, array) &&
        tasklet->depth >= array->rank)
      return false;
  return true;
}

static bool is_risky(const Expr *node) {
  return (node->op >= OP_SDIV && node->op <= OP_UREM) || (node->callee && !node->callee->is_widenable) ||
         (node->memlet && !memlet_is_affine(node->memlet));
}

static bool can_run_ahead(State *state, const Expr *test, isl_set *domain) {
  ExprList nodes = expr_nodes(state, test);
  EACH(node, nodes) {
    if (is_risky(node) || (node->symbol && node->symbol->kind == SYMBOL_ALLOCATION)) return false;
    const Container *array = node->memlet ? node->memlet->container : NULL;
    if (!array) continue;
    const Container *table = array;
    while (table->rows) table = table->rows;
    if (array->storage != STORAGE_MEMORY || table->bases[0]->kind == SYMBOL_ALLOCATION || array->base_count > 1 ||
        !is_safe_read(state, domain, node->memlet))
      return false;
  }
  return nodes.count <= LARGEST_TEST;
}

Skip find_skip(State *state, const Scope *root, const Tasklet *tasklet) {
  SiteList sites = scope_sites(state, root);
  TaskletList tasklets = scope_tasklets(state, root);
  Skip skip = {0};
  const Expr *test = test_around(state, tasklets, site_of(sites, tasklet), &skip.depth);
  if (!test) return (Skip){0};
  double all = 0;
  EACH(site, sites) {
    int depth;
    double work = site_instances(site) * (1 + expr_cost(state, site->tasklet->value));
    const Expr *own = test_around(state, tasklets, site, &depth);
    skip.share += own == test ? work : own == expr_not(state, test) ? -work : 0;
    all += work;
  }
  skip.share /= all;
  skip.domain = KEEP(state->arena, set_at_depth(COPY(tasklet->domain), skip.depth));
  ExprList nodes = expr_nodes(state, test);
  EACH(node, nodes)
    skip.awaits_data |=
        node->memlet && !node->memlet->container->is_value && !is_only_updated(tasklets, node->memlet->container);
  skip.test = !skip.awaits_data && can_run_ahead(state, test, skip.domain) ? test : NULL;
  return skip;
}

bool skips_for_each_lane(State *state, const Site *site) {
  int depth = first_skipped(state, site);
  for (int d = 0; d < depth; d++)
    if (site->loops[d]->gang || scope_is_lanes(site->loops[d])) return false;
  return depth < site->tasklet->depth;
}
