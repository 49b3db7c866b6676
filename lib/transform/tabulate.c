/* Makes the math calls that a loop repeats once, before it, and keeps their results in tables.
 *
 *   for i: for k: s[i] += a[i + k] * exp(k);   =>   for k: t[k] = exp(k);   for i: for k: s[i] += a[i + k] * t[k];
 *
 * The calls meet the same errors as before, but in another order. Where that could leave another errno, or where a
 * condition might have spared a call, the guard first makes the calls itself and turns any error away. */
#include "sluice/invariants.h"
#include "sluice/transform.h"

typedef struct {
  State *state;
  const Scope *loop; /* What is left of it so far. */
  ScopeList fills;
  bool has_mixed_errors;
  bool takes_divisions;
} Tabulation;

static bool is_costly_call(const Expr *node) {
  return node->callee &&
         (node->callee->errno_effect || (!node->callee->is_widenable && node->callee->cost >= WORTH_A_BUFFER));
}

/* No processor divides integers in vectors. */
static bool is_costly_division(const Expr *node) {
  return !node->callee && node->op != OP_FREM && runs_lane_by_lane(node);
}

/* Arithmetic goes into the table of a call, unless the table would then need more dimensions. */
static bool is_worth_a_table(const Tabulation *job, const Expr *form) {
  State *state = job->state;
  ExprList nodes = expr_nodes(state, form);
  EACH(node, nodes)
    if ((is_costly_call(node) ||
         (job->takes_divisions && is_costly_division(node) && expr_dims(state, node) >> job->loop->depth)) &&
        expr_dims(state, node) == expr_dims(state, form))
      return true;
  return false;
}

/* The tasklet, which has the depth of the site, in those of the site's loops from `first` on that it uses; or null. */
static const Scope *in_used_loops(State *state, const Site *site, const Tasklet *tasklet, int first) {
  const Scope *loops[MAX_DEPTH];
  int count = 0;
  for (int d = tasklet->depth - 1; d >= first; d--) {
    if (!tasklet_uses_dim(state, tasklet, d))
      tasklet = tasklet_project(state, tasklet, d);
    else if ((loops[count++] = site->loops[d])->loop != LOOP_COUNTED)
      return NULL;
  }
  const Scope *scope = scope_tasklet(state, tasklet);
  for (int i = 0; i < count; i++) {
    Scope model = {.name = loops[i]->name, .location = loops[i]->location, .trips = loops[i]->trips};
    scope = scope_loop(state, &model, first + count - 1 - i, scope);
  }
  return scope;
}

static bool has_while_between(const Site *site, int first, int end) {
  for (int d = first; d < end; d++)
    if (site->loops[d]->loop == LOOP_WHILE) return true;
  return false;
}

/* A tasklet that computes the value for all instances of the site, outside `loop`; its value is null if none can. */
static Tasklet computed_outside(State *state, const Scope *loop, const Site *site, const Expr *value,
                                bool *is_speculative) {
  const Tasklet *user = site->tasklet;
  Invariance job = {state, loop, .user = user};
  Tasklet model = {user->domain, .value = invariant_form(&job, value), .location = user->location};
  if (!model.value) return model;
  model.predicate = invariant_condition(&job, user->predicate);
  int outside = loop ? loop->depth : 0;
  model.may_be_cut = has_while_between(site, 0, outside);
  *is_speculative |= job.is_speculative || has_while_between(site, outside, user->depth);
  if (*is_speculative &&
      !(is_harmless(state, user->domain, model.value) && is_harmless(state, user->domain, model.predicate)))
    model.value = NULL;
  return model;
}

/* Has the guard show that no call of the fill sets errno, also none that the site would have spared. Tells whether it
 * can. */
static bool rule_out_errors(State *state, const Site *site, Tasklet fill, bool is_speculative) {
  const Expr *call = fill.value;
  Site filling = *site;
  filling.tasklet = tasklet_create(state, fill);
  Tasklet trial = computed_outside(state, NULL, &filling, call, &is_speculative);
  if (!trial.value) return false;
  trial.write = memlet_create(state, state_add_container(state, STORAGE_OUTPUT, call->type, 0, "trial"), NULL);
  const Scope *inspector = in_used_loops(state, site, tasklet_create(state, trial), 0);
  if (!inspector) return false;
  state_add_check(state, CHECK_QUIET, trial.location, arena_format(state->arena, "%s sets errno", call->callee->name))
      ->inspector = inspector;
  return true;
}

/* Later rewrites may make such a call where the guard has not tried it. */
static const Expr *without_errors(State *state, const Expr *call) {
  Callee *callee = arena_copy(state->arena, call->callee, sizeof *callee);
  callee->errno_effect = ERRNO_NONE;
  callee->is_muted = true;
  Expr quiet = *call;
  quiet.callee = callee;
  return expr_operation(state, quiet);
}

static bool may_set_errno(State *state, const Expr *expr) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (node->callee && node->callee->errno_effect) return true;
  return false;
}

/* The read of a new table that holds the value; or null. */
static const Expr *make_table(Tabulation *job, const Site *site, const Expr *value, bool is_speculative) {
  State *state = job->state;
  int first = job->loop->depth, dims[MAX_DEPTH], rank = 0;
  Tasklet fill = computed_outside(state, job->loop, site, value, &is_speculative);
  if (!fill.value || !is_worth_a_table(job, fill.value) || may_set_errno(state, fill.predicate)) return NULL;
  for (int d = 0; d < site->tasklet->depth; d++)
    if (d < first || expr_uses_dim(state, fill.value, d) || expr_uses_dim(state, fill.predicate, d)) dims[rank++] = d;
  bool needs_trial = may_set_errno(state, fill.value) && (is_speculative || job->has_mixed_errors);
  for (int i = 0; needs_trial && i < fill.value->count; i++)
    if (may_set_errno(state, fill.value->operands[i])) return NULL;
  if (rank > MAX_RANK) return NULL;
  Container *table = state_add_value(state, value->type, rank, state_unique_name(state, "table"));
  table->is_panel = table->is_table = rank > first;
  fill.write = memlet_of_counters(state, table, site->tasklet->depth, dims);
  Tasklet quiet = fill;
  if (needs_trial) quiet.value = without_errors(state, fill.value);
  const Scope *fills = in_used_loops(state, site, tasklet_create(state, quiet), first);
  if (!fills || (needs_trial && !rule_out_errors(state, site, fill, is_speculative))) return NULL;
  PUSH(state->arena, job->fills, fills);
  return expr_read(state, fill.write);
}

typedef struct {
  const Site *site;
  Invariance invariance;
  Rewrite reading; /* Knows the tables from the start, so that the largest values are replaced. */
  Table seen;
} Search;

static void find_tables(Tabulation *job, Search *search, const Expr *expr, bool is_lazy) {
  State *state = job->state;
  if (!expr || !table_add(state->arena, &search->seen, expr)) return;
  const Expr *form = expr->op ? invariant_form(&search->invariance, expr) : NULL;
  const Expr *read = form && is_worth_a_table(job, form) ? make_table(job, search->site, expr, is_lazy) : NULL;
  if (read) table_put(state->arena, &search->reading.done, expr, read);
  bool has_lazy_operands = expr->op == OP_CHOOSE || expr->op == OP_AND_THEN || expr->op == OP_OR_ELSE;
  for (int i = 0; !read && i < expr->count; i++)
    find_tables(job, search, expr->operands[i], is_lazy || (i && has_lazy_operands));
  for (int d = 0; expr->memlet && d < expr->memlet->container->rank; d++)
    find_tables(job, search, expr->memlet->subscripts[d].computed, is_lazy);
}

typedef struct {
  const Tasklet *definition, *reader;
} Forwarding;

static const Expr *read_definition(Rewrite *rewrite, const Expr *expr) {
  const Forwarding *job = rewrite->user;
  const Container *value = job->definition->write->container;
  bool is_same_iteration = expr->memlet && expr->memlet->container == value && job->reader->depth >= value->rank &&
                           expr->memlet == memlet_of_counters(rewrite->state, value, job->reader->depth, NULL);
  return is_same_iteration ? expr_at_depth(rewrite->state, job->definition->value, value->rank, job->reader->depth)
                           : expr;
}

static const Scope *forward_table(State *state, const Tasklet *tasklet, void *definition) {
  Forwarding job = {definition, tasklet};
  /* The table has room only for the instances that fill it. */
  if (!tasklet_reads(tasklet, job.definition->write->container) ||
      !set_is_subset(tasklet->domain, KEEP(state->arena, set_at_depth(COPY(job.definition->domain), tasklet->depth))))
    return scope_tasklet(state, tasklet);
  Tasklet model = *tasklet_rewrite(&(Rewrite){state, &job, .expr = read_definition}, tasklet);
  model.update = tasklet->update;
  model.may_commute = tasklet->may_commute;
  return scope_tasklet(state, tasklet_create(state, model));
}

static void replace_loop(Tabulation *job, const Scope *loop) {
  job->state->root = scope_replace(job->state, job->state->root, job->loop, loop);
  job->loop = loop;
}

static void tabulate_tasklet(Tabulation *job, const Tasklet *tasklet) {
  State *state = job->state;
  Search search = {site_of(scope_sites(state, state->root), tasklet),
                   {state, job->loop, .user = tasklet},
                   .reading = {.state = state}};
  int count = job->fills.count;
  find_tables(job, &search, tasklet->value, false);
  if (job->fills.count == count) return;
  /* The predicate keeps its own calls, since a table may be filled only where it holds. */
  Tasklet model = *tasklet;
  model.value = rewrite_expr(&search.reading, tasklet->value);
  model.write = rewrite_memlet(&search.reading, tasklet->write);
  const Scope *reading = scope_tasklet(state, tasklet_create(state, model));
  replace_loop(job, scope_replace_tasklet(state, job->loop, tasklet, reading));
  /* The guard may have to compute the next value from this table's definition. */
  for (int i = count; i < job->fills.count; i++)
    state->root = scope_replace(state, state->root, job->loop, scope_pair(state, job->fills.items[i], job->loop));
  const Tasklet *copy = reading->tasklet;
  if (copy->value->memlet && definition_of(state, copy->write->container) == copy)
    replace_loop(job, scope_map(state, job->loop, 0, forward_table, (void *)copy));
}

static void drop_unused_values(Tabulation *job) {
  State *state = job->state;
  TaskletList tasklets = scope_tasklets(state, job->loop);
  for (int i = tasklets.count - 1; i >= 0 && scope_tasklets(state, job->loop).count > 1; i--) {
    const Tasklet *tasklet = tasklets.items[i];
    if (tasklet->write && !tasklet->errno_effect && definition_of(state, tasklet->write->container) &&
        !scope_reads(state->root, tasklet->write->container))
      replace_loop(job, scope_replace_tasklet(state, job->loop, tasklet, NULL));
  }
}

bool has_costly_call(State *state, const Scope *scope) {
  TaskletList tasklets = scope_tasklets(state, scope);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (is_costly_call(node)) return true;
  return false;
}

bool has_repeated_division(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (is_costly_division(node) && expr_dims(state, node) >> loop->depth &&
          !(expr_dims(state, node) >> loop->depth & 1))
        return true;
  return false;
}

Outcome tabulate_calls(State *state, const Scope *loop, bool takes_divisions) {
  const Scope *root = state->root;
  Tabulation job = {state, .loop = loop, .takes_divisions = takes_divisions};
  int count = scope_tasklets(state, loop).count;
  for (int i = 0; i < count && !budget_failed(state->isl); i++) {
    TaskletList tasklets = scope_tasklets(state, job.loop);
    unsigned errors = ERRNO_NONE;
    EACH(tasklet, tasklets) errors |= tasklet->errno_effect;
    job.has_mixed_errors = errors == ERRNO_ANY;
    if (tasklets.items[i]->write && !tasklets.items[i]->is_border) tabulate_tasklet(&job, tasklets.items[i]);
  }
  if (job.fills.count) drop_unused_values(&job);
  state->root = root;
  if (!job.fills.count) return refused("it repeats no math call that could be made before it");
  return (Outcome){.result = scope_pair(state, scope_sequence(state, job.fills), job.loop)};
}
