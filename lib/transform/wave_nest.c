/* Brings a nest into the form that a wavefront needs, in which the rows share no variable. A sum or an extremum that
 * commutes gets a part in each row. Whatever else runs through all rows, such as an ordered sum or the search for the
 * best cell, becomes a follower: it takes its terms from buffers once a band is done. */
#include "wave.h"

const Scope *columns_of(State *state, const Scope *rows) {
  const Site *hottest = hottest_site(state, rows);
  const Scope *columns = hottest->tasklet->depth == rows->depth + 2 ? hottest->loops[rows->depth + 1] : NULL;
  return columns && columns->loop == LOOP_COUNTED && scope_is_innermost(columns) ? columns : NULL;
}

static bool is_shared_by_rows(State *state, const Tasklet *tasklet, const Scope *columns) {
  return memlet_is_affine(tasklet->write) && !(memlet_dims(state, tasklet->write) >> (columns->depth - 1));
}

/* ---- Parts ---- */

static bool can_have_parts(State *state, const Scope *columns, const Tasklet *update) {
  const Container *total = update->write->container;
  if (!update->may_commute || total->storage == STORAGE_MEMORY || !is_shared_by_rows(state, update, columns))
    return false;
  EACH(child, columns->children)
    if (child->tasklet != update && scope_uses(child, total)) return false;
  return true;
}

static const Scope *once_in_row(State *state, const Tasklet *model, const Memlet *write, const Expr *value) {
  Tasklet each = {model->domain, write, value, .location = model->location};
  if (write == model->write) each.update = model->update, each.may_commute = true;
  return scope_tasklet(state, tasklet_project(state, tasklet_create(state, each), model->depth - 1));
}

/* What stands in the place of the inner loop. */
static const Scope *with_parts_in_rows(State *state, const Scope *columns, const Scope **before, const Scope **after) {
  TaskletList tasklets = scope_tasklets(state, columns);
  EACH(update, tasklets) {
    if (!can_have_parts(state, columns, update)) continue;
    const Container *total = update->write->container;
    const Container *parts =
        state_add_value(state, total->type, columns->depth, arena_format(state->arena, "%s.part", total->name));
    const Memlet *part = memlet_of_counters(state, parts, update->depth, NULL);
    const Expr *sum = expr_binary(state, update->update, expr_read(state, update->write), expr_read(state, part));
    *before =
        scope_pair(state, *before, once_in_row(state, update, part, expr_identity(state, update->update, total->type)));
    *after = scope_pair(state, *after, once_in_row(state, update, update->write, sum));
    columns = scope_replace_tasklet(state, columns, update,
                                    scope_tasklet(state, tasklet_exchange(state, update, update->write, part)));
  }
  return columns;
}

/* ---- Followers ---- */

typedef struct {
  State *state;
  const Scope *columns;
  Table locals; /* The values that belong to one iteration of that. */
  Table shared; /* The containers that followers write. */
  const Tasklet *tasklet;
  ScopeList items;
  Table terms;
  ContainerList buffers;
} Detaching;

static bool reads_shared(const Detaching *job, ExprList nodes) {
  EACH(node, nodes)
    if (node->memlet && table_get(&job->shared, node->memlet->container)) return true;
  return false;
}

static bool is_follower(const Detaching *job, const Tasklet *tasklet) {
  return table_get(&job->shared, tasklet->write->container) != NULL;
}

static void find_shared(Detaching *job, const Scope *rows, const Scope *columns) {
  State *state = job->state;
  TaskletList tasklets = scope_tasklets(state, rows);
  /* Beside the inner loop, such a write may just as well begin a row that is used again. */
  EACH(tasklet, tasklets)
    if (is_shared_by_rows(state, tasklet, columns) &&
        (tasklet->depth > columns->depth || !tasklet->write->container->rank))
      table_add(state->arena, &job->shared, tasklet->write->container);
  for (bool has_grown = true; has_grown;) {
    has_grown = false;
    EACH(tasklet, tasklets)
      if (reads_shared(job, tasklet->nodes))
        has_grown |= table_add(state->arena, &job->shared, tasklet->write->container);
  }
}

/* Moves the largest parts of the expression that need no follower into buffers, as far as they are always evaluated. */
static const Expr *with_terms_in_buffers(Detaching *job, const Expr *expr) {
  State *state = job->state;
  if (!expr || table_get(&job->terms, expr)) return expr ? table_get(&job->terms, expr) : NULL;
  ExprList nodes = expr_nodes(state, expr);
  bool reads = false;
  EACH(node, nodes) reads |= node->memlet != NULL;
  const Expr *result = expr;
  if (reads_shared(job, nodes) && expr->op) {
    bool is_lazy = expr->op == OP_CHOOSE || expr->op == OP_AND_THEN || expr->op == OP_OR_ELSE;
    Expr model = *expr;
    for (int i = 0; i < (is_lazy ? 1 : expr->count); i++)
      model.operands[i] = with_terms_in_buffers(job, expr->operands[i]);
    result = expr_operation(state, model);
  } else if (reads && !reads_shared(job, nodes)) {
    const Tasklet *user = job->tasklet;
    const Memlet *buffer =
        memlet_of_counters(state, state_add_value(state, expr->type, user->depth, "buffer"), user->depth, NULL);
    PUSH(
        state->arena, job->items,
        scope_tasklet(state, tasklet_create(state, (Tasklet){user->domain, buffer, expr, .location = user->location})));
    PUSH(state->arena, job->buffers, buffer->container);
    result = expr_read(state, buffer);
  }
  table_put(state->arena, &job->terms, expr, result);
  return result;
}

static const Scope *with_buffers(Detaching *job, const Scope *columns) {
  State *state = job->state;
  EACH(child, columns->children) {
    const Tasklet *tasklet = child->tasklet;
    bool shares_terms =
        job->tasklet && is_follower(job, job->tasklet) && set_is_equal(job->tasklet->domain, tasklet->domain);
    if (!shares_terms) job->terms = (Table){0};
    job->tasklet = tasklet;
    Tasklet model = {tasklet->domain, tasklet->write, tasklet->value, tasklet->predicate,
                     .location = tasklet->location};
    if (is_follower(job, tasklet) && !tasklet->errno_effect) {
      model.predicate = with_terms_in_buffers(job, model.predicate);
      if (!model.predicate) model.value = with_terms_in_buffers(job, model.value);
      tasklet = tasklet_create(state, model);
    }
    PUSH(state->arena, job->items, scope_tasklet(state, tasklet));
  }
  return scope_with_children(state, columns, job->items);
}

/* ---- Conditions ---- */

/* Whether the tasklet is the first to write a variable that belongs to one iteration. */
static bool begins_variable(const Detaching *job, const Tasklet *tasklet) {
  const Container *variable = tasklet->write->container;
  const Scope *columns = job->columns;
  if (!table_get(&job->locals, variable)) return false;
  for (const Scope **child = columns->children.items; (*child)->tasklet != tasklet; child++)
    if (scope_writes(*child, variable) &&
        !set_was_empty(isl_set_intersect(COPY((*child)->tasklet->domain), COPY(tasklet->domain))))
      return false;
  return true;
}

/* A variable may be written again with the value that it has, and so may an element that is written anyway. */
static const Scope *without_predicate(State *state, const Tasklet *tasklet, void *user) {
  const Detaching *job = user;
  const Container *target = tasklet->write->container;
  if (!tasklet->predicate || !scope_reads(job->columns, target) || is_follower(job, tasklet) ||
      (target->storage == STORAGE_MEMORY && !is_written_anyway(state, tasklet)))
    return scope_tasklet(state, tasklet);
  const Expr *old =
      begins_variable(job, tasklet) ? expr_constant(state, target->type, 0) : expr_read(state, tasklet->write);
  const Expr *value = expr_choice(state, OP_CHOOSE, tasklet->predicate, tasklet->value, old);
  return scope_tasklet(
      state, tasklet_create(state, (Tasklet){tasklet->domain, tasklet->write, value, .location = tasklet->location}));
}

static const Scope *keep_side(State *state, const Tasklet *tasklet, void *user) {
  const Detaching *job = user;
  return is_follower(job, tasklet) ? NULL : scope_tasklet(state, tasklet);
}

static const Scope *keep_followers(State *state, const Tasklet *tasklet, void *user) {
  return keep_side(state, tasklet, user) ? NULL : scope_tasklet(state, tasklet);
}

WaveNest prepare_wave(State *state, const Scope *rows) {
  const Scope *written = columns_of(state, rows), *before = NULL, *after = NULL;
  const Scope *columns = with_parts_in_rows(state, written, &before, &after);
  Detaching job = {state, .columns = columns};
  ContainerList locals = values_by_counters(state, written, 3U << rows->depth);
  EACH(local, locals) table_add(state->arena, &job.locals, local);
  find_shared(&job, scope_replace(state, rows, written, columns), columns);
  columns = with_buffers(&job, scope_map(state, columns, 0, without_predicate, &job));
  WaveNest nest = {
      .whole = scope_replace(state, rows, written, scope_pair(state, scope_pair(state, before, columns), after))};
  nest.leaders = scope_map(state, nest.whole, 0, keep_side, &job);
  nest.followers = scope_map(state, nest.whole, 0, keep_followers, &job);
  nest.buffers = job.buffers;
  EACH(local, locals)
    if (!scope_uses(nest.followers, local)) PUSH(state->arena, nest.locals, local);
  return nest;
}
