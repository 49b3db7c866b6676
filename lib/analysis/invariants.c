/* Restates a value so that it can be computed before a loop: with the definitions of the variables that it reads.
 *
 *   for i: for k: { v[i, k] = 2 * w[k]; … exp(v[i, k]) }     gives, for the loop over i,     exp(2 * w[k]) */
#include "sluice/invariants.h"

static const Tasklet *only_writer(State *state, const Container *container) {
  const Tasklet *writer = NULL;
  TaskletList tasklets = scope_tasklets(state, state->root);
  EACH(tasklet, tasklets) {
    if (writer && tasklet_writes(tasklet, container)) return NULL;
    if (tasklet_writes(tasklet, container)) writer = tasklet;
  }
  return writer;
}

const Tasklet *definition_of(State *state, const Container *container) {
  const Tasklet *writer =
      container->is_value && container->storage == STORAGE_TRANSIENT ? only_writer(state, container) : NULL;
  return writer && writer->depth == container->rank && !tasklet_reads(writer, container) &&
                 writer->write == memlet_of_counters(state, container, writer->depth, NULL)
             ? writer
             : NULL;
}

isl_multi_aff *instance_behind(State *state, const Memlet *memlet, int depth) {
  isl_multi_aff *instance = state_coordinates(state, depth, memlet->container->rank);
  for (int d = 0; instance && d < memlet->container->rank; d++) {
    isl_aff *counter = memlet->subscripts[d].computed ? NULL : pw_aff_single(memlet->subscripts[d].affine);
    instance = counter ? isl_multi_aff_set_at(instance, d, counter) : isl_multi_aff_free(instance);
  }
  return KEEP(state->arena, instance);
}

static const Expr *defined_value(Invariance *job, const Memlet *memlet) {
  State *state = job->state;
  const Tasklet *user = job->user, *writer = definition_of(state, memlet->container);
  if (!writer) return NULL;
  /* What was written in an earlier run of the loop had other operands. A call that stays must keep its effect. */
  if (job->loop && (writer->errno_effect || writer->depth > user->depth ||
                    memlet != memlet_of_counters(state, memlet->container, user->depth, NULL)))
    return NULL;
  isl_multi_aff *instance = instance_behind(state, memlet, user->depth);
  if (!instance) return NULL;
  isl_set *written = KEEP(state->arena, isl_set_preimage_multi_aff(COPY(writer->domain), COPY(instance)));
  job->is_speculative |= (writer->may_be_cut && !user->may_be_cut) || !set_is_subset(user->domain, written) ||
                         (writer->predicate && expr_pull_back(state, writer->predicate, instance) != user->predicate);
  return invariant_form(job, expr_pull_back(state, writer->value, instance));
}

/* Whether the guard can read the array, and finds there what the loops will. */
static bool is_input(State *state, const Container *array) {
  for (int bank = 0; bank < array->base_count; bank++)
    if (array->bases[bank]->kind == SYMBOL_ALLOCATION) return false;
  return array->storage == STORAGE_MEMORY && !scope_writes(state->lifted, array) && !scope_writes(state->root, array) &&
         (!array->rows || (!array->rows->may_see.count && is_input(state, array->rows)));
}

static bool moves(const Invariance *job, isl_pw_aff *index) {
  return job->loop && pw_aff_uses_dim(index, job->loop->depth);
}

static const Expr *invariant_read(Invariance *job, const Memlet *memlet) {
  const Container *container = memlet->container;
  if (job->loop ? scope_writes(job->loop, container) : !is_input(job->state, container))
    return defined_value(job, memlet);
  Subscript subscripts[MAX_RANK];
  for (int d = 0; d < container->rank; d++) {
    Subscript old = memlet->subscripts[d];
    subscripts[d] = (Subscript){old.affine, old.computed ? invariant_form(job, old.computed) : NULL};
    if (moves(job, old.affine) || (old.computed && !subscripts[d].computed)) return NULL;
  }
  return expr_read(job->state, memlet_create(job->state, container, subscripts));
}

static isl_pw_aff *counter_in(const Expr *expr) { return (expr->op == OP_TRUNC ? expr->operands[0] : expr)->index; }

/* The difference of two counters may be fixed though both move, as that of a window and its centre is. */
static const Expr *difference_of_counters(State *state, const Expr *expr) {
  if (expr->op != OP_SUB || !counter_in(expr->operands[0]) || !counter_in(expr->operands[1])) return expr;
  isl_pw_aff *difference = isl_pw_aff_sub(COPY(counter_in(expr->operands[0])), COPY(counter_in(expr->operands[1])));
  return expr_convert(state, expr_index(state, difference), expr->type);
}

static const Expr *restate(Invariance *job, const Expr *expr) {
  if (expr->memlet) return invariant_read(job, expr->memlet);
  if (expr->index) return moves(job, expr->index) ? NULL : expr;
  if (expr->symbol && !job->loop && (expr->symbol->kind == SYMBOL_ALLOCATION || expr->symbol->kind == SYMBOL_INSPECTED))
    return NULL;
  /* Each evaluation of a freeze may give another value. */
  if (expr->op == OP_FREEZE || is_ordered(expr->callee)) return NULL;
  Expr model = *expr;
  for (int i = 0; i < expr->count; i++)
    if (!(model.operands[i] = invariant_form(job, expr->operands[i]))) return NULL;
  return expr->op ? expr_operation(job->state, model) : expr;
}

const Expr *invariant_form(Invariance *job, const Expr *expr) {
  if (!table_add(job->state->arena, &job->seen, expr)) return table_get(&job->forms, expr);
  const Expr *form = restate(job, difference_of_counters(job->state, expr));
  table_put(job->state->arena, &job->forms, expr, form);
  return form;
}

const Expr *invariant_condition(Invariance *job, const Expr *predicate) {
  if (!predicate) return NULL;
  const Expr *whole = invariant_form(job, predicate);
  job->is_speculative |= !whole;
  if (whole || predicate->op != OP_AND_THEN) return whole;
  const Expr *first = invariant_form(job, predicate->operands[0]);
  return first ? expr_both(job->state, first, invariant_condition(job, predicate->operands[1]))
               : invariant_condition(job, predicate->operands[0]);
}

bool is_harmless(State *state, isl_set *instances, const Expr *expr) {
  ExprList nodes = expr_nodes(state, expr);
  EACH(node, nodes) {
    const Container *read = node->memlet ? node->memlet->container : NULL;
    bool is_value = read && read->is_value && memlet_is_affine(node->memlet);
    if ((read && !is_value && !is_safe_read(state, instances, node->memlet)) ||
        (node->op >= OP_SDIV && node->op <= OP_UREM &&
         (node->operands[1]->kind != EXPR_CONSTANT || expr_signed_value(node->operands[1]) <= 0)))
      return false;
  }
  return true;
}
