/* Runs a loop only if one of its iterations would change something. A search soon stops finding records:
 *
 *   for i: if (x[i] > m) m = x[i], at = i;     =>     for i: hit |= x[i] > m;   if (hit) for i: the same;
 *
 * The first loop tests each iteration against the values from before the loop, and so can be vectorized. If none would
 * change those, then none does. The second keeps the order, and with it the results for ties, zeros and NaN. */
#include "sluice/transform.h"

typedef struct {
  State *state;
  const Scope *loop;
  Table locals; /* The values that an iteration writes for itself. */
  Table values; /* From the memlets of the locals to what the iteration has put there. */
  bool is_unknown;
} Screen;

static Table find_locals(State *state, const Scope *loop) {
  Table locals = {0};
  SiteList all = scope_sites(state, state->root), own = scope_sites(state, loop);
  EACH(site, own) {
    const Memlet *write = site->tasklet->write;
    if (write->container->is_value && memlet_uses_dim(state, write, loop->depth) &&
        sites_using(state, all, write->container, &(int){0}).count ==
            sites_using(state, own, write->container, &(int){0}).count)
      table_add(state->arena, &locals, write->container);
  }
  return locals;
}

static bool is_local(const Screen *screen, const Container *container) {
  return table_get(&screen->locals, container) != NULL;
}

static const Expr *without_locals(Rewrite *rewrite, const Expr *expr) {
  Screen *screen = rewrite->user;
  if (!expr->memlet || !is_local(screen, expr->memlet->container)) return expr;
  const Expr *value = table_get(&screen->values, expr->memlet);
  screen->is_unknown |= !value;
  return value ? value : expr;
}

static const Expr *expanded(Screen *screen, const Expr *expr) {
  return expr ? rewrite_expr(&(Rewrite){screen->state, screen, .expr = without_locals}, expr) : NULL;
}

static bool reads_results(const Screen *screen, const Expr *expr) {
  ExprList nodes = expr_nodes(screen->state, expr);
  EACH(node, nodes)
    if (node->memlet && scope_writes(screen->loop, node->memlet->container)) return true;
  return false;
}

static const Expr *bits_differ(State *state, const Expr *a, const Expr *b) {
  Type bits = {TYPE_INTEGER, a->type.bits};
  return expr_compare(state, COMPARE_LESS | COMPARE_GREATER, expr_convert(state, a, bits),
                      expr_convert(state, b, bits));
}

/* A condition that holds whenever the tasklet's value differs from its element; null if it mostly does. */
static const Expr *may_differ(Screen *screen, const Tasklet *tasklet) {
  State *state = screen->state;
  const Expr *value = expanded(screen, tasklet->value), *old = expr_read(state, tasklet->write);
  /* A constant may clear a flag that says that nothing has been found yet. */
  if ((value->op >= OP_SMIN && value->op <= OP_UMAX) || value->kind == EXPR_CONSTANT)
    return bits_differ(state, value, old);
  if (value->op != OP_SELECT || (value->operands[1] != old && value->operands[2] != old)) return NULL;
  const Expr *test = value->operands[0];
  bool takes_ties = (value->operands[1] == old) != ((test->bits & COMPARE_EQUAL) != 0);
  if (takes_ties && test->count == 2 && (test->operands[0] == old || test->operands[1] == old))
    return bits_differ(state, value, old);
  return value->operands[1] == old ? expr_not(state, test) : test;
}

static const Expr *may_change(Screen *screen, const Tasklet *tasklet) {
  const Expr *predicate = expanded(screen, tasklet->predicate);
  if (reads_results(screen, predicate)) return predicate;
  const Expr *differs = may_differ(screen, tasklet);
  return differs ? expr_both(screen->state, predicate, differs) : NULL;
}

/* Whether the comparison is between elements of one array, of which the variable picks one. */
static bool compares_picked(State *state, const Expr *kept, const Expr *offered, const Expr *variable) {
  if (!kept->memlet || !offered->memlet || kept->memlet->container != offered->memlet->container) return false;
  ExprList nodes = expr_nodes(state, kept);
  EACH(node, nodes)
    if (node == variable && node != kept) return true;
  return false;
}

/* Whether the tasklet replaces its element by a value that beats it. Such changes soon become rare. */
static bool sets_record(Screen *screen, const Tasklet *tasklet) {
  const Expr *value = expanded(screen, tasklet->value), *old = expr_read(screen->state, tasklet->write);
  if (memlet_uses_dim(screen->state, tasklet->write, screen->loop->depth)) return false;
  if (value->op >= OP_SMIN && value->op <= OP_UMAX) return value->operands[0] == old || value->operands[1] == old;
  const Expr *test = expanded(screen, tasklet->predicate);
  if (value->op == OP_SELECT && (value->operands[1] == old || value->operands[2] == old))
    test = value->operands[0], value = value->operands[value->operands[1] == old ? 2 : 1];
  ExprList nodes = expr_nodes(screen->state, test);
  EACH(node, nodes) {
    if ((node->op != OP_FCMP && node->op != OP_ICMP) || !(node->bits & COMPARE_LESS) == !(node->bits & COMPARE_GREATER))
      continue;
    for (int i = 0; i < 2; i++)
      if ((node->operands[i] == old && node->operands[!i] == value) ||
          compares_picked(screen->state, node->operands[i], node->operands[!i], old))
        return true;
  }
  return false;
}

/* Whether the test may be made with values that the original would have replaced by then. Only before the loop's first
 * write is an element that such a value picks sure to be there. */
static bool is_harmless(const Screen *screen, const Tasklet *test, bool is_first, Table *picked) {
  State *state = screen->state;
  EACH(node, test->nodes)
    if (runs_lane_by_lane(node)) return false;
  GuardedMemletList memlets = guarded_memlets(state, test);
  EACH(guarded, memlets) {
    const Memlet *memlet = guarded.memlet;
    if (memlet->container->is_value && memlet_is_affine(memlet)) continue;
    if (reads_results(screen, guarded.condition)) return false;
    for (int d = 0; d < memlet->container->rank; d++) {
      if (!reads_results(screen, memlet->subscripts[d].computed)) continue;
      if (is_first && !guarded.condition) table_add(state->arena, picked, memlet);
      if (memlet_uses_dim(state, memlet, screen->loop->depth) || !table_get(picked, memlet)) return false;
    }
  }
  return !test->errno_effect;
}

static const Scope *only_if(State *state, const Tasklet *tasklet, void *hit) {
  Tasklet model = *tasklet;
  model.predicate = expr_both(state, hit, tasklet->predicate);
  return scope_tasklet(state, tasklet_create(state, model));
}

static bool is_plain(State *state, const Scope *loop) {
  if (loop->loop != LOOP_COUNTED || !scope_is_innermost(loop) || loop->is_screened || loop->depth >= MAX_RANK)
    return false;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (!tasklet->write || tasklet->errno_effect || !set_is_equal(tasklet->domain, tasklets.items[0]->domain))
      return false;
  return true;
}

Outcome screen_loop(State *state, const Scope *loop) {
  if (!is_plain(state, loop))
    return refused("it is no innermost loop whose statements have one range and no effect on errno");
  Screen screen = {state, loop, .locals = find_locals(state, loop)};
  TaskletList tasklets = scope_tasklets(state, loop);
  Type word = {TYPE_INTEGER, 8 * state->target->vector_bytes / vector_width(state, loop)};
  Container *hit = state_add_value(state, word, loop->depth, "hit");
  Tasklet model = {
      tasklets.items[0]->domain, memlet_of_counters(state, hit, loop->depth + 1, NULL), .update = OP_OR,
      .may_commute = true,       .may_be_cut = tasklets.items[0]->may_be_cut,           .location = loop->location};
  const Expr *zero = expr_constant(state, word, 0), *seen = expr_read(state, model.write);
  Table known = {0}, picked = {0};
  ScopeList tests = {0};
  bool is_search = false;
  EACH(tasklet, tasklets) {
    if (is_local(&screen, tasklet->write->container)) {
      screen.is_unknown |= tasklet->predicate || !memlet_is_affine(tasklet->write);
      table_put(state->arena, &screen.values, tasklet->write, expanded(&screen, tasklet->value));
      continue;
    }
    expanded(&screen, expr_read(state, tasklet->write));
    const Expr *test = may_change(&screen, tasklet);
    if (!test || !reads_results(&screen, test)) return refused("it writes whatever it has found so far");
    is_search |= sets_record(&screen, tasklet);
    if (!table_add(state->arena, &known, test)) continue;
    model.value =
        expr_binary(state, OP_OR, seen, expr_convert(state, expr_unary(state, OP_FREEZE, test->type, test), word));
    const Tasklet *testing = tasklet_create(state, model);
    if (!is_harmless(&screen, testing, !tests.count, &picked)) return refused("its results decide what it reads");
    PUSH(state->arena, tests, scope_tasklet(state, testing));
  }
  if (!is_search) return refused("it is no search for the least or the greatest");
  if (screen.is_unknown) return refused("its variables are set under conditions");
  Tasklet start = {KEEP(state->arena, set_at_depth(COPY(model.domain), loop->depth)),
                   memlet_of_counters(state, hit, loop->depth, NULL), zero, .may_be_cut = model.may_be_cut,
                   .location = loop->location};
  Scope rare = *loop;
  rare.is_screened = rare.is_settled = true;
  const Expr *is_hit = expr_compare(state, COMPARE_LESS | COMPARE_GREATER, seen, zero);
  const Scope *testing = scope_pair(state, scope_tasklet(state, tasklet_create(state, start)),
                                    scope_loop(state, loop, loop->depth, scope_sequence(state, tests)));
  return (Outcome){.result =
                       scope_pair(state, testing,
                                  scope_loop(state, &rare, loop->depth,
                                             scope_map(state, scope_body(state, loop), 0, only_if, (void *)is_hit)))};
}
