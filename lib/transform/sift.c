/* Tests the condition of a loop's work for a whole strip in vectors, and then visits only the iterations that pass.
 *
 *   for j: { r = d(j); if (r < c) work(j, r); }
 *
 *   =>   for j: { r[j] = d(j); sieve[j] = r[j] < c; }     for j (sifted): if (sieve[j]) work(j, r[j]);
 *
 * The work keeps its order, whatever it is. Lowering finds the next set entry of the sieve without a branch for each.
 */
#include "sluice/gates.h"
#include "sluice/transform.h"

static int common_length(ExprList a, ExprList b) {
  int length = 0;
  while (length < a.count && length < b.count && a.items[length] == b.items[length]) length++;
  return length;
}

static bool is_among(ContainerList containers, const Container *wanted) {
  EACH(container, containers)
    if (container == wanted) return true;
  return false;
}

/* What the last conditional effect of the loop shares with all others that begin with the same test. */
static ExprList shared_conditions(State *state, const Scope *loop) {
  ContainerList locals = local_values(state, loop);
  SiteList sites = scope_sites(state, loop);
  ExprList shared = {0};
  for (int i = sites.count - 1; i >= 0; i--) {
    const Tasklet *tasklet = sites.items[i]->tasklet;
    if (tasklet->write && !tasklet->errno_effect && is_among(locals, tasklet->write->container)) continue;
    ExprList own = conditions_in(state, loop, sites.items[i]);
    if (!shared.count) shared = own;
    if (common_length(shared, own)) shared.count = common_length(shared, own);
  }
  return shared;
}

static bool any_changes(State *state, const Scope *loop, ExprList conditions) {
  EACH(condition, conditions)
    if (changes_in(state, loop, condition)) return true;
  return false;
}

bool has_conditional_work(State *state, const Scope *loop) {
  return any_changes(state, loop, shared_conditions(state, loop));
}

typedef struct {
  ExprList conditions;
  Table gates; /* The tasklets that test them. */
  const Container *sieve;
  bool is_in_while;
} Sifting;

static const Scope *test_sieve(State *state, const Tasklet *tasklet, void *user) {
  const Sifting *job = user;
  if (!table_get(&job->gates, tasklet)) return scope_tasklet(state, tasklet);
  const Expr *test = expr_read(state, memlet_of_counters(state, job->sieve, tasklet->depth, NULL));
  ExprList conjuncts = gate_conjuncts(state, tasklet);
  for (int i = job->conditions.count; i < conjuncts.count; i++) test = expr_both(state, test, conjuncts.items[i]);
  Tasklet model = *tasklet;
  model.predicate = tasklet->write ? test : expr_not(state, test);
  return scope_tasklet(state, tasklet_create(state, model));
}

static const Tasklet *fill_sieve(State *state, const Scope *strip, const Sifting *job, TaskletList work) {
  int depth = strip->depth + 1;
  isl_set *domain = isl_set_empty(state_space(state, depth));
  EACH(tasklet, work)
    if (table_get(&job->gates, tasklet))
      domain = isl_set_coalesce(isl_set_union(domain, set_at_depth(COPY(tasklet->domain), depth)));
  const Expr *test = NULL;
  EACH(condition, job->conditions) test = expr_both(state, test, condition);
  return tasklet_create(state, (Tasklet){KEEP(state->arena, domain), memlet_of_counters(state, job->sieve, depth, NULL),
                                         test, .may_be_cut = job->is_in_while, .location = strip->location});
}

/* The strip, with the tasklet ahead of all its work; null if the conditions might come out otherwise there. */
static const Scope *with_early_test(State *state, const Scope *strip, const Tasklet *test, const Table *work) {
  ScopeList items = {0};
  bool is_placed = false;
  EACH(child, strip->children) {
    if (!is_placed && scope_filter(state, child, work)) {
      PUSH(state->arena, items, scope_tasklet(state, test));
      is_placed = true;
    }
    TaskletList later = is_placed ? scope_tasklets(state, child) : (TaskletList){0};
    EACH(tasklet, later)
      if (tasklet->write && KEEP(state->arena, conflicts_within(state, test, tasklet, test->depth))) return NULL;
    PUSH(state->arena, items, child);
  }
  return scope_with_children(state, strip, items);
}

static Outcome sift_strip(State *state, const Scope *strip, Sifting job) {
  Table work = {0}, tests = {0};
  TaskletList workers = {0};
  SiteList sites = scope_sites(state, strip);
  EACH(site, sites) {
    bool is_work = common_length(job.conditions, conditions_in(state, strip, site)) == job.conditions.count;
    if (!is_work && site->tasklet->may_be_cut != job.is_in_while)
      return refused("a while loop in it lies under no condition");
    table_add(state->arena, is_work ? &work : &tests, site->tasklet);
    if (is_work) PUSH(state->arena, workers, site->tasklet);
    if (is_work) table_add(state->arena, &job.gates, gate_of(site, strip->depth + 1));
  }
  const Tasklet *test = fill_sieve(state, strip, &job, workers);
  strip = test->errno_effect ? NULL : with_early_test(state, strip, test, &work);
  if (!strip) return refused("its work changes its own condition");
  table_add(state->arena, &tests, test);
  const Scope *testing = scope_filter(state, strip, &tests), *working = scope_filter(state, strip, &work);
  Outcome outcome = checked(state, strip, scope_pair(state, testing, working));
  if (!outcome.result) return outcome;
  Scope sifted = *strip;
  sifted.is_sifted = sifted.is_settled = true;
  const Scope *body = scope_map(state, scope_body(state, working), 0, test_sieve, &job);
  return (Outcome){.result = scope_pair(state, testing, scope_loop(state, &sifted, strip->depth, body))};
}

Outcome sift_loop(State *state, const Scope *loop, int size) {
  if (loop->depth + 2 > MAX_RANK) return refused("the nest would be too deep");
  const Scope *tiles = strip_mine(state, loop, size);
  if (!tiles) return refused("the budget is spent");
  const Scope *strip = tiles->children.items[0];
  /* Only in the root does it show which values belong to one iteration. */
  const Scope *root = state->root;
  state->root = scope_replace(state, root, loop, tiles);
  Sifting job = {.conditions = shared_conditions(state, strip)};
  state->root = root;
  for (const Scope *at = loop; at; at = parent_of(root, at))
    job.is_in_while |= at->kind == SCOPE_LOOP && at->loop == LOOP_WHILE;
  Container *sieve = state_add_container(state, STORAGE_TRANSIENT, BOOL_TYPE, strip->depth + 1, "sieve");
  sieve->is_value = sieve->is_sieve = true;
  sieve->fold[strip->depth] = (size + SIEVE_WORD - 1) / SIEVE_WORD * SIEVE_WORD;
  job.sieve = sieve;
  Outcome outcome = refused("its work lies under no common condition");
  for (; job.conditions.count && !outcome.result; job.conditions.count--) outcome = sift_strip(state, strip, job);
  if (outcome.result) outcome.result = scope_loop(state, tiles, loop->depth, outcome.result);
  return outcome;
}
