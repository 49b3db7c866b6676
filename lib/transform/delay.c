/* Lets the updates of an elimination wait until a block of steps is over, when they are one product of matrices.
 *
 *   for k: { p = …; swap(a[k], a[p]); for i: for j: a[i][j] -= m[i] * a[k][j]; }
 *
 * The columns that the block's steps use are updated at once. For the others, each step only notes its factors. A row
 * that is needed earlier, as p is, first takes the steps that it has missed, and `due` tells which is its next. So each
 * element still gets its updates in their order, and before any other use. */
#include "delay.h"

#include <isl/constraint.h>

/* The sets here are over (outer counters, the first step of a block, the place of a step in it, row, column). */
typedef struct {
  Elimination plan;
  State *state;
  int dim, steps;
  bool is_in_while, is_product; /* Of the tasklets that are being made. */
  isl_set *delayed;
  const Container *due, *stop;
  VEC(const Container *) notes, picked; /* For each factor, and for each pick. */
} Delay;

/* Where a new tasklet stands among those coordinates. */
typedef struct {
  int depth;
  isl_aff *base, *place, *row, *column;
} View;

static isl_aff *counter(const Delay *job, int depth, int dim) {
  return KEEP(job->state->arena, state_counter(job->state, depth, dim));
}

static isl_aff *constant(const Delay *job, int depth, int64_t value) {
  return KEEP(job->state->arena, aff_constant(state_space(job->state, depth), value));
}

static isl_aff *sum(const Delay *job, isl_aff *a, int factor, isl_aff *b) {
  return KEEP(job->state->arena, aff_difference(COPY(a), aff_scale(COPY(b), -factor)));
}

static const Expr *index_of(const Delay *job, isl_aff *aff) {
  return expr_index(job->state, isl_pw_aff_from_aff(COPY(aff)));
}

static Subscript at(const Delay *job, isl_aff *aff) {
  return (Subscript){.affine = KEEP(job->state->arena, isl_pw_aff_from_aff(COPY(aff)))};
}

static Subscript picked_at(const Delay *job, int depth, const Expr *value) {
  return (Subscript){at(job, constant(job, depth, 0)).affine, value};
}

/* The view from within the step that the loop's counter names. */
static View in_step(const Delay *job, int depth) {
  isl_aff *step = counter(job, depth, job->dim),
          *count = sum(job, step, -1, constant(job, depth, job->plan.first_step));
  isl_aff *place =
      KEEP(job->state->arena, isl_aff_mod_val(COPY(count), isl_val_int_from_si(job->state->isl, job->steps)));
  return (View){depth, sum(job, step, -1, place), .place = place};
}

/* The view from the last step of a block. */
static View at_end(const Delay *job, int depth) {
  return (View){depth, .base = sum(job, counter(job, depth, job->dim), -1, constant(job, depth, job->steps - 1))};
}

/* A loop that runs once names the block, so that register tiles meet no stride in their domains. */
static isl_set *last_steps(const Delay *job, int depth) {
  isl_aff *base = sum(job, constant(job, depth, job->plan.first_step), job->steps, counter(job, depth, job->dim + 1));
  return isl_aff_eq_set(COPY(at_end(job, depth).base), COPY(base));
}

/* The instances that see a point of the set. A coordinate that the view lacks may have any value. */
static isl_set *seen_from(const Delay *job, isl_set *set, View view) {
  isl_aff *coordinates[] = {view.base, view.place, view.row, view.column};
  isl_multi_aff *to_set = state_coordinates(job->state, view.depth, job->dim + 4);
  set = COPY(set);
  for (int c = 0; c < LENGTH(coordinates); c++) {
    if (coordinates[c])
      to_set = isl_multi_aff_set_at(to_set, job->dim + c, COPY(coordinates[c]));
    else
      set = isl_set_eliminate(set, isl_dim_set, job->dim + c, 1);
  }
  return isl_set_preimage_multi_aff(set, to_set);
}

/* From the instances of that depth to a step, and on to a row and a column if those are given. */
static isl_multi_aff *to_step(const Delay *job, View view) {
  isl_multi_aff *map = state_coordinates(job->state, view.depth, job->dim + (view.row ? 3 : 1));
  map = isl_multi_aff_set_at(map, job->dim, COPY(sum(job, view.base, 1, view.place)));
  if (!view.row) return map;
  return isl_multi_aff_set_at(isl_multi_aff_set_at(map, job->dim + 1, COPY(view.row)), job->dim + 2, COPY(view.column));
}

static isl_set *within_block(const Delay *job, int dim, isl_set *set) {
  return isl_set_upper_bound_si(isl_set_lower_bound_si(set, isl_dim_set, dim, 0), isl_dim_set, dim, job->steps - 1);
}

/* The updates of the last block, which may be partial, do not wait. */
static isl_set *find_delayed(const Delay *job) {
  int dim = job->dim, depth = dim + 4;
  View view = {depth, counter(job, depth, dim), counter(job, depth, dim + 1), counter(job, depth, dim + 2),
               counter(job, depth, dim + 3)},
       last = view;
  last.place = constant(job, depth, job->steps);
  isl_set *whole = isl_set_eliminate(isl_set_preimage_multi_aff(COPY(job->plan.elements), to_step(job, last)),
                                     isl_dim_set, dim + 2, 2);
  isl_set *delayed = isl_set_intersect(
      within_block(job, dim + 1, isl_set_preimage_multi_aff(COPY(job->plan.elements), to_step(job, view))), whole);
  EACH(column, job->plan.columns_in_use) {
    isl_aff *used =
        isl_aff_pullback_multi_aff(COPY(column), to_step(job, (View){depth, view.base, .place = view.place}));
    delayed =
        isl_set_subtract(delayed, isl_set_eliminate(within_block(job, dim + 1, isl_aff_eq_set(used, COPY(view.column))),
                                                    isl_dim_set, dim + 1, 1));
  }
  return KEEP(job->state->arena,
              set_tidy(isl_set_lower_bound_si(delayed, isl_dim_set, dim, (int)job->plan.first_step)));
}

/* ---- Tasklets ---- */

static const Scope *assign(const Delay *job, __isl_take isl_set *domain, const Memlet *to, const Expr *value,
                           const Expr *condition) {
  const Tasklet *update = job->plan.updates.items[0];
  domain = KEEP(job->state->arena, set_tidy(domain));
  if (!domain || set_is_empty(domain)) return NULL;
  return scope_tasklet(
      job->state, tasklet_create(job->state, (Tasklet){domain, to, value, condition, job->is_in_while,
                                                       .location = update->location, .is_border = !job->is_product}));
}

static const Scope *in_loop(const Delay *job, const char *name, int depth, double trips, const Scope *body) {
  return scope_loop(job->state,
                    &(Scope){.name = name, .location = job->plan.loop->location, .trips = trips, .is_settled = true},
                    depth, body);
}

static const Memlet *new_value(const Delay *job, Type type, int depth, const char *name) {
  Container *value = state_add_value(job->state, type, depth, name);
  return memlet_of_counters(job->state, value, depth, NULL);
}

static const Memlet *element_of(const Delay *job, const Container *container, Subscript first, Subscript second) {
  return memlet_create(job->state, container, (Subscript[]){first, second});
}

static const Memlet *note_of(const Delay *job, int factor, Subscript place, Subscript row, Subscript column) {
  const Container *notes = job->notes.items[factor];
  return job->plan.factors.items[factor].is_by_column ? element_of(job, notes, place, column)
                                                      : element_of(job, notes, row, place);
}

/* What an update makes of `old`, from its noted factors. */
static const Expr *updated(const Delay *job, const Tasklet *update, const Memlet *old, View view, Subscript row) {
  State *state = job->state;
  Rewrite rewrite = {.state = state};
  table_put(state->arena, &rewrite.done, expr_read(state, update->write), expr_read(state, old));
  for (int f = 0; f < job->notes.count; f++)
    table_put(state->arena, &rewrite.done, job->plan.factors.items[f].value,
              expr_read(state, note_of(job, f, at(job, view.place), row, at(job, view.column))));
  return rewrite_expr(&rewrite, update->value);
}

static const Scope *update_in_place(const Delay *job, __isl_take isl_set *domain, View view, Subscript row,
                                    const Expr *condition) {
  const Scope *all = NULL;
  KEEP(job->state->arena, domain);
  EACH(update, job->plan.updates) {
    const Memlet *element = element_of(job, update->write->container, row, at(job, view.column));
    all = scope_pair(job->state, all,
                     assign(job, COPY(domain), element, updated(job, update, element, view, row), condition));
  }
  return all;
}

static isl_set *delayed_rows(const Delay *job) {
  return KEEP(job->state->arena, set_tidy(isl_set_eliminate(COPY(job->delayed), isl_dim_set, job->dim + 3, 1)));
}

/* Whether a point with these coordinates, of which data may give some, is delayed. Null is any value. */
static const Expr *is_delayed(const Delay *job, int depth, const Expr *base, const Expr *place, const Expr *row,
                              const Expr *column) {
  State *state = job->state;
  const Expr *coordinates[] = {base, place, row, column}, *zero = expr_constant(state, INDEX_TYPE, 0),
             *any = expr_constant(state, BOOL_TYPE, 0);
  SetList parts = set_parts(state->arena, column ? job->delayed : delayed_rows(job));
  EACH(part, parts) {
    isl_basic_set *hull = isl_set_simple_hull(COPY(part));
    isl_constraint_list *constraints = isl_basic_set_get_constraint_list(hull);
    const Expr *all = expr_constant(state, BOOL_TYPE, 1);
    for (int i = 0; i < isl_constraint_list_size(constraints); i++) {
      isl_constraint *constraint = isl_constraint_list_get_at(constraints, i);
      isl_aff *aff = KEEP(state->arena, isl_constraint_get_aff(constraint));
      isl_aff *outer =
          isl_aff_add_dims(isl_aff_drop_dims(COPY(aff), isl_dim_in, job->dim, 4), isl_dim_in, depth - job->dim);
      const Expr *value = expr_index(state, isl_pw_aff_from_aff(outer));
      for (int c = 0; c < LENGTH(coordinates); c++)
        if (aff_coefficient(aff, job->dim + c))
          value =
              expr_binary(state, OP_ADD, value,
                          expr_binary(state, OP_MUL, coordinates[c],
                                      expr_constant(state, INDEX_TYPE, (uint64_t)aff_coefficient(aff, job->dim + c))));
      unsigned outcomes =
          COMPARE_EQUAL | (isl_constraint_is_equality(constraint) == isl_bool_true ? 0 : COMPARE_GREATER);
      all = expr_binary(state, OP_AND, all, expr_compare(state, outcomes, value, zero));
      isl_constraint_free(constraint);
    }
    isl_constraint_list_free(constraints);
    isl_basic_set_free(hull);
    any = expr_binary(state, OP_OR, any, all);
  }
  return any;
}

static const Expr *is_due(const Delay *job, const Expr *step, Subscript row) {
  return expr_compare(job->state, COMPARE_GREATER | COMPARE_EQUAL, step,
                      expr_read(job->state, memlet_create(job->state, job->due, &row)));
}

static isl_aff *deeper(const Delay *job, isl_aff *aff, int dims) {
  return KEEP(job->state->arena, isl_aff_add_dims(COPY(aff), isl_dim_in, dims));
}

/* The steps in which the pick is made, and for which some updates wait. */
static isl_set *steps_of(const Delay *job, int pick, View view) {
  isl_set *steps = isl_set_preimage_multi_aff(COPY(job->plan.picks.items[pick].steps), to_step(job, view));
  View block = {view.depth, .base = view.base};
  return KEEP(job->state->arena, set_tidy(isl_set_intersect(steps, seen_from(job, job->delayed, block))));
}

static const Memlet *picked_row(const Delay *job, int pick, View view) {
  Subscript place = at(job, view.place);
  return memlet_create(job->state, job->picked.items[pick], &place);
}

/* The row that is picked in the view's step takes what it has missed of the block: before that step, or from it on. */
static const Scope *catch_up(const Delay *job, isl_set *where, View from, int pick, bool is_final) {
  State *state = job->state;
  int depth = from.depth + 2;
  View view = {depth, deeper(job, from.base, 2), counter(job, depth, depth - 2),
               .column = counter(job, depth, depth - 1)};
  const Expr *row = expr_read(state, picked_row(job, pick, from));
  isl_pw_aff *index = job->plan.picks.items[pick].row->index;
  isl_aff *known = index ? pw_aff_single(index) : NULL;
  if (known) view.row = deeper(job, KEEP(state->arena, isl_aff_pullback_multi_aff(known, to_step(job, from))), 2);
  const Expr *inner = expr_at_depth(state, row, from.depth, depth);
  Subscript picked = picked_at(job, depth, inner);
  isl_set *missed = isl_set_intersect(
      isl_set_intersect(seen_from(job, job->delayed, view), set_at_depth(COPY(where), depth)),
      (is_final ? isl_aff_ge_set : isl_aff_lt_set)(COPY(view.place), COPY(deeper(job, from.place, 2))));
  const Expr *is_missed =
      expr_both(state, is_delayed(job, depth, index_of(job, view.base), index_of(job, view.place), inner, NULL),
                is_due(job, index_of(job, sum(job, view.base, 1, view.place)), picked));
  const Scope *steps = in_loop(job, "missed", depth - 2, job->steps,
                               in_loop(job, "column", depth - 1, job->plan.columns->trips,
                                       update_in_place(job, missed, view, picked, is_missed)));
  const Expr *exists =
      expr_compare(state, COMPARE_LESS | COMPARE_UNSIGNED, row, expr_of_poly(state, job->plan.row_count));
  picked = picked_at(job, from.depth, row);
  return scope_pair(
      state, steps,
      assign(job, COPY(where), memlet_create(state, job->due, &picked),
             index_of(job, sum(job, from.base, 1, is_final ? constant(job, from.depth, job->steps) : from.place)),
             exists));
}

/* ---- Within a step ---- */

static const Scope *prepare_row(const Delay *job, int pick) {
  State *state = job->state;
  View view = in_step(job, job->dim + 1);
  isl_set *steps = steps_of(job, pick, view);
  const Memlet *row = picked_row(job, pick, view);
  /* The original may make no use of the row, which then need not have a value. */
  const Expr *value = expr_unary(state, OP_FREEZE, INDEX_TYPE, job->plan.picks.items[pick].row);
  return scope_pair(state, assign(job, COPY(steps), row, value, NULL), catch_up(job, steps, view, pick, false));
}

static View of_updates(const Delay *job) {
  View view = in_step(job, job->dim + 3);
  view.row = job->plan.row, view.column = job->plan.column;
  return view;
}

static const Scope *note_factors(const Delay *job, bool is_by_column) {
  View view = of_updates(job);
  const Scope *all = NULL;
  for (int f = 0; f < job->notes.count; f++) {
    Factor factor = job->plan.factors.items[f];
    if (factor.is_by_column != is_by_column) continue;
    const Memlet *note = note_of(job, f, at(job, view.place), at(job, view.row), at(job, view.column));
    const Scope *each = assign(job, seen_from(job, job->delayed, view), note, factor.value, NULL);
    if (each)
      all = scope_pair(
          job->state, all,
          scope_tasklet(job->state, tasklet_project(job->state, each->tasklet, job->dim + (is_by_column ? 1 : 2))));
  }
  return is_by_column ? in_loop(job, "column", job->dim + 1, job->plan.columns->trips, all) : all;
}

static const Scope *restrict_update(State *state, const Tasklet *update, void *part) {
  return scope_tasklet(state, tasklet_restrict(state, update, isl_set_copy(part)));
}

static const Scope *prompt_updates(const Delay *job) {
  State *state = job->state;
  const Scope *columns = job->plan.columns;
  View view = of_updates(job);
  isl_set *waits = seen_from(job, job->delayed, (View){view.depth, view.base, view.place, .column = view.column});
  isl_set *prompt = KEEP(state->arena, isl_set_complement(waits));
  const Scope *loop = scope_map(state, scope_body(state, columns), 0, restrict_update, prompt);
  loop = in_loop(job, columns->name, columns->depth, job->steps, loop);
  const Scope *rows = scope_replace(state, job->plan.rows, columns, scope_pair(state, note_factors(job, false), loop));
  return in_loop(job, job->plan.rows->name, job->plan.rows->depth, job->plan.rows->trips, scope_body(state, rows));
}

/* ---- After a block ---- */

static const Scope *finish_picked_rows(const Delay *job, int pick) {
  int depth = job->dim + 3;
  View view = at_end(job, depth);
  view.place = counter(job, depth, depth - 1);
  isl_set *steps =
      within_block(job, depth - 1, isl_set_intersect(COPY(steps_of(job, pick, view)), last_steps(job, depth)));
  return in_loop(job, "pick", depth - 1, job->steps, catch_up(job, KEEP(job->state->arena, steps), view, pick, true));
}

/* For elements that only some steps of the block update. */
static const Scope *finish_rest(const Delay *job, isl_set *rest) {
  int dim = job->dim + 1, depth = dim + 4;
  View view = at_end(job, depth);
  view.row = counter(job, depth, dim + 1), view.place = counter(job, depth, dim + 2),
  view.column = counter(job, depth, dim + 3);
  const Expr *is_missed = is_due(job, index_of(job, sum(job, view.base, 1, view.place)), at(job, view.row));
  const Scope *updates = update_in_place(job, isl_set_intersect(seen_from(job, rest, view), last_steps(job, depth)),
                                         view, at(job, view.row), is_missed);
  return in_loop(
      job, "row", dim + 1, job->steps,
      in_loop(job, "missed", dim + 2, job->steps, in_loop(job, "column", dim + 3, job->plan.columns->trips, updates)));
}

/* The rows that have been finished in other ways take part too, but their sums are thrown away. */
static const Scope *multiply(const Delay *job, const Tasklet *update, isl_set *part, isl_set *full) {
  State *state = job->state;
  int dim = job->dim + 1, depth = dim + 3;
  View outer = at_end(job, depth), inner = at_end(job, depth + 1);
  outer.row = counter(job, depth, dim + 1), outer.column = counter(job, depth, dim + 2);
  inner.row = deeper(job, outer.row, 1), inner.column = deeper(job, outer.column, 1),
  inner.place = counter(job, depth + 1, depth);
  isl_set *elements = KEEP(state->arena, isl_set_intersect(seen_from(job, part, outer), last_steps(job, depth)));
  const Memlet *element = element_of(job, update->write->container, at(job, outer.row), at(job, outer.column));
  const Memlet *total = new_value(job, element->container->type, depth, element->container->name);
  const Memlet *running = memlet_of_counters(state, total->container, depth + 1, NULL);
  const Scope *step = assign(job, isl_set_intersect(seen_from(job, part, inner), last_steps(job, depth + 1)), running,
                             updated(job, update, running, inner, at(job, inner.row)), NULL);
  const Scope *steps =
      scope_loop(state, &(Scope){.name = "step", .location = update->location, .trips = job->steps}, depth, step);
  const Expr *counts = is_due(job, index_of(job, outer.base), at(job, outer.row));
  if (!set_is_subset(part, full))
    counts = expr_both(state, expr_member(state, isl_set_gist(seen_from(job, full, outer), COPY(elements))), counts);
  /* Without the freeze LLVM would make a store under a mask of this, which is slow on some processors. */
  const Expr *old = expr_unary(state, OP_FREEZE, total->container->type, expr_read(state, element));
  const Scope *body = scope_pair(
      state, scope_pair(state, assign(job, COPY(elements), total, expr_read(state, element), NULL), steps),
      assign(job, COPY(elements), element, expr_choice(state, OP_SELECT, counts, expr_read(state, total), old), NULL));
  body = scope_loop(state, &(Scope){.name = "column", .location = update->location, .trips = job->plan.columns->trips},
                    dim + 2, body);
  return scope_loop(state, &(Scope){.name = "row", .location = update->location, .trips = job->plan.rows->trips},
                    dim + 1, body);
}

static SetList disjoint_parts(State *state, __isl_take isl_set *set) {
  return set_parts(state->arena, KEEP(state->arena, isl_set_make_disjoint(set_tidy(set))));
}

static const Scope *finish_block(Delay *job) {
  State *state = job->state;
  const Scope *all = NULL;
  for (int pick = 0; pick < job->picked.count; pick++) all = scope_pair(state, all, finish_picked_rows(job, pick));
  isl_set *lacking =
      isl_set_subtract(within_block(job, job->dim + 1, state_universe(state, job->dim + 4)), COPY(job->delayed));
  lacking = KEEP(state->arena, isl_set_eliminate(lacking, isl_dim_set, job->dim + 1, 1));
  all = scope_pair(
      state, all, finish_rest(job, KEEP(state->arena, set_tidy(isl_set_intersect(COPY(job->delayed), COPY(lacking))))));
  isl_set *full = KEEP(state->arena, set_tidy(isl_set_subtract(COPY(job->delayed), COPY(lacking))));
  isl_set *touched =
      within_block(job, job->dim + 1, isl_set_eliminate(COPY(job->delayed), isl_dim_set, job->dim + 1, 1));
  SetList parts = disjoint_parts(state, COPY(full)), fewer = disjoint_parts(state, touched);
  if (fewer.count < parts.count) parts = fewer;
  job->is_product = true;
  EACH(part, parts)
    EACH(update, job->plan.updates) all = scope_pair(state, all, multiply(job, update, part, full));
  job->is_product = false;
  return in_loop(job, "block", job->dim + 1, 1, all);
}

/* ---- Around the loop ---- */

/* A product also reads the factors of elements that miss a step. */
static const Scope *clear_notes(const Delay *job, int factor, isl_set *rows) {
  int dim = job->dim, depth = dim + 2;
  bool is_by_column = job->plan.factors.items[factor].is_by_column;
  View view = {depth, .column = counter(job, depth, dim + 1)};
  isl_set *all = is_by_column ? seen_from(job, job->delayed, view) : set_at_depth(COPY(rows), depth);
  const Memlet *note = memlet_of_counters(job->state, job->notes.items[factor], depth, (int[]){dim, dim + 1});
  const Scope *zero = assign(job, within_block(job, dim + !is_by_column, all), note,
                             expr_constant(job->state, note->container->type, 0), NULL);
  return zero ? in_element_loops(job->state, zero->tasklet, dim) : NULL;
}

static const Scope *start(const Delay *job) {
  State *state = job->state;
  int dim = job->dim;
  isl_set *runs = KEEP(state->arena, set_at_depth(COPY(job->plan.elements), dim));
  isl_set *rows = isl_aff_lt_set(state_counter(state, dim + 1, dim), state_affine(state, job->plan.row_count, dim + 1));
  rows = isl_set_intersect(isl_set_lower_bound_si(rows, isl_dim_set, dim, 0), set_at_depth(COPY(runs), dim + 1));
  const Expr *first = expr_constant(state, INDEX_TYPE, (uint64_t)job->plan.first_step);
  const Scope *clear =
      assign(job, COPY(KEEP(state->arena, rows)), memlet_of_counters(state, job->due, dim + 1, &dim), first, NULL);
  clear = in_loop(job, "row", dim, job->plan.rows->trips, clear);
  for (int f = 0; f < job->notes.count; f++) clear = scope_pair(state, clear, clear_notes(job, f, rows));
  return scope_pair(state, clear,
                    job->stop ? assign(job, COPY(runs), memlet_create(state, job->stop, NULL), first, NULL) : NULL);
}

/* The loop has been left in the step `stop`, with the earlier ones of its block still to be taken. */
static const Scope *finish_stopped_block(const Delay *job) {
  State *state = job->state;
  int dim = job->dim, depth = dim + 3;
  const Expr *stop = expr_read(state, memlet_create(state, job->stop, NULL));
  const Expr *taken =
      expr_binary(state, OP_SUB, stop, expr_constant(state, INDEX_TYPE, (uint64_t)job->plan.first_step));
  const Expr *left = expr_binary(state, OP_SREM, taken, expr_constant(state, INDEX_TYPE, (uint64_t)job->steps)),
             *base = expr_binary(state, OP_SUB, stop, left);
  View view = {depth, .place = counter(job, depth, dim), .row = counter(job, depth, dim + 1),
               .column = counter(job, depth, dim + 2)};
  isl_set *box = KEEP(state->arena, seen_from(job, job->delayed, view));
  const Expr *place = index_of(job, view.place);
  const Expr *is_missed =
      expr_both(state, is_delayed(job, depth, base, place, index_of(job, view.row), index_of(job, view.column)),
                is_due(job, expr_binary(state, OP_ADD, base, place), at(job, view.row)));
  const Scope *updates = in_loop(job, "row", dim + 1, job->plan.rows->trips,
                                 in_loop(job, "column", dim + 2, job->plan.columns->trips,
                                         update_in_place(job, COPY(box), view, at(job, view.row), is_missed)));
  const Expr *is_over =
      expr_compare(state, COMPARE_GREATER | COMPARE_EQUAL, index_of(job, counter(job, dim + 1, dim)), left);
  const Scope *exit = assign(job, set_at_depth(COPY(box), dim + 1), NULL, NULL, is_over);
  Scope steps = {
      .loop = LOOP_WHILE, .name = "missed", .location = job->plan.loop->location, .trips = 1, .is_settled = true};
  return scope_loop(state, &steps, dim, scope_pair(state, exit, updates));
}

static Container *new_array(const Delay *job, Type type, int rank, const char *what) {
  const char *matrix = job->plan.updates.items[0]->write->container->name;
  return state_add_container(job->state, STORAGE_TRANSIENT, type, rank,
                             arena_format(job->state->arena, "%s.%s", matrix, what));
}

static void add_storage(Delay *job) {
  Arena *arena = job->state->arena;
  Container *due = new_array(job, INDEX_TYPE, 1, "due");
  due->extent[0] = job->plan.row_count;
  job->due = due;
  EACH(factor, job->plan.factors) {
    Container *notes = new_array(job, factor.value->type, 2, "factors");
    notes->extent[0] = factor.is_by_column ? NULL : job->plan.row_count;
    PUSH(arena, job->notes, notes);
  }
  for (int pick = 0; pick < job->plan.picks.count; pick++)
    PUSH(arena, job->picked, new_array(job, INDEX_TYPE, 1, "picked"));
  if (job->plan.loop->loop == LOOP_WHILE) job->stop = new_array(job, INDEX_TYPE, 0, "stop");
}

Outcome delay_updates(State *state, const Scope *loop, int steps) {
  Delay job = {.state = state, .dim = loop->depth, .steps = steps};
  const char *problem = find_elimination(state, loop, &job.plan);
  if (problem) return refused(problem);
  job.delayed = find_delayed(&job);
  if (!job.delayed || set_is_empty(job.delayed)) return refused("none of its updates can wait");
  /* `is_delayed` tests these two sets by their constraints. */
  if (!has_plain_parts(state, job.delayed) || !has_plain_parts(state, delayed_rows(&job)))
    return refused("its bounds have no simple shape");
  add_storage(&job);
  job.is_in_while = lies_in_while_loop(state, loop);
  const Scope *before = start(&job);
  job.is_in_while |= loop->loop == LOOP_WHILE;
  const Scope *body = NULL;
  for (int item = 0; item < loop->children.count; item++) {
    const Scope *child = loop->children.items[item];
    for (int pick = 0; pick < job.picked.count; pick++)
      if (job.plan.picks.items[pick].item == item) body = scope_pair(state, body, prepare_row(&job, pick));
    if (child->tasklet && !child->tasklet->write) {
      const Expr *step = index_of(&job, counter(&job, job.dim + 1, job.dim));
      body = scope_pair(state, body,
                        assign(&job, COPY(child->tasklet->domain), memlet_create(state, job.stop, NULL), step,
                               child->tasklet->predicate));
    }
    if (item == job.plan.item) child = scope_pair(state, note_factors(&job, true), prompt_updates(&job));
    body = scope_pair(state, body, child);
  }
  Scope settled = *loop;
  settled.is_settled = true;
  loop = scope_loop(state, &settled, loop->depth, scope_pair(state, body, finish_block(&job)));
  return (Outcome){
      .result = scope_pair(state, scope_pair(state, before, loop), job.stop ? finish_stopped_block(&job) : NULL)};
}
