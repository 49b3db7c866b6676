/* Recognizes an elimination. Its updates combine each element with factors of its row and of its column. All else that
 * touches the matrix keeps to a column that the step names, or to one row, which data may pick. */
#include "delay.h"
#include "sluice/invariants.h"

#include <stdlib.h>

static bool is_matrix(const Elimination *job, const Container *container) {
  EACH(update, job->updates)
    if (update->write->container == container) return true;
  return false;
}

/* The subscript, if it follows that counter one by one and the other not at all. */
static isl_aff *following(State *state, Subscript subscript, int dim, int other) {
  isl_aff *aff = subscript.computed ? NULL : KEEP(state->arena, pw_aff_single(subscript.affine));
  return aff_is_linear(aff) && aff_coefficient(aff, dim) == 1 && !aff_coefficient(aff, other) ? aff : NULL;
}

static bool are_plain_updates(Elimination *job) {
  const Tasklet *first = job->updates.items[0];
  int dim = job->rows->depth;
  Table written = {0};
  EACH(update, job->updates) {
    const Memlet *write = update->write;
    if (!tasklet_is_widenable(update) || update->predicate || update->errno_effect || write->container->rank != 2 ||
        write->container->is_value || write->container->base_count > 1 ||
        !table_add(job->state->arena, &written, write->container) || !tasklet_reads(update, write->container) ||
        !set_is_equal(update->domain, first->domain))
      return false;
    isl_aff *row = following(job->state, write->subscripts[0], dim, dim + 1),
            *column = following(job->state, write->subscripts[1], dim + 1, dim);
    if (update == first) job->row = row, job->column = column;
    if (!row || !column || isl_aff_plain_is_equal(row, job->row) != isl_bool_true ||
        isl_aff_plain_is_equal(column, job->column) != isl_bool_true)
      return false;
  }
  return true;
}

bool has_plain_parts(State *state, isl_set *set) {
  SetList parts = set_parts(state->arena, set);
  EACH(part, parts)
    if (!set_is_polyhedron(part)) return false;
  return true;
}

static isl_set *without_dim(isl_set *set, int dim) { return isl_set_eliminate(COPY(set), isl_dim_set, dim, 1); }

/* Each step must update the same columns in all its rows. */
static bool find_elements(Elimination *job) {
  State *state = job->state;
  int dim = job->rows->depth, depth = dim + 2;
  isl_multi_aff *to_element = state_coordinates(state, depth, depth);
  to_element = isl_multi_aff_set_at(isl_multi_aff_set_at(to_element, dim, COPY(job->row)), dim + 1, COPY(job->column));
  isl_set *all = job->elements = KEEP(
      state->arena, set_tidy(isl_set_apply(COPY(job->updates.items[0]->domain), isl_map_from_multi_aff(to_element))));
  if (!has_plain_parts(state, all)) return false;
  if (!val_to_int(isl_set_dim_min_val(COPY(all), dim - 1), &job->first_step) || llabs(job->first_step) > INT16_MAX ||
      !set_is_equal(all, KEEP(state->arena, isl_set_intersect(without_dim(all, dim), without_dim(all, dim + 1)))))
    return false;
  PieceList lasts = pw_aff_pieces(state->arena, KEEP(state->arena, isl_set_dim_max(COPY(all), dim)));
  EACH(last, lasts) {
    const Poly *count = state_poly(state, KEEP(state->arena, isl_aff_add_constant_si(COPY(last.value), 1)));
    if (!count) continue;
    isl_set *within = isl_aff_lt_set(state_counter(state, depth, dim), state_affine(state, count, depth));
    if (set_is_subset(all, KEEP(state->arena, isl_set_lower_bound_si(within, isl_dim_set, dim, 0))))
      job->row_count = count;
  }
  return job->row_count != NULL;
}

/* Whether `scope` writes what the value reads, in one iteration of the loops around it. */
static bool is_changed_in(State *state, const Scope *scope, const Tasklet *reader, const Expr *value) {
  ExprList nodes = expr_nodes(state, value);
  TaskletList writers = scope_tasklets(state, scope);
  EACH(node, nodes)
    EACH(writer, writers) {
      if (!node->memlet || !tasklet_writes(writer, node->memlet->container)) continue;
      isl_map *pairs = writes_meeting(state, writer, reader, node->memlet);
      if (!map_was_empty(map_equate_outer(pairs, scope->depth))) return true;
    }
  return false;
}

static bool find_factors(Elimination *job, const Tasklet *update, const Expr *expr, Table *seen) {
  State *state = job->state;
  if (expr->memlet == update->write || expr->kind == EXPR_CONSTANT || expr->symbol ||
      !table_add(state->arena, seen, expr))
    return true;
  bool is_by_row = expr_uses_dim(state, expr, job->rows->depth),
       is_by_column = expr_uses_dim(state, expr, job->columns->depth);
  if (!is_by_row || !is_by_column) {
    PUSH(state->arena, job->factors, (Factor){expr, is_by_column});
    return !is_changed_in(state, is_by_column ? job->rows : job->columns, update, expr);
  }
  bool is_found = expr->op && expr->op != OP_CHOOSE && expr->op != OP_AND_THEN && expr->op != OP_OR_ELSE;
  for (int i = 0; is_found && i < expr->count; i++) is_found = find_factors(job, update, expr->operands[i], seen);
  return is_found;
}

static bool keeps_to_column(Elimination *job, const Memlet *memlet, int depth) {
  State *state = job->state;
  int dim = job->loop->depth;
  Subscript subscript = memlet->subscripts[1];
  isl_aff *column = subscript.computed ? NULL : KEEP(state->arena, pw_aff_single(subscript.affine));
  if (!aff_is_linear(column) || llabs(aff_coefficient(column, dim)) > 1 ||
      isl_aff_involves_dims(column, isl_dim_in, dim + 1, depth - dim - 1) != isl_bool_false)
    return false;
  column = KEEP(state->arena, isl_aff_drop_dims(COPY(column), isl_dim_in, dim + 1, depth - dim - 1));
  EACH(known, job->columns_in_use)
    if (isl_aff_plain_is_equal(known, column) == isl_bool_true) return true;
  PUSH(state->arena, job->columns_in_use, column);
  return true;
}

/* Whether the items from `first` to `last` leave the row as it is. */
static bool stays_the_same(const Elimination *job, const Expr *row, int first, int last) {
  ExprList nodes = expr_nodes(job->state, row);
  EACH(node, nodes)
    for (int i = first; i <= last; i++)
      if (node->op == OP_FREEZE || node->callee ||
          (node->memlet && (is_matrix(job, node->memlet->container) ||
                            scope_writes(job->loop->children.items[i], node->memlet->container))))
        return false;
  return true;
}

static bool keeps_to_row(Elimination *job, int item, const Tasklet *user, const Memlet *memlet, bool is_certain) {
  State *state = job->state;
  int depth = job->loop->depth + 1;
  const Expr *row = subscript_expr(state, memlet, 0);
  bool may_go_ahead = is_harmless(state, user->domain, row);
  if (expr_dims(state, row) >> depth || !stays_the_same(job, row, item, item) || !(is_certain || may_go_ahead))
    return false;
  row = expr_at_depth(state, row, user->depth, depth);
  isl_set *steps = KEEP(state->arena, set_at_depth(COPY(user->domain), depth));
  for (Pick *pick = job->picks.items; pick < job->picks.items + job->picks.count; pick++) {
    if (pick->row != row || !stays_the_same(job, row, pick->item, item) ||
        !(may_go_ahead || set_is_subset(steps, pick->steps)))
      continue;
    pick->steps = KEEP(state->arena, set_tidy(isl_set_union(COPY(pick->steps), COPY(steps))));
    return true;
  }
  PUSH(state->arena, job->picks, (Pick){item, row, steps});
  return true;
}

/* A row is brought up to date with the steps before, so it must be used before this step's updates. Their own factors
 * are. */
static bool keeps_to_lines(Elimination *job, int item, const Site *site) {
  const Tasklet *user = site->tasklet;
  bool is_update = false, is_in_while = false;
  for (int d = job->loop->depth + 1; d < user->depth; d++) is_in_while |= site->loops[d]->loop == LOOP_WHILE;
  EACH(update, job->updates) is_update |= update == user;
  GuardedMemletList memlets = guarded_memlets(job->state, user);
  EACH(guarded, memlets) {
    const Memlet *memlet = guarded.memlet;
    if (!is_matrix(job, memlet->container) || (is_update && memlet == user->write) ||
        keeps_to_column(job, memlet, user->depth))
      continue;
    bool is_in_time =
        item < job->item || (is_update && !is_changed_in(job->state, job->rows, user, expr_read(job->state, memlet)));
    if (!is_in_time || !keeps_to_row(job, item, user, memlet, !guarded.condition && !is_in_while)) return false;
  }
  return true;
}

const char *find_elimination(State *state, const Scope *loop, Elimination *job) {
  enum { MAX_PICKS = 4, MAX_COLUMNS = 4 };
  const Site *site = hottest_site(state, loop);
  int dim = loop->depth;
  if (site->tasklet->depth != dim + 3 || !scope_is_innermost(site->loops[dim + 2]))
    return "its busiest statement lies in no two loops inside it";
  *job = (Elimination){state, loop, site->loops[dim + 1], site->loops[dim + 2], .item = site->position[dim + 1]};
  job->updates = scope_tasklets(state, job->columns);
  if (job->rows->loop != LOOP_COUNTED || job->columns->loop != LOOP_COUNTED || !are_plain_updates(job) ||
      !find_elements(job))
    return "it does not update whole rows of a matrix";
  Table seen = {0};
  EACH(update, job->updates)
    if (!find_factors(job, update, update->value, &seen))
      return "its updates use more than factors of a row and of a column";
  for (int item = 0; item < loop->children.count; item++) {
    const Scope *child = loop->children.items[item];
    if ((item > job->item || loop->loop != LOOP_WHILE) && child->tasklet && !child->tasklet->write)
      return "it may end after a step's updates";
    SiteList users = scope_sites(state, child);
    EACH(user, users) {
      if (!user->tasklet->write && !child->tasklet && user->loops[user->tasklet->depth - 1]->loop != LOOP_WHILE)
        return "it may end within an inner loop";
      if (!keeps_to_lines(job, item, user)) return "it uses more of the matrix than single rows and columns";
    }
  }
  return job->picks.count > MAX_PICKS || job->columns_in_use.count > MAX_COLUMNS ? "it uses too many rows or columns"
                                                                                 : NULL;
}
