/* What a tasklet touches, and under which conditions. */
#include "sluice/analysis.h"

static void collect_memlet(State *state, const Memlet *memlet, const Expr *condition, Table *seen,
                           GuardedMemletList *found);

static void collect_reads(State *state, const Expr *expr, const Expr *condition, Table *seen,
                          GuardedMemletList *found) {
  if (!expr || !table_add(state->arena, seen, expr)) return;
  if (expr->memlet) collect_memlet(state, expr->memlet, condition, seen, found);
  bool is_lazy = expr->op == OP_AND_THEN || expr->op == OP_OR_ELSE || expr->op == OP_CHOOSE;
  for (int i = 0; i < expr->count; i++) {
    if (!is_lazy || !i) {
      collect_reads(state, expr->operands[i], condition, seen, found);
      continue;
    }
    const Expr *test = expr->op == OP_OR_ELSE || i == 2 ? expr_not(state, expr->operands[0]) : expr->operands[0];
    collect_reads(state, expr->operands[i], expr_both(state, condition, test), &(Table){0}, found);
  }
}

static void collect_memlet(State *state, const Memlet *memlet, const Expr *condition, Table *seen,
                           GuardedMemletList *found) {
  for (int d = 0; d < memlet->container->rank; d++)
    collect_reads(state, memlet->subscripts[d].computed, condition, seen, found);
  EACH(old, *found)
    if (old.memlet == memlet && (!old.condition || old.condition == condition)) return;
  PUSH(state->arena, *found, (GuardedMemlet){memlet, condition});
}

GuardedMemletList guarded_memlets(State *state, const Tasklet *tasklet) {
  GuardedMemletList found = {0};
  Table seen = {0};
  collect_reads(state, tasklet->predicate, NULL, &seen, &found);
  collect_reads(state, tasklet->value, tasklet->predicate, &seen, &found);
  if (tasklet->write) collect_memlet(state, tasklet->write, tasklet->predicate, &seen, &found);
  return found;
}

const Expr *subscript_expr(State *state, const Memlet *memlet, int dim) {
  Subscript subscript = memlet->subscripts[dim];
  const Expr *affine = expr_index(state, COPY(subscript.affine));
  return subscript.computed ? expr_binary(state, OP_ADD, subscript.computed, affine) : affine;
}

bool is_exit_around(const Site *exit, const Site *site) {
  int depth = exit->tasklet->depth;
  while (depth && exit->loops[depth - 1]->loop != LOOP_WHILE) depth--;
  return !exit->tasklet->write && sites_common_depth(exit, site) >= depth;
}
