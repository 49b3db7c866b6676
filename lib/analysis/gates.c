/* The conditions under which an iteration of a loop does a piece of work. */
#include "sluice/gates.h"

static void add_conjuncts(State *state, const Expr *predicate, ExprList *conjuncts) {
  if (predicate && predicate->op != OP_AND_THEN) PUSH(state->arena, *conjuncts, predicate);
  for (int i = 0; predicate && predicate->op == OP_AND_THEN && i < 2; i++)
    add_conjuncts(state, predicate->operands[i], conjuncts);
}

/* A while loop under a condition begins with an exit under its opposite. */
const Tasklet *gate_of(const Site *site, int depth) {
  for (int d = depth; d < site->tasklet->depth; d++) {
    const Tasklet *first = site->loops[d]->children.items[0]->tasklet;
    if (site->loops[d]->loop == LOOP_WHILE) return first && !first->write && first->predicate ? first : site->tasklet;
  }
  return site->tasklet;
}

ExprList gate_conjuncts(State *state, const Tasklet *gate) {
  ExprList conjuncts = {0};
  if (gate->predicate)
    add_conjuncts(state, gate->write ? gate->predicate : expr_not(state, gate->predicate), &conjuncts);
  return conjuncts;
}

/* Whether the exit is tried before anything else in its loop runs. */
static bool comes_first(State *state, const Tasklet *exit, const Tasklet *tasklet) {
  return tasklet->depth >= exit->depth &&
         set_is_subset(KEEP(state->arena, set_at_depth(COPY(tasklet->domain), exit->depth)), exit->domain);
}

ExprList conditions_in(State *state, const Scope *loop, const Site *site) {
  int depth = loop->depth + 1;
  const Tasklet *gate = gate_of(site, depth);
  ExprList conditions = {0}, conjuncts = gate_conjuncts(state, gate);
  if (!gate->write && (site->position[gate->depth] ? !comes_first(state, gate, site->tasklet) : gate != site->tasklet))
    return conditions;
  EACH(conjunct, conjuncts) {
    if (expr_dims(state, conjunct) >> depth) break;
    PUSH(state->arena, conditions, expr_at_depth(state, conjunct, gate->depth, depth));
  }
  return conditions;
}

bool changes_in(State *state, const Scope *loop, const Expr *condition) {
  ExprList nodes = expr_nodes(state, condition);
  EACH(node, nodes)
    if (node->memlet && scope_writes(loop, node->memlet->container)) return true;
  return condition && expr_dims(state, condition) >> loop->depth;
}

static bool is_own_entry(State *state, const Scope *loop, const Expr *condition) {
  const Container *sieve = condition->memlet ? condition->memlet->container : NULL;
  return sieve && sieve->is_sieve && sieve->rank == 1 && sieve->fold[0] && sieve->fold[0] % SIEVE_WORD == 0 &&
         !scope_writes(loop, sieve) &&
         condition->memlet == memlet_of_counters(state, sieve, loop->depth + 1, &loop->depth);
}

const Container *sieve_of(State *state, const Scope *loop) {
  if (!loop || !loop->is_sifted) return NULL;
  const Expr *entry = NULL;
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    if (tasklet->write && tasklet->write->container->private_depth > loop->depth && !tasklet->errno_effect) continue;
    ExprList conditions = conditions_in(state, loop, site);
    if (!conditions.count || (entry ? conditions.items[0] != entry : !is_own_entry(state, loop, conditions.items[0])))
      return NULL;
    entry = conditions.items[0];
  }
  return entry ? entry->memlet->container : NULL;
}
