/* Joins two tasklets that write one place under opposite predicates, or a case of a switch with its default. */
#include "sluice/transform.h"

/* Splits a predicate into all but its last conjunct, and that one. */
static const Expr *last_conjunct(const Expr *predicate, const Expr **rest) {
  *rest = predicate->op == OP_AND_THEN ? predicate->operands[0] : NULL;
  return *rest ? predicate->operands[1] : predicate;
}

/* Whether some instance of the tasklet writes the element that it reads by the memlet. */
static bool may_read_own_element(State *state, const Tasklet *tasklet, const Memlet *memlet) {
  return memlet->container == tasklet->write->container &&
         !map_was_empty(isl_map_intersect(memlet_relation(state, memlet, tasklet->domain),
                                          memlet_relation(state, tasklet->write, tasklet->domain)));
}

static bool is_case(const Expr *test) {
  return test->op == OP_ICMP && test->bits == COMPARE_EQUAL && test->operands[1]->kind == EXPR_CONSTANT;
}

/* Tells whether they are all cases of the switch of `taken`. The others than that one are joined into `rest`. */
static bool take_case(State *state, const Expr *cases, const Expr *taken, const Expr **rest, bool *is_found) {
  if (cases->op == OP_OR_ELSE)
    return take_case(state, cases->operands[0], taken, rest, is_found) &&
           take_case(state, cases->operands[1], taken, rest, is_found);
  *is_found |= cases == taken;
  if (cases != taken) *rest = *rest ? expr_binary(state, OP_OR_ELSE, *rest, cases) : cases;
  return is_case(cases) && cases->operands[0] == taken->operands[0];
}

/* Whether `other` can only hold where `test` does not, and leaves only `*rest` to be tested for both. */
static bool is_alternative(State *state, const Expr *test, const Expr *other, const Expr **rest) {
  const Expr *cases = expr_not(state, other), *left = NULL;
  bool is_found = false;
  *rest = NULL;
  if (cases == test) return true;
  if (cases->op != OP_OR_ELSE || !is_case(test) || !take_case(state, cases, test, &left, &is_found) || !is_found)
    return false;
  *rest = left ? expr_not(state, left) : NULL;
  return true;
}

static const Tasklet *join(State *state, const Tasklet *a, const Tasklet *b) {
  if (!a || !b || !a->write || a->write != b->write || !a->predicate || !b->predicate || a->errno_effect ||
      b->errno_effect)
    return NULL;
  const Expr *shared, *other, *rest, *first = last_conjunct(a->predicate, &shared),
                                     *second = last_conjunct(b->predicate, &other);
  bool tests_first = is_alternative(state, first, second, &rest);
  if (shared != other || (!tests_first && !is_alternative(state, second, first, &rest)) ||
      !set_is_equal(a->domain, b->domain))
    return NULL;
  ExprList nodes = expr_nodes(state, b->predicate);
  EACH(node, nodes)
    if (node->memlet && may_read_own_element(state, a, node->memlet)) return NULL;
  const Expr *value = tests_first ? expr_choice(state, OP_CHOOSE, first, a->value, b->value)
                                  : expr_choice(state, OP_CHOOSE, second, b->value, a->value);
  Tasklet model = {a->domain, a->write, value, expr_both(state, shared, rest), a->may_be_cut, .location = a->location};
  return tasklet_create(state, model);
}

static const Scope *join_children(State *state, const Scope *scope) {
  ScopeList items = scope_items(state, scope_body(state, scope));
  for (int b = 1; b < items.count; b++)
    for (int a = b - 1; a >= 0 && items.items[b]->tasklet; a--) {
      const Scope *earlier = items.items[a];
      const Tasklet *joined = earlier ? join(state, earlier->tasklet, items.items[b]->tasklet) : NULL;
      bool is_free = joined != NULL;
      for (int between = a + 1; between < b && is_free; between++) {
        const Scope *item = items.items[between];
        is_free = !item || ((!item->tasklet || item->tasklet->write) && !scopes_conflict(state, earlier, item));
      }
      if (!is_free) continue;
      if (!joined->write->container->is_value)
        state_remark(state, REMARK_PASSED, "Select", joined->location, "joined two conditional writes of '%s' into one",
                     joined->write->container->name);
      items.items[a] = NULL;
      items.items[b] = scope_tasklet(state, joined);
      a = b;
    }
  return scope_with_children(state, scope, items);
}

/* `if (p) x = v < x ? v : x` needs its store only if both hold. */
static const Scope *drop_silent_store(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  const Expr *value = tasklet->value;
  if (!tasklet->write || !tasklet->predicate || tasklet->errno_effect ||
      tasklet->write->container->storage != STORAGE_MEMORY)
    return scope_tasklet(state, tasklet);
  const Expr *old = expr_read(state, tasklet->write), *test = NULL, *fresh = NULL;
  bool is_least = value->op == OP_SMIN || value->op == OP_UMIN;
  if (value->op >= OP_SMIN && value->op <= OP_UMAX && (value->operands[0] == old || value->operands[1] == old)) {
    fresh = value->operands[value->operands[0] == old];
    test = expr_compare(
        state, (is_least ? COMPARE_LESS : COMPARE_GREATER) | (value->op >= OP_UMIN ? COMPARE_UNSIGNED : 0), fresh, old);
  } else if (value->op == OP_SELECT && (value->operands[1] == old || value->operands[2] == old)) {
    fresh = value->operands[1 + (value->operands[1] == old)];
    test = value->operands[1] == old ? expr_not(state, value->operands[0]) : value->operands[0];
  }
  Tasklet model = {tasklet->domain,
                   tasklet->write,
                   fresh,
                   test ? expr_both(state, tasklet->predicate, test) : NULL,
                   tasklet->may_be_cut,
                   .location = tasklet->location};
  return scope_tasklet(state, test && tasklet_keeps_record(&model) ? tasklet_create(state, model) : tasklet);
}

void form_selects(State *state) {
  state->root = scope_map(state, state->root, 0, drop_silent_store, NULL);
  state->root = scope_map_loops(state, state->root, join_children);
  if (state->root && state->root->kind == SCOPE_SEQUENCE) state->root = join_children(state, state->root);
}

void select_writes(State *state) {
  const Scope *before = state->root;
  form_selects(state);
  if (state->root != before) PUSH(state->arena, state->script, "select");
}
