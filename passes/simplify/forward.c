/* Replaces reads of a transient by the expressions that wrote them. Constants and copies always travel. Other values
 * do when the transient then vanishes, and computing them again costs less than storing them would. */
#include "sluice/passes.h"

/* Operations that cost about as much as a trip through a fresh array. */
enum { RECOMPUTE_LIMIT = 24, MAX_CASES = 4, MAX_SPLIT_READS = 3, MAX_NODES = 300 };

/* On `where`, a read sees `value`. */
typedef struct {
  isl_set *where;
  const Expr *value;
} Case;

typedef struct {
  const Site *reader;
  const Memlet *memlet;
  VEC(Case) cases;
  double cost; /* Of what it would compute, for each value that is stored now. */
  int producer_cost;
} Plan;

/* Whether what the writer read is still there when the reader runs. */
static bool operands_survive(State *state, SiteList sites, const Site *reader, Source source) {
  const Site *writer = site_of(sites, source.writer);
  AccessList operands = tasklet_accesses(state, source.writer);
  EACH(operand, operands)
    EACH(site, sites) {
      if (operand.is_write || !tasklet_writes(site->tasklet, operand.memlet->container)) continue;
      AccessList accesses = tasklet_accesses(state, site->tasklet);
      isl_map *same = isl_map_apply_range(COPY(operand.relation),
                                          isl_map_reverse(COPY(accesses.items[accesses.count - 1].relation)));
      isl_map *later = runs_before(COPY(KEEP(state->arena, same)), writer, site, 0);
      if (site == writer)
        later = isl_map_union(later, isl_map_intersect(COPY(same), isl_map_identity(isl_map_get_space(same))));
      if (!map_was_empty(
              runs_before(isl_map_reverse(isl_map_apply_range(COPY(source.instances), later)), site, reader, 0)))
        return false;
    }
  return true;
}

typedef struct {
  State *state;
  Plan *plan;
  const Expr *value;
} CaseCollector;

static isl_stat add_case(isl_set *where, isl_multi_aff *to_writer, void *user) {
  CaseCollector *collector = user;
  Arena *arena = collector->state->arena;
  Case found = {KEEP(arena, where), expr_pull_back(collector->state, collector->value, KEEP(arena, to_writer))};
  for (int i = 0; i < collector->plan->cases.count; i++) {
    Case *old = &collector->plan->cases.items[i];
    if (old->value != found.value) continue;
    old->where = KEEP(arena, isl_set_coalesce(isl_set_union(COPY(old->where), COPY(where))));
    return isl_stat_ok;
  }
  PUSH(arena, collector->plan->cases, found);
  return isl_stat_ok;
}

/* The writer's counters that the subscripts determine are taken from them, since isl would also use the equalities
 * of each small case, and so spell one value in several ways. */
static isl_multi_aff *by_subscripts(State *state, const Tasklet *reader, const Memlet *read, const Tasklet *writer) {
  isl_set *anywhere = KEEP(state->arena, state_universe(state, reader->depth));
  isl_map *to = isl_map_apply_range(
      memlet_relation(state, read, anywhere),
      isl_map_reverse(memlet_relation(state, writer->write, KEEP(state->arena, state_universe(state, writer->depth)))));
  for (int d = 0; d < writer->depth; d++)
    if (!tasklet_uses_dim(state, writer, d)) to = isl_map_fix_si(to, isl_dim_out, d, 0);
  if (isl_map_is_single_valued(KEEP(state->arena, to)) != isl_bool_true) return NULL;
  isl_pw_multi_aff *function = isl_pw_multi_aff_from_map(COPY(to));
  if (isl_pw_multi_aff_isa_multi_aff(function) == isl_bool_true) return isl_pw_multi_aff_as_multi_aff(function);
  isl_pw_multi_aff_free(function);
  return NULL;
}

/* Whether the value reads a variable that would then have to outlive an iteration of its loops. */
static bool stretches_variable(Source source, int shared_depth) {
  EACH(node, source.writer->nodes) {
    const Container *read = node->memlet ? node->memlet->container : NULL;
    int loops = read && read->storage == STORAGE_TRANSIENT ? read->rank - read->source_rank : 0;
    if (loops > shared_depth || carrying_depth(source.instances, loops) < loops) return true;
  }
  return false;
}

static int long_strides(State *state, const Expr *expr, int dim) {
  int count = 0;
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes) count += node->memlet && stride_class(state, node->memlet, dim) >= STRIDE_SHORT;
  return count;
}

/* A copy that is read many times may be there to give its readers a better layout. */
static bool spoils_strides(State *state, const Plan *plan, const Expr *value, double uses) {
  int dim = effective_depth(plan->reader) - 1;
  if (dim < 0) return false;
  int before = stride_class(state, plan->memlet, dim) >= STRIDE_SHORT, after = long_strides(state, value, dim);
  return uses > 2 ? after > before : before && after > before;
}

static bool plan_read(State *state, SiteList sites, Plan *plan) {
  const Tasklet *reader = plan->reader->tasklet;
  if (!memlet_is_affine(plan->memlet)) return false;
  const Flow *flow = flow_into(state, sites, plan->reader, plan->memlet);
  double stored = 1;
  EACH(source, flow->sources)
    if (!source.is_exact || source.writer->errno_effect || source.writer == reader) return false;
  EACH(source, flow->sources) {
    const Site *writer = site_of(sites, source.writer);
    if (stretches_variable(source, sites_common_depth(writer, plan->reader)) ||
        !operands_survive(state, sites, plan->reader, source))
      return false;
    stored = MAX(stored, site_instances(writer));
    CaseCollector collector = {state, plan, source.writer->value};
    isl_multi_aff *to_writer = by_subscripts(state, reader, plan->memlet, source.writer);
    if (to_writer) {
      add_case(isl_map_domain(COPY(source.instances)), to_writer, &collector);
    } else {
      isl_pw_multi_aff *pieces = isl_pw_multi_aff_from_map(COPY(source.instances));
      isl_pw_multi_aff_foreach_piece(pieces, add_case, &collector);
      isl_pw_multi_aff_free(pieces);
    }
    plan->producer_cost = MAX(plan->producer_cost, expr_cost(state, source.writer->value));
  }
  double uses = site_instances(plan->reader) / stored;
  plan->cost = uses * plan->producer_cost;
  EACH(found, plan->cases)
    if (spoils_strides(state, plan, found.value, uses) ||
        expr_nodes(state, found.value).count + reader->nodes.count > MAX_NODES)
      return false;
  if (plan->cases.count > 1 && (uses > 2 || memlets_of(state, reader, plan->memlet->container).count > MAX_SPLIT_READS))
    return false;
  return plan->cases.count && plan->cases.count <= (is_worth_removing(plan->memlet->container) ? MAX_CASES : 1);
}

static bool is_free(const Plan *plan) {
  EACH(found, plan->cases)
    if (found.value->kind == EXPR_OPERATION && plan->producer_cost > 0) return false;
  return true;
}

typedef struct {
  const Plan *plan;
  const Expr *value;
} Substitution;

static const Expr *substitute(Rewrite *rewrite, const Expr *expr) {
  const Substitution *substitution = rewrite->user;
  return expr->memlet == substitution->plan->memlet ? substitution->value : expr;
}

/* Instances that no write reaches read garbage, and may as well get the last case's value if that reads nothing. */
static const Scope *apply_plan(State *state, const Tasklet *tasklet, void *user) {
  const Plan *plan = user;
  ScopeList parts = {0};
  isl_set *covered = isl_set_empty(isl_set_get_space(tasklet->domain));
  EACH(found, plan->cases) covered = isl_set_union(covered, COPY(found.where));
  isl_set *rest = KEEP(state->arena, isl_set_subtract(COPY(tasklet->domain), covered));
  bool is_uniform = plan->cases.count == 1 && (!plan->producer_cost || set_is_empty(rest));
  EACH(found, plan->cases) {
    Tasklet model =
        *tasklet_rewrite(&(Rewrite){state, &(Substitution){plan, found.value}, .expr = substitute}, tasklet);
    if (!is_uniform)
      model.domain = KEEP(state->arena, set_tidy(isl_set_intersect(COPY(model.domain), COPY(found.where))));
    if (model.domain && (is_uniform || !set_is_empty(model.domain)))
      PUSH(state->arena, parts, scope_tasklet(state, tasklet_create(state, model)));
  }
  if (!is_uniform && !set_is_empty(rest)) {
    const Expr *garbage = expr_constant(state, plan->memlet->container->type, 0);
    Tasklet model = *tasklet_rewrite(&(Rewrite){state, &(Substitution){plan, garbage}, .expr = substitute}, tasklet);
    model.domain = KEEP(state->arena, set_tidy(COPY(rest)));
    if (model.domain) PUSH(state->arena, parts, scope_tasklet(state, tasklet_create(state, model)));
  }
  return scope_sequence(state, parts);
}

static const Scope *drop_writer(State *state, const Tasklet *tasklet, void *container) {
  return tasklet_writes(tasklet, container) && !tasklet->errno_effect ? NULL : scope_tasklet(state, tasklet);
}

static void forward_container(State *state, const Container *container) {
  SiteList sites = scope_sites(state, state->root);
  VEC(Plan *) plans = {0};
  bool is_complete = true;
  double extra = 0, saved = 0;
  EACH(site, sites)
    EACH(node, site->tasklet->nodes) {
      if (!node->memlet || node->memlet->container != container) continue;
      Plan *plan = NEW(state->arena, Plan);
      *plan = (Plan){site, .memlet = node->memlet};
      bool is_possible = plan_read(state, sites, plan);
      is_complete &= is_possible;
      if (is_possible) PUSH(state->arena, plans, plan);
      if (is_possible && !is_free(plan)) extra += plan->cost;
      saved = MAX(saved, plan->producer_cost);
    }
  is_complete &= extra - saved <= (is_worth_removing(container) ? RECOMPUTE_LIMIT : 0.5);
  if (budget_failed(state->isl)) return;
  /* Plans are made for the old tasklets, so all those of one tasklet are applied to it together. */
  EACH(site, sites) {
    const Scope *parts = scope_tasklet(state, site->tasklet), *old = parts;
    EACH(plan, plans)
      if (plan->reader == site && (is_complete || (!plan->producer_cost && plan->cases.count == 1)))
        parts = scope_map(state, parts, 0, apply_plan, plan);
    if (parts != old) state->root = scope_replace_tasklet(state, state->root, site->tasklet, parts);
  }
  if (!scope_reads(state->root, container))
    state->root = scope_map(state, state->root, 0, drop_writer, (void *)container);
}

void forward_values(State *state) {
  const Scope *before = state->root;
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, before);
  EACH(tasklet, tasklets) {
    const Container *container = tasklet->write ? tasklet->write->container : NULL;
    if (container && container->storage == STORAGE_TRANSIENT &&
        (tasklets.count <= LONG_BODY_TASKLETS || is_worth_removing(container)) &&
        table_add(state->arena, &seen, container) && !budget_failed(state->isl))
      forward_container(state, container);
  }
  if (state->root == before) return;
  state->root = drop_single_iterations(state, state->root, false);
  report_vanished(state, before, "Forwarded", "its values are computed where they are used");
}
