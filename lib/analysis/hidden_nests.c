/* Finds the nests that the loops around them make look irregular. In
 *
 *   for (box…) { first = start[box]; for (i…) for (j…) f[first + i] += …; }
 *
 * the subscript of f depends on data, so its iterations may all meet. In a state that is only the body of the outer
 * loop, `first` is a symbol and the subscript is affine. The same goes for bounds and strides. And in a loop that runs
 * until it converges, any statement may be cut off. */
#include "sluice/analysis.h"

/* Whether the expression changes with the loops around `loop` in a part that `loop` leaves alone. */
static bool has_fixed_part(State *state, const Scope *loop, const Expr *expr, bool *is_fixed) {
  bool has_part = false, is_leaf = expr->memlet || expr->index;
  *is_fixed =
      !(expr_dims(state, expr) >> loop->depth) && !(expr->memlet && scope_writes(loop, expr->memlet->container));
  for (int i = 0; i < expr->count; i++) {
    bool is_operand_fixed;
    has_part |= has_fixed_part(state, loop, expr->operands[i], &is_operand_fixed);
    *is_fixed &= is_operand_fixed;
  }
  return has_part || (is_leaf && *is_fixed);
}

static bool is_blurred_from_outside(State *state, const Scope *loop, const Expr *expr) {
  enum { LONGEST = 24 };
  return expr && expr_nodes(state, expr).count <= LONGEST && has_fixed_part(state, loop, expr, &(bool){0});
}

/* Whether a bound in the loop, or a subscript, has such a part. */
static bool is_hidden(State *state, const Scope *loop) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    if (!tasklet->write && is_blurred_from_outside(state, loop, tasklet->predicate)) return true;
    GuardedMemletList memlets = guarded_memlets(state, tasklet);
    EACH(guarded, memlets)
      for (int d = 0; d < guarded.memlet->container->rank; d++)
        if (is_blurred_from_outside(state, loop, guarded.memlet->subscripts[d].computed)) return true;
  }
  return false;
}

static bool walks_from_fixed_data(State *state, const Scope *loop, const Memlet *memlet) {
  const Subscript *column = &memlet->subscripts[memlet->container->rank - 1];
  bool is_fixed = false;
  if (column->computed) has_fixed_part(state, loop, column->computed, &is_fixed);
  return is_fixed && pw_aff_uses_dim(column->affine, loop->depth);
}

/* As in best[w] = max(best[w], best[w - weight[i]] + value[i]), where LLVM's test of overlap fails or cannot be made.
 */
static bool reads_own_array_at_offset(State *state, const Scope *loop) {
  TaskletList tasklets =
      scope_is_innermost(loop) && !state->is_scripted ? scope_tasklets(state, loop) : (TaskletList){0};
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->memlet && node->memlet->container->rank && tasklet_writes(tasklet, node->memlet->container) &&
          walks_from_fixed_data(state, loop, node->memlet) != walks_from_fixed_data(state, loop, tasklet->write))
        return state->is_beyond_scripts = true;
  return false;
}

/* Any other short body in a single loop is LLVM's business. */
static bool has_substance(State *state, const Scope *loop) {
  enum { LONG_BODY = 30 };
  int cost = 0;
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    for (int d = loop->depth + 1; d < site->tasklet->depth; d++)
      if (site->loops[d]->loop == LOOP_WHILE || site->loops[d]->trips > TINY_LOOP) return true;
    cost += expr_cost(state, site->tasklet->value);
  }
  return cost >= LONG_BODY || reads_own_array_at_offset(state, loop);
}

/* Whether only products of counters and symbols keep the tasklet from being affine. */
static bool lacks_only_shape(State *state, const Tasklet *tasklet) {
  bool has_product = false;
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets)
    for (int d = 0; d < guarded.memlet->container->rank; d++) {
      ExprList nodes = expr_nodes(state, guarded.memlet->subscripts[d].computed);
      EACH(node, nodes)
        if (node->memlet) return false;
      has_product |= nodes.count > 0;
    }
  return has_product;
}

/* An array has one shape in a state, so another nest's view of it can cost this one its subscripts. That matters to a
 * sum, which LLVM leaves scalar. */
static bool has_lost_shape(State *state, const Scope *scope, const Scope *nest) {
  const Tasklet *busiest = hottest_site(state, nest)->tasklet;
  if (!busiest->write || memlet_uses_dim(state, busiest->write, busiest->depth - 1) ||
      !lacks_only_shape(state, busiest))
    return false;
  EACH(node, busiest->nodes)
    EACH(other, scope->children)
      if (node->memlet && !memlet_is_affine(node->memlet) && other != nest && other->kind == SCOPE_LOOP &&
          scope_uses(other, node->memlet->container))
        return true;
  return false;
}

static void search(State *state, const Scope *scope, ScopeList *found) {
  EACH(inner, scope->children) {
    bool is_long = inner->kind == SCOPE_LOOP && (inner->loop == LOOP_WHILE || inner->trips > TINY_LOOP);
    if (scope->header && is_long && has_substance(state, inner) &&
        (scope->loop == LOOP_WHILE || is_hidden(state, inner) || has_lost_shape(state, scope, inner))) {
      PUSH(state->arena, *found, scope);
      return;
    }
  }
  EACH(inner, scope->children) search(state, inner, found);
}

ScopeList loops_hiding_nests(State *state, const Scope *scope) {
  ScopeList found = {0};
  if (scope) search(state, scope, &found);
  return found;
}

bool hides_own_nest(State *state) {
  const Site *site = hottest_site(state, state->lifted);
  const Scope *nest = site && site->tasklet->depth > 1 ? site->loops[0] : NULL;
  return nest && has_substance(state, nest) && (is_hidden(state, nest) || lacks_only_shape(state, site->tasklet));
}

bool is_affine_inside(State *state) {
  const Site *site = hottest_site(state, state->lifted);
  ScopeList loops =
      site && lacks_only_shape(state, site->tasklet) ? loops_hiding_nests(state, state->lifted) : (ScopeList){0};
  EACH(loop, loops)
    if (loop->depth < site->tasklet->depth && site->loops[loop->depth] == loop) return true;
  return false;
}
