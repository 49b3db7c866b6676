/* Bounds the subscripts of a binary search, however it is spelled, so that the guard need not run the search to find
 * them. The variables of the loop are the dimensions of a set, and each test of data is one more, which is 0 or 1. Of
 * many guesses, such as `lo >= 0`, `lo <= hi + 1` and `first + count <= n`, those are dropped that an iteration can
 * break, until the rest hold together. */
#include "bisection.h"

enum { MAX_VARIABLES = 3, MAX_TESTS = 3, DIMS = MAX_VARIABLES + MAX_TESTS };

typedef struct {
  State *state;
  const Scope *loop;
  ContainerList variables; /* The integers that have a value before the loop, and that it changes. */
  ExprList tests;          /* Their dimensions follow those of the variables. */
  isl_set *now;            /* The points at which expressions are being evaluated. */
  isl_set *wraps;          /* The sizes at which a result does not fit its type in one of them. */
} Bisection;

/* ---- Expressions ---- */

static int place_of(const Bisection *search, const Container *container) {
  for (int d = 0; d < search->variables.count; d++)
    if (search->variables.items[d] == container) return d;
  return -1;
}

static __isl_give isl_pw_aff *number(State *state, int64_t value) {
  return isl_pw_aff_from_aff(aff_constant(state_space(state, DIMS), value));
}

/* The function, for those sizes at which it stays in the type's signed range, or else in the lower half of the other.
 */
static __isl_give isl_pw_aff *fitted(Bisection *search, __isl_take isl_pw_aff *value, Type type, bool is_signed) {
  if (!value) return NULL;
  State *state = search->state;
  int64_t most = MIN(SYMBOL_LIMIT, (int64_t)(UINT64_MAX >> (65 - type.bits)));
  isl_set *outside = isl_set_union(isl_pw_aff_gt_set(COPY(value), number(state, most)),
                                   isl_pw_aff_lt_set(COPY(value), number(state, is_signed ? -most - 1 : 0)));
  outside = isl_set_params(isl_set_intersect(outside, COPY(search->now)));
  search->wraps = KEEP(state->arena, isl_set_coalesce(isl_set_union(outside, COPY(search->wraps))));
  return value;
}

static __isl_give isl_pw_aff *function_of(Bisection *search, const Expr *expr);

static __isl_give isl_set *comparison(Bisection *search, const Expr *test) {
  isl_pw_aff *sides[2];
  for (int i = 0; i < 2; i++) {
    sides[i] = test->operands[i]->type.kind == TYPE_INTEGER ? function_of(search, test->operands[i]) : NULL;
    if (test->bits & COMPARE_UNSIGNED) sides[i] = fitted(search, sides[i], test->operands[i]->type, false);
    if (!KEEP(search->state->arena, sides[i])) return NULL;
  }
  isl_set *holds = isl_set_empty(state_space(search->state, DIMS));
  if (test->bits & COMPARE_LESS) holds = isl_set_union(holds, isl_pw_aff_lt_set(COPY(sides[0]), COPY(sides[1])));
  if (test->bits & COMPARE_EQUAL) holds = isl_set_union(holds, isl_pw_aff_eq_set(COPY(sides[0]), COPY(sides[1])));
  if (test->bits & COMPARE_GREATER) holds = isl_set_union(holds, isl_pw_aff_gt_set(COPY(sides[0]), COPY(sides[1])));
  return isl_set_coalesce(holds);
}

/* Null if there are too many tests of data. */
static __isl_give isl_set *where_true(Bisection *search, const Expr *test) {
  State *state = search->state;
  if (!test) return state_universe(state, DIMS);
  if (test->op == OP_XOR && test == expr_not(state, test->operands[0]))
    return isl_set_complement(where_true(search, test->operands[0]));
  bool is_both = test->op == OP_AND || test->op == OP_AND_THEN;
  if (is_both || test->op == OP_OR || test->op == OP_OR_ELSE)
    return (is_both ? isl_set_intersect : isl_set_union)(where_true(search, test->operands[0]),
                                                         where_true(search, test->operands[1]));
  isl_set *compared = test->op == OP_ICMP ? comparison(search, test) : NULL;
  if (compared) return compared;
  int place = 0;
  while (place < search->tests.count && search->tests.items[place] != test) place++;
  if (place == MAX_TESTS) return NULL;
  if (place == search->tests.count) PUSH(state->arena, search->tests, test);
  return isl_set_lower_bound_si(state_universe(state, DIMS), isl_dim_set, MAX_VARIABLES + place, 1);
}

static __isl_give isl_pw_aff *choice(__isl_take isl_set *test, __isl_take isl_pw_aff *yes, __isl_take isl_pw_aff *no) {
  return isl_pw_aff_cond(isl_set_indicator_function(test), yes, no);
}

static __isl_give isl_pw_aff *by_constant(Bisection *search, const Expr *expr, __isl_take isl_pw_aff *value) {
  State *state = search->state;
  bool is_shift = expr->op == OP_SHL || expr->op == OP_LSHR || expr->op == OP_ASHR;
  int64_t constant = expr->operands[1]->kind == EXPR_CONSTANT ? expr_signed_value(expr->operands[1]) : 0;
  if (constant <= 0 || constant > (is_shift ? 16 : UINT16_MAX)) return isl_pw_aff_free(value);
  isl_pw_aff *factor = number(state, is_shift ? (int64_t)1 << constant : constant);
  if (expr->op == OP_SHL) return isl_pw_aff_mul(value, factor);
  if (expr->op == OP_SDIV) return isl_pw_aff_tdiv_q(value, factor);
  return isl_pw_aff_floor(
      isl_pw_aff_div(expr->op == OP_ASHR ? value : fitted(search, value, expr->type, false), factor));
}

static __isl_give isl_pw_aff *binary(Bisection *search, const Expr *expr, __isl_take isl_pw_aff *a) {
  isl_pw_aff *b = function_of(search, expr->operands[1]);
  bool is_unsigned = expr->op == OP_UMIN || expr->op == OP_UMAX;
  if (is_unsigned) a = fitted(search, a, expr->type, false), b = fitted(search, b, expr->type, false);
  if (expr->op == OP_ADD) return isl_pw_aff_add(a, b);
  if (expr->op == OP_SUB) return isl_pw_aff_sub(a, b);
  if (expr->op == OP_SMIN || expr->op == OP_UMIN) return isl_pw_aff_min(a, b);
  if (expr->op == OP_SMAX || expr->op == OP_UMAX) return isl_pw_aff_max(a, b);
  if (expr->op == OP_MUL && a && b && (isl_pw_aff_is_cst(a) == isl_bool_true || isl_pw_aff_is_cst(b) == isl_bool_true))
    return isl_pw_aff_mul(a, b);
  isl_pw_aff_free(b);
  bool is_complement =
      expr->op == OP_XOR && expr->operands[1]->kind == EXPR_CONSTANT && expr_signed_value(expr->operands[1]) == -1;
  return is_complement ? isl_pw_aff_sub(number(search->state, -1), a) : isl_pw_aff_free(a);
}

/* Null if the variables and the tests do not tell its value. */
static __isl_give isl_pw_aff *function_of(Bisection *search, const Expr *expr) {
  State *state = search->state;
  if (expr->type.kind != TYPE_INTEGER || expr->type.bits == 1) return NULL;
  if (expr->kind == EXPR_CONSTANT) return number(state, expr_signed_value(expr));
  if (expr->symbol && expr->symbol->id)
    return isl_pw_aff_from_aff(state_affine(state, poly_variable(state->arena, expr->symbol->index), DIMS));
  int place = expr->memlet ? place_of(search, expr->memlet->container) : -1;
  if (!expr->op) return place < 0 ? NULL : isl_pw_aff_from_aff(state_counter(state, DIMS, place));
  const Expr *first = expr->operands[0];
  if (expr->op == OP_SELECT || expr->op == OP_CHOOSE)
    return choice(where_true(search, first), function_of(search, expr->operands[1]),
                  function_of(search, expr->operands[2]));
  if (first->type.bits == 1 && (expr->op == OP_ZEXT || expr->op == OP_SEXT))
    return choice(where_true(search, first), number(state, expr->op == OP_ZEXT ? 1 : -1), number(state, 0));
  isl_pw_aff *value = function_of(search, first);
  if (!value || expr->op == OP_SEXT || expr->op == OP_FREEZE) return value;
  if (expr->op == OP_ZEXT) return fitted(search, value, first->type, false);
  bool scales = expr->op == OP_SDIV || expr->op == OP_UDIV || (expr->op >= OP_SHL && expr->op <= OP_ASHR);
  if (expr->op != OP_TRUNC)
    value = scales             ? by_constant(search, expr, value)
            : expr->count == 2 ? binary(search, expr, value)
                               : isl_pw_aff_free(value);
  return fitted(search, value, expr->type, true);
}

/* ---- Statements ---- */

/* How far an iteration has come. All is said in terms of the values with which it began. */
typedef struct {
  Table values;    /* From the variables that it has written. */
  isl_set *points; /* Those that have taken no exit. */
  int next;        /* The place of its next tasklet. */
} Progress;

static const Expr *current_value(Rewrite *rewrite, const Expr *expr) {
  const Expr *value = expr->memlet ? table_get(rewrite->user, expr->memlet->container) : NULL;
  return value ? value : expr;
}

static const Expr *as_begun(State *state, Progress *progress, const Expr *expr) {
  return expr ? rewrite_expr(&(Rewrite){state, &progress->values, .expr = current_value}, expr) : NULL;
}

static const Tasklet *next_tasklet(const Bisection *search, const Progress *progress) {
  return progress->next < search->loop->children.count ? search->loop->children.items[progress->next]->tasklet : NULL;
}

static void advance(Bisection *search, Progress *progress) {
  State *state = search->state;
  const Tasklet *tasklet = next_tasklet(search, progress);
  const Expr *test = as_begun(state, progress, tasklet->predicate), *value = as_begun(state, progress, tasklet->value);
  progress->next++;
  if (tasklet->write) {
    if (test)
      value = expr_choice(state, OP_CHOOSE, test, value, as_begun(state, progress, expr_read(state, tasklet->write)));
    table_put(state->arena, &progress->values, tasklet->write->container, value);
    return;
  }
  search->now = progress->points;
  isl_set *leaving = where_true(search, test);
  if (leaving)
    progress->points = KEEP(state->arena, isl_set_coalesce(isl_set_subtract(COPY(progress->points), leaving)));
}

/* Null if they are not known. */
static __isl_give isl_map *values_at(Bisection *search, isl_set *points, const Expr *expr) {
  search->now = points;
  isl_pw_aff *value = function_of(search, expr);
  return value ? isl_map_intersect_domain(isl_map_from_pw_aff(value), COPY(points)) : NULL;
}

/* The points at which the iterations after those begin. */
static __isl_give isl_set *successors(Bisection *search, isl_set *points) {
  Progress progress = {.points = points};
  while (next_tasklet(search, &progress)) advance(search, &progress);
  isl_map *step = isl_map_from_domain(COPY(progress.points));
  EACH(variable, search->variables) {
    isl_map *own = values_at(search, progress.points, table_get(&progress.values, variable));
    step = own ? isl_map_flat_range_product(step, own) : isl_map_add_dims(step, isl_dim_out, 1);
  }
  return set_at_depth(isl_set_coalesce(isl_map_range(step)), DIMS);
}

/* ---- The invariant ---- */

/* For each variable, and each sum and difference of two: it is at least what it was at first, or 0, or -1. */
static SetList guess_bounds(const Bisection *search, isl_set *start) {
  State *state = search->state;
  SetList guesses = {0};
  for (int a = 0; a < search->variables.count; a++)
    for (int b = a; b < search->variables.count; b++)
      for (int signs = 0; signs < (a == b ? 2 : 4); signs++) {
        isl_aff *form =
            isl_aff_set_coefficient_si(aff_constant(state_space(state, DIMS), 0), isl_dim_in, b, signs & 2 ? -1 : 1);
        form = KEEP(state->arena, isl_aff_set_coefficient_si(form, isl_dim_in, a, signs & 1 ? -1 : 1));
        isl_map *onward = isl_map_apply_range(isl_map_from_aff(COPY(form)), isl_map_lex_le(state_space(state, 1)));
        onward = isl_map_apply_range(onward, isl_map_reverse(isl_map_from_aff(COPY(form))));
        PUSH(state->arena, guesses, KEEP(state->arena, isl_set_apply(COPY(start), onward)));
        for (int least = -1; least <= 0; least++)
          PUSH(state->arena, guesses,
               KEEP(state->arena, isl_aff_ge_set(COPY(form), aff_constant(state_space(state, DIMS), least))));
      }
  return guesses;
}

/* The points at which an iteration can begin. */
static isl_set *reachable(Bisection *search, isl_set *start) {
  State *state = search->state;
  SetList guesses = guess_bounds(search, start);
  isl_set *points = start;
  for (int known = -1; known != guesses.count && !budget_failed(state->isl);) {
    known = points == start ? -1 : guesses.count;
    isl_set *next = KEEP(state->arena, successors(search, points));
    isl_set *all = isl_set_intersect_params(state_universe(state, DIMS), isl_set_params(COPY(start)));
    int kept = 0;
    EACH(guess, guesses) {
      if (!set_is_subset(next, guess)) continue;
      guesses.items[kept++] = guess;
      all = isl_set_intersect(all, COPY(guess));
    }
    guesses.count = kept;
    points = KEEP(state->arena, isl_set_coalesce(isl_set_union(isl_set_remove_redundancies(all), COPY(start))));
  }
  return points;
}

/* ---- The loop ---- */

static bool is_integer_variable(const Container *container) {
  return container->is_value && container->type.kind == TYPE_INTEGER && container->type.bits > 1;
}

/* The innermost while loop, all of whose tasklets write variables in every iteration, that sets one which is read. */
static const Scope *find_loop(State *state, SiteList sites, const Expr *expr) {
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    const Scope *loop = tasklet->depth ? site->loops[tasklet->depth - 1] : NULL;
    if (!loop || loop->loop != LOOP_WHILE || !tasklet->write || !is_integer_variable(tasklet->write->container) ||
        !expr_reads(state, expr, tasklet->write->container))
      continue;
    EACH(child, loop->children)
      if (!child->tasklet || (child->tasklet->write && !child->tasklet->write->container->is_value) ||
          !set_is_equal(child->tasklet->domain, tasklet->domain))
        return NULL;
    return loop;
  }
  return NULL;
}

/* The one tasklet outside the loop that writes the variable, if it starts it afresh before each run. Tells whether
 * there is no other. */
static bool find_start(const Bisection *search, const Scope *root, const Container *variable, const Tasklet **start) {
  State *state = search->state;
  const Tasklet *first = search->loop->children.items[0]->tasklet;
  bool is_before = true;
  SiteList sites = scope_sites(state, root);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    is_before &= tasklet != first;
    if (!tasklet_writes(tasklet, variable) ||
        (tasklet->depth == first->depth && site->loops[first->depth - 1] == search->loop))
      continue;
    if (*start || !is_before || tasklet->depth + 1 != first->depth || variable->rank != tasklet->depth ||
        sites_common_depth(site, site_of(sites, first)) != tasklet->depth)
      return false;
    *start = tasklet;
  }
  return true;
}

/* Lists the variables, and gives their first values; null if those are not known. */
static isl_set *starting_points(Bisection *search, const Scope *root) {
  enum { LARGEST = 1 << 30 };
  State *state = search->state;
  ContainerList containers = scope_containers(state, search->loop);
  TaskletList starts = {0};
  EACH(variable, containers) {
    const Tasklet *start = NULL;
    if (!is_integer_variable(variable) || !scope_writes(search->loop, variable)) continue;
    if (!find_start(search, root, variable, &start)) return NULL;
    if (!start) continue;
    PUSH(state->arena, starts, start);
    PUSH(state->arena, search->variables, variable);
  }
  if (!starts.count || starts.count > MAX_VARIABLES) return NULL;
  /* A first value is a size, however wide its type, so isl may see its symbols. */
  EACH(start, starts)
    EACH(node, start->nodes)
      if (node->symbol && node->type.kind == TYPE_INTEGER && node->symbol->kind != SYMBOL_INSPECTED)
        isl_aff_free(state_affine(state, poly_variable(state->arena, node->symbol->index), 0));
  isl_set *points = KEEP(state->arena, state_universe(state, DIMS));
  search->wraps = KEEP(state->arena, isl_set_empty(isl_space_params(state_space(state, 0))));
  Bisection outside = {state, .now = points, .wraps = search->wraps};
  for (int d = 0; d < starts.count; d++) {
    isl_pw_aff *value = KEEP(state->arena, function_of(&outside, starts.items[d]->value));
    if (!value) return NULL;
    isl_set *own = isl_pw_aff_eq_set(isl_pw_aff_from_aff(state_counter(state, DIMS, d)), COPY(value));
    points = KEEP(state->arena, isl_set_intersect(COPY(points), own));
  }
  /* The first tests of the loop are not those of its starts. */
  points = KEEP(state->arena, isl_set_eliminate(COPY(points), isl_dim_set, MAX_VARIABLES, MAX_TESTS));
  isl_set *unusual = COPY(outside.wraps);
  for (int d = 0; d < starts.count; d++)
    unusual =
        isl_set_union(isl_set_union(unusual, isl_set_params(isl_set_upper_bound_si(COPY(points), isl_dim_set, d, -2))),
                      isl_set_params(isl_set_lower_bound_si(COPY(points), isl_dim_set, d, LARGEST)));
  search->wraps = KEEP(state->arena, isl_set_coalesce(unusual));
  return KEEP(state->arena, isl_set_intersect_params(COPY(points), isl_set_complement(COPY(search->wraps))));
}

/* Whether the tasklet follows the loop, in the same iteration of those around it. */
static bool comes_after(SiteList sites, const Scope *loop, const Tasklet *tasklet) {
  const Site *inside = site_of(sites, loop->children.items[0]->tasklet), *site = site_of(sites, tasklet);
  return site && sites_common_depth(inside, site) == loop->depth &&
         site->position[loop->depth] > inside->position[loop->depth];
}

isl_set *bisected_values(State *state, const Scope *root, const Tasklet *tasklet, const Expr *expr) {
  SiteList sites = scope_sites(state, root);
  Bisection search = {state, .loop = find_loop(state, sites, expr)};
  if (!search.loop) return NULL;
  bool is_inside = site_of(scope_sites(state, search.loop), tasklet) != NULL;
  isl_set *start = is_inside || comes_after(sites, search.loop, tasklet) ? starting_points(&search, root) : NULL;
  if (!start) return NULL;
  Progress progress = {.points = reachable(&search, start)};
  isl_set *values = isl_set_empty(state_space(state, 1));
  /* Control comes to a later tasklet from the beginning of an iteration, or from an exit. */
  for (const Tasklet *next; (next = next_tasklet(&search, &progress)); advance(&search, &progress)) {
    if (is_inside ? next != tasklet : progress.next && next->write) continue;
    isl_map *own = values_at(&search, progress.points, as_begun(state, &progress, expr));
    if (!own) return isl_set_free(values);
    values = isl_set_union(values, isl_map_range(own));
  }
  values = isl_set_from_basic_set(isl_set_simple_hull(isl_set_coalesce(isl_set_remove_divs(values))));
  isl_set *any = isl_set_intersect_params(state_universe(state, 1), isl_set_remove_divs(COPY(search.wraps)));
  return KEEP(state->arena, isl_set_coalesce(isl_set_union(values, any)));
}
