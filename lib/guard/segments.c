/* Inspects all rows of a compressed sparse matrix in one loop. If row i runs from start[i] up to start[i + 1], and
 * `start` never falls, the rows together run from its first entry up to its last. */
#include "sluice/guard.h"

typedef struct {
  const Expr *start, *end; /* start[i] as an index, and start[i + 1] as it is read. */
  const Memlet *placeholder;
  const Expr *first, *last; /* Their stand-ins for all rows. */
} Rows;

static const Expr *without(const Expr *expr, Operator op) { return expr->op == op ? expr->operands[0] : expr; }

/* Whether the function is the counter of the while loop, plus a constant. */
static bool is_position(State *state, isl_pw_aff *index, int64_t *offset) {
  isl_aff *aff = index ? KEEP(state->arena, pw_aff_single(index)) : NULL;
  return aff_is_linear(aff) && !aff_coefficient(aff, 0) && aff_coefficient(aff, 1) == 1 &&
         poly_is_constant(
             state_poly(state, KEEP(state->arena, isl_aff_set_coefficient_si(COPY(aff), isl_dim_in, 1, 0))), offset);
}

/* x, if the expression is x + counter + offset. */
static const Expr *start_of(State *state, const Expr *expr, int64_t *offset) {
  for (int i = 0; expr->op == OP_ADD && i < 2; i++)
    if (is_position(state, expr->operands[i]->index, offset)) return expr->operands[!i];
  return NULL;
}

static const Expr *at_row(State *state, const Expr *expr, __isl_take isl_aff *row) {
  return expr_pull_back(state, expr, KEEP(state->arena, isl_multi_aff_set_at(state_coordinates(state, 2, 2), 0, row)));
}

static bool find_rows(State *state, const Tasklet *exit, Rows *rows) {
  const Expr *test = exit && !exit->write ? exit->predicate : NULL;
  bool is_negated = test && test->op == OP_XOR && test == expr_not(state, test->operands[0]);
  if (is_negated) test = test->operands[0];
  if (!test || test->op != OP_ICMP) return false;
  unsigned leaves = (test->bits % COMPARE_UNSIGNED) ^ (is_negated ? COMPARE_LESS | COMPARE_EQUAL | COMPARE_GREATER : 0);
  int64_t offset;
  rows->start = start_of(state, without(test->operands[0], OP_TRUNC), &offset);
  rows->end = without(test->operands[1], OP_SEXT);
  if (!rows->start || offset || (leaves & ~(unsigned)COMPARE_GREATER) != COMPARE_EQUAL || !rows->end->memlet ||
      !memlet_is_affine(rows->end->memlet) || rows->end->memlet->container->storage != STORAGE_MEMORY ||
      expr_uses_dim(state, rows->end, 1) || test->operands[0]->type.bits < rows->end->type.bits)
    return false;
  return at_row(state, without(rows->start, OP_SEXT), isl_aff_add_constant_si(state_counter(state, 2, 0), 1)) ==
         rows->end;
}

static const Expr *hide_sum(Rewrite *rewrite, const Expr *expr) {
  const Rows *rows = rewrite->user;
  return start_of(rewrite->state, expr, &(int64_t){0}) == rows->start ? expr_read(rewrite->state, rows->placeholder)
                                                                      : expr;
}

static const Memlet *hide_subscript(Rewrite *rewrite, const Memlet *memlet) {
  const Rows *rows = rewrite->user;
  State *state = rewrite->state;
  Subscript subscripts[MAX_RANK];
  for (int d = 0; d < memlet->container->rank; d++) {
    subscripts[d] = memlet->subscripts[d];
    if (subscripts[d].computed == rows->start && is_position(state, subscripts[d].affine, &(int64_t){0}))
      subscripts[d] =
          (Subscript){.affine = KEEP(state->arena, isl_pw_aff_from_aff(aff_constant(state_space(state, 2), 0)))};
  }
  return memlet_create(state, memlet->container, subscripts);
}

/* Whether the tasklet knows its row and its counter only through their sum, the position among all entries. */
static bool uses_only_position(State *state, const Tasklet *tasklet, Rows *rows) {
  const Tasklet *blind = tasklet_rewrite(&(Rewrite){state, rows, .memlet = hide_subscript, .expr = hide_sum}, tasklet);
  return tasklet->write && tasklet->write->container->storage == STORAGE_OUTPUT && !tasklet_uses_dim(state, blind, 0) &&
         !tasklet_uses_dim(state, blind, 1);
}

static const Expr *join_rows(Rewrite *rewrite, const Expr *expr) {
  const Rows *rows = rewrite->user;
  return expr == without(rows->start, OP_SEXT) ? rows->first : expr == rows->end ? rows->last : expr;
}

/* The least or greatest position needs no loop. */
static const Scope *bound_position(State *state, const Tasklet *tasklet, const Rows *rows) {
  int64_t offset = 0;
  const Expr *value = tasklet->value;
  if (tasklet->predicate || value->count != 2 || start_of(state, value->operands[1], &offset) != rows->start)
    return NULL;
  bool is_greatest = value->op == OP_SMAX;
  const Expr *position =
      expr_binary(state, OP_ADD, expr_convert(state, is_greatest ? rows->last : rows->first, INDEX_TYPE),
                  expr_constant(state, INDEX_TYPE, (uint64_t)(offset - is_greatest)));
  Tasklet model = {tasklet->domain, tasklet->write, expr_binary(state, value->op, value->operands[0], position),
                   .predicate = expr_compare(state, COMPARE_LESS, rows->first, rows->last)};
  return scope_tasklet(state, tasklet_project(state, tasklet_project(state, tasklet_create(state, model), 1), 0));
}

static const Scope *test_order(State *state, const Scope *outer, const Tasklet *exit, const Rows *rows,
                               const Container *verdict) {
  const Expr *start = without(rows->start, OP_SEXT);
  const Expr *is_wrong = expr_binary(state, OP_OR, expr_compare(state, COMPARE_GREATER, start, rows->end),
                                     expr_compare(state, COMPARE_LESS, start, expr_constant(state, start->type, 0)));
  Tasklet model = {exit->domain, memlet_create(state, verdict, NULL), expr_constant(state, BOOL_TYPE, 1), is_wrong,
                   .location = exit->location};
  return scope_loop(state, outer, 0, scope_tasklet(state, tasklet_project(state, tasklet_create(state, model), 1)));
}

static const Scope *join_segments(State *state, const Scope *outer, const Scope *inner, const Container *verdict,
                                  ScopeList *tests) {
  Rows rows = {0};
  const Tasklet *exit =
      inner->loop == LOOP_WHILE && scope_is_innermost(inner) ? inner->children.items[0]->tasklet : NULL;
  if (!find_rows(state, exit, &rows)) return NULL;
  rows.placeholder =
      memlet_create(state, state_add_container(state, STORAGE_TRANSIENT, INDEX_TYPE, 0, "position"), NULL);
  isl_set *all = KEEP(state->arena, set_tidy(set_at_depth(COPY(exit->domain), 1)));
  isl_aff *ends[] = {KEEP(state->arena, pw_aff_single(KEEP(state->arena, isl_set_dim_min(COPY(all), 0)))),
                     KEEP(state->arena, pw_aff_single(KEEP(state->arena, isl_set_dim_max(COPY(all), 0))))};
  if (!set_is_polyhedron(all) || !aff_is_linear(ends[0]) || !aff_is_linear(ends[1])) return NULL;
  rows.first = at_row(state, without(rows.start, OP_SEXT), state_affine(state, state_poly(state, ends[0]), 2));
  rows.last = at_row(state, rows.end, state_affine(state, state_poly(state, ends[1]), 2));
  ScopeList before = {0}, body = {0};
  EACH(child, inner->children) {
    const Tasklet *tasklet = child->tasklet;
    if (!set_is_equal(tasklet->domain, exit->domain) || (tasklet != exit && !uses_only_position(state, tasklet, &rows)))
      return NULL;
    const Scope *bound = tasklet == exit ? NULL : bound_position(state, tasklet, &rows);
    const Tasklet *joined = tasklet_rewrite(&(Rewrite){state, &rows, .expr = join_rows}, tasklet);
    PUSH(state->arena, before, bound);
    if (!bound) PUSH(state->arena, body, scope_tasklet(state, tasklet_project(state, joined, 0)));
  }
  PUSH(state->arena, *tests, test_order(state, outer, exit, &rows, verdict));
  Scope entries = *inner;
  entries.trips = outer->trips * inner->trips;
  if (body.count > 1) PUSH(state->arena, before, scope_loop(state, &entries, 0, scope_sequence(state, body)));
  return scope_sequence(state, before);
}

const Scope *join_sparse_rows(State *state, const Scope *inspector, const Container *verdict,
                              const Scope **order_test) {
  ScopeList nests = scope_items(state, inspector), items = {0}, tests = {0};
  EACH(nest, nests) {
    ScopeList rest = {0};
    EACH(child, nest->children) {
      const Scope *joined = nest->loop == LOOP_COUNTED ? join_segments(state, nest, child, verdict, &tests) : NULL;
      if (joined)
        PUSH(state->arena, items, joined);
      else
        PUSH(state->arena, rest, child);
    }
    PUSH(state->arena, items, nest->tasklet ? nest : scope_with_children(state, nest, rest));
  }
  *order_test = scope_sequence(state, tests);
  return scope_sequence(state, items);
}
