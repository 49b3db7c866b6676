/* Lets loops with sqrt vectorize, and keeps its effect on errno: the loops only note whether an argument was negative,
 * and one call at the end of the state has the effect that all of them would have had. */
#include "sluice/passes.h"

typedef struct {
  const Container *flag;
  const Expr *call; /* One of the calls that were replaced. */
  bool pays;
} Roots;

static const Scope *expose_root(State *state, const Tasklet *tasklet, void *user) {
  Roots *roots = user;
  const Expr *call = tasklet->value;
  const Tasklet *root = tasklet_quiet_root(state, tasklet);
  if (!tasklet->depth || root == tasklet) return scope_tasklet(state, tasklet);
  roots->call = call;
  Tasklet note = *tasklet;
  note.write = memlet_create(state, roots->flag, NULL);
  const Expr *is_negative = expr_compare(state, COMPARE_LESS, call->operands[0], expr_float(state, call->type, 0));
  note.value =
      expr_binary(state, OP_OR, expr_read(state, note.write), expr_convert(state, is_negative, roots->flag->type));
  note.update = OP_OR;
  note.may_commute = true;
  return scope_pair(state, scope_tasklet(state, tasklet_create(state, note)), scope_tasklet(state, root));
}

void expose_square_roots(State *state) {
  TaskletList tasklets = scope_tasklets(state, state->root);
  int count = 0;
  EACH(tasklet, tasklets) {
    /* Another error could come later, and must then be the one that remains. */
    if (tasklet->errno_effect & ERRNO_RANGE) return;
    count += tasklet->errno_effect && tasklet->depth;
  }
  if (!count) return;
  Container *flag = state_add_value(state, (Type){TYPE_INTEGER, 32}, 0, state_unique_name(state, "negative"));
  Roots roots = {.flag = flag};
  const Scope *root = scope_map(state, state->root, 0, expose_root, &roots);
  ScopeList loops = scope_loops(state, root);
  EACH(loop, loops) {
    if (!scope_writes(loop, flag) || !loop_vectorizes(state, loop)) continue;
    state_remark(state, REMARK_PASSED, "SquareRoot", loop->location,
                 "sqrt can be vectorized; errno is set after the loops");
    roots.pays = true;
  }
  if (!roots.call) return;

  isl_set *once = KEEP(state->arena, isl_set_from_params(COPY(state->context)));
  const Memlet *noted = memlet_create(state, flag, NULL);
  const Expr *zero = expr_constant(state, flag->type, 0);
  Expr failing = *roots.call;
  failing.operands[0] = expr_float(state, failing.type, -1);
  Container *unused = state_add_value(state, failing.type, 0, state_unique_name(state, "unused"));
  Tasklet start = {once, noted, zero, .location = state->location};
  Tasklet end = {once, memlet_create(state, unused, NULL), expr_operation(state, failing),
                 expr_compare(state, COMPARE_LESS | COMPARE_GREATER, expr_read(state, noted), zero),
                 .location = state->location};
  root = scope_pair(state, scope_tasklet(state, tasklet_create(state, start)), root);
  state->root = scope_pair(state, root, scope_tasklet(state, tasklet_create(state, end)));
  if (roots.pays) state_propose(state);
}
