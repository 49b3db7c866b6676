/* Separates the calls and recurrences of a loop from the work that can be vectorized. */
#include "sluice/transform.h"

typedef struct {
  const Tasklet *tasklet;
  ScopeList before;
} Extraction;

static bool is_scalar_call(const Expr *expr) { return expr->callee && !expr->callee->is_widenable; }

static const Expr *extract(State *state, Extraction *extraction, const Expr *value) {
  Tasklet model = {extraction->tasklet->domain, .value = value, .may_be_cut = extraction->tasklet->may_be_cut,
                   .location = extraction->tasklet->location};
  Container *buffer = state_add_container(state, STORAGE_TRANSIENT, value->type, extraction->tasklet->depth, "buffer");
  buffer->is_value = true;
  model.write = memlet_of_counters(state, buffer, extraction->tasklet->depth, NULL);
  PUSH(state->arena, extraction->before, scope_tasklet(state, tasklet_create(state, model)));
  return expr_read(state, model.write);
}

static bool reads_own_container(State *state, const Tasklet *tasklet, const Expr *expr) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (node->memlet && node->memlet->container == tasklet->write->container) return true;
  return false;
}

/* Gives each call a tasklet of its own, and likewise the costly operands of a call or of a recurrence. */
static const Expr *extract_parts(Rewrite *rewrite, const Expr *expr) {
  State *state = rewrite->state;
  Extraction *extraction = rewrite->user;
  const Tasklet *tasklet = extraction->tasklet;
  if (!expr->op || (!is_scalar_call(expr) && !(tasklet->update && reads_own_container(state, tasklet, expr))))
    return expr;
  Expr model = *expr;
  for (int i = 0; i < expr->count; i++)
    if (expr_cost(state, expr->operands[i]) >= WORTH_A_BUFFER &&
        !reads_own_container(state, tasklet, expr->operands[i]))
      model.operands[i] = extract(state, extraction, expr->operands[i]);
  expr = expr_operation(state, model);
  if (!is_scalar_call(expr)) return expr;
  bool is_root =
      expr->callee == tasklet->value->callee && (expr->callee->errno_effect || tasklet->write->container->is_value);
  return is_root ? expr : extract(state, extraction, expr);
}

static const Scope *take_apart(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  bool is_eager = tasklet->write && !tasklet->predicate && tasklet->depth <= MAX_RANK;
  EACH(node, tasklet->nodes) is_eager &= node->op != OP_CHOOSE && node->op != OP_AND_THEN && node->op != OP_OR_ELSE;
  Extraction extraction = {.tasklet = tasklet};
  Tasklet model = *tasklet;
  if (is_eager) model.value = rewrite_expr(&(Rewrite){state, &extraction, .expr = extract_parts}, tasklet->value);
  if (!extraction.before.count) return scope_tasklet(state, tasklet);
  PUSH(state->arena, extraction.before, scope_tasklet(state, tasklet_create(state, model)));
  return scope_sequence(state, extraction.before);
}

static bool group_vectorizes(State *state, const Scope *loop, TaskletList group) {
  const Scope *part = distribute_loop(state, loop, (GroupList){&group, 1, 1});
  /* Around other loops, only a gang makes vectors. */
  return scope_is_innermost(loop) ? loop_vectorizes(state, part) : !find_crossed_container(state, part).source;
}

/* Neighbours that both vectorize stay together. A call stays alone, in case a vector math library has it. */
static GroupList regroup(State *state, const Scope *loop, GroupList groups) {
  GroupList merged = {0};
  bool was_vector = false;
  EACH(group, groups) {
    bool is_vector = group_vectorizes(state, loop, group);
    TaskletList both = {0};
    for (int i = 0; is_vector && was_vector && i < merged.items[merged.count - 1].count; i++)
      PUSH(state->arena, both, merged.items[merged.count - 1].items[i]);
    EACH(tasklet, group) PUSH(state->arena, both, tasklet);
    bool joins = both.count > group.count && group_vectorizes(state, loop, both);
    merged.count -= joins;
    PUSH(state->arena, merged, joins ? both : group);
    was_vector = is_vector;
  }
  return merged;
}

Outcome isolate_loop(State *state, const Scope *loop, int size) {
  const Scope *tiles =
      strip_mine(state, scope_is_innermost(loop) ? scope_map(state, loop, 0, take_apart, NULL) : loop, size);
  if (!tiles) return refused("the budget is spent");
  const Scope *strip = tiles->children.items[0];
  GroupList groups = regroup(state, strip, find_groups(state, strip, false));
  if (groups.count < 2) return refused("it has no parts that are better apart");
  return (Outcome){.result = scope_loop(state, tiles, loop->depth, distribute_loop(state, strip, groups))};
}
