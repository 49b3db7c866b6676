/* Replaces a short loop by a copy of its body for each iteration. The fields of a record then have constant subscripts,
 * and a gang around them can load and store whole records. */
#include "sluice/transform.h"

enum { MAX_COPIES = 32 };

typedef struct {
  int dim, value;
} Iteration;

/* The storage of a transient covers all its affine subscripts, whatever the conditions are. */
static bool is_harmless(State *state, const Expr *expr) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes)
    if (runs_lane_by_lane(node) || (node->callee && node->callee->errno_effect) ||
        (node->memlet && (node->memlet->container->storage != STORAGE_TRANSIENT || !memlet_is_affine(node->memlet))))
      return false;
  return true;
}

/* Without branches between them, the copies can share what they have in common. */
static const Expr *choose_eagerly(Rewrite *rewrite, const Expr *expr) {
  State *state = rewrite->state;
  bool is_eager =
      expr->op == OP_CHOOSE && is_harmless(state, expr->operands[1]) && is_harmless(state, expr->operands[2]);
  return is_eager ? expr_choice(state, OP_SELECT, expr->operands[0], expr->operands[1], expr->operands[2]) : expr;
}

static const Scope *copy_for(State *state, const Tasklet *tasklet, void *user) {
  const Iteration *iteration = user;
  int dim = iteration->dim, depth = tasklet->depth - 1;
  isl_multi_aff *to_old = state_coordinates(state, depth, depth + 1);
  for (int d = dim; d < depth; d++) to_old = isl_multi_aff_set_at(to_old, d + 1, state_counter(state, depth, d));
  to_old = isl_multi_aff_set_at(to_old, dim, aff_constant(state_space(state, depth), iteration->value));
  const Tasklet *copy = tasklet_reindex(state, tasklet, to_old, NULL);
  if (!copy || set_is_empty(copy->domain)) return NULL;
  return scope_tasklet(state, tasklet_rewrite(&(Rewrite){state, .expr = choose_eagerly}, copy));
}

Outcome unwind_loop(State *state, const Scope *loop) {
  int64_t first = INT64_MAX, last = INT64_MIN;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    int64_t low, high;
    if (!set_constant_bounds(tasklet->domain, loop->depth, &low, &high) || low < -INT16_MAX || high > INT16_MAX)
      return refused("its bounds are no small constants");
    first = MIN(first, low);
    last = MAX(last, high);
  }
  if (last - first >= MAX_COPIES) return refused("it has too many iterations");
  ScopeList copies = {0};
  for (int value = (int)first; value <= last; value++)
    PUSH(state->arena, copies,
         scope_map(state, scope_body(state, loop), -1, copy_for, &(Iteration){loop->depth, value}));
  return (Outcome){.result = scope_sequence(state, copies), .problem = "it never runs"};
}
