/* Decides whether the iterations of a loop can run at the same time. They may share an element only to read it, or
 * only to update it in ways that commute, or only if an index array has duplicates. errno is no obstacle: lowering
 * keeps the value of the latest iteration. */
#include "sluice/threads.h"

bool holds_threads(const Scope *scope) {
  if (!scope) return false;
  EACH(child, scope->children)
    if (holds_threads(child)) return true;
  return scope->is_threaded;
}

bool is_uneven(State *state, const Scope *loop) {
  const Tasklet *hottest = hottest_site(state, loop)->tasklet;
  if (!tasklet_always_runs(hottest)) return true;
  isl_set *counters = set_at_depth(set_at_depth(COPY(hottest->domain), loop->depth + 1), hottest->depth);
  isl_set *even = isl_set_intersect(isl_set_eliminate(COPY(hottest->domain), isl_dim_set, loop->depth, 1), counters);
  return !set_is_subset(KEEP(state->arena, even), hottest->domain);
}

/* Whether an instance of `b` touches an element that one of `a` writes in another iteration. */
static bool collides(State *state, const Scope *loop, const Tasklet *a, const Tasklet *b) {
  AccessList own = tasklet_accesses(state, a), others = tasklet_accesses(state, b);
  EACH(other, others) {
    if (other.memlet->container != a->write->container || (!other.is_write && other.memlet == b->write)) continue;
    isl_map *pairs =
        isl_map_apply_range(COPY(own.items[own.count - 1].relation), isl_map_reverse(COPY(other.relation)));
    pairs = map_equate_outer(pairs, loop->depth);
    KEEP(state->arena, pairs);
    if (!map_was_empty(isl_map_order_lt(COPY(pairs), isl_dim_in, loop->depth, isl_dim_out, loop->depth)) ||
        !map_was_empty(isl_map_order_gt(COPY(pairs), isl_dim_in, loop->depth, isl_dim_out, loop->depth)))
      return true;
  }
  return false;
}

static Obstacle find_collision(State *state, const Scope *loop, TaskletList tasklets, const Container *container) {
  EACH(a, tasklets)
    if (tasklet_writes(a, container))
      EACH(b, tasklets)
        if ((tasklet_reads(b, container) || tasklet_writes(b, container)) && collides(state, loop, a, b))
          return (Obstacle){a, b, container};
  return (Obstacle){0};
}

/* The greatest value of an integer that is known to be small and not negative, or else -1. */
static int64_t small_bound(const Expr *expr) {
  enum { SMALL = 1 << 16 };
  if (expr->kind == EXPR_CONSTANT)
    return expr_signed_value(expr) >= 0 && expr_signed_value(expr) <= SMALL ? expr_signed_value(expr) : -1;
  if (expr->count != 1 && expr->count != 2) return -1;
  int bits = expr->operands[0]->type.bits;
  int64_t a = small_bound(expr->operands[0]), b = expr->count == 2 ? small_bound(expr->operands[1]) : -1, bound = -1;
  int64_t shift = b >= 0 && expr->operands[1]->kind == EXPR_CONSTANT && b < bits ? b : -1;
  switch (expr->op) {
  case OP_ZEXT: return a >= 0 ? a : bits <= 16 ? ((int64_t)1 << bits) - 1 : -1;
  case OP_SEXT:
  case OP_TRUNC: bound = a; break;
  case OP_AND:
  case OP_UMIN: bound = a < 0 ? b : b < 0 ? a : MIN(a, b); break;
  case OP_UREM: bound = b - 1; break;
  case OP_ADD: bound = a < 0 || b < 0 ? -1 : a + b; break;
  case OP_MUL: bound = a < 0 || b < 0 ? -1 : a * b; break;
  case OP_LSHR:
    if (shift > 0) bound = a >= 0 ? a >> shift : bits - shift <= 16 ? ((int64_t)1 << (bits - shift)) - 1 : -1;
    break;
  default: break;
  }
  return bound >= 0 && bound < SMALL && !(bound >> (expr->type.bits - 1)) ? bound : -1;
}

/* The elements that the tasklet may write. A subscript that depends on data is bounded by its type or its mask. */
static __isl_give isl_set *updated_elements(State *state, const Tasklet *tasklet) {
  isl_map *relation = memlet_relation(state, tasklet->write, tasklet->domain);
  int rank = tasklet->write->container->rank;
  for (int d = 0; d < rank; d++) {
    Subscript subscript = tasklet->write->subscripts[d];
    int64_t bound = subscript.computed ? small_bound(subscript.computed) : -1;
    if (bound < 0) continue;
    isl_pw_aff *element = isl_pw_aff_from_aff(state_counter(state, rank, d));
    isl_pw_aff *last = isl_pw_aff_add_constant_val(COPY(subscript.affine), isl_val_int_from_si(state->isl, bound));
    relation = isl_map_intersect(relation, isl_pw_aff_le_map(COPY(subscript.affine), COPY(element)));
    relation = isl_map_intersect(relation, isl_pw_aff_ge_map(last, element));
  }
  return isl_map_range(relation);
}

static bool reads_elsewhere(const Tasklet *tasklet, const Container *container) {
  EACH(node, tasklet->nodes)
    if (node->memlet && node->memlet->container == container && node->memlet != tasklet->write) return true;
  return false;
}

/* Has no elements unless all uses of the container are commuting updates of one kind, within known bounds. */
static Reduction find_reduction(State *state, TaskletList tasklets, const Container *container) {
  Reduction reduction = {.container = container};
  if (container->rows || container->base_count > 1) return reduction;
  EACH(tasklet, tasklets) {
    if (reads_elsewhere(tasklet, container)) return reduction;
    if (!tasklet_writes(tasklet, container)) continue;
    if (!tasklet->may_commute || (reduction.op && reduction.op != tasklet->update)) return reduction;
    reduction.op = tasklet->update;
  }
  /* Copies are combined as whole bytes. */
  if (container->type.bits != 8 * type_bytes(container->type) && reduction.op != OP_AND && reduction.op != OP_OR)
    return reduction;
  isl_set *elements = isl_set_empty(state_space(state, container->rank));
  EACH(tasklet, tasklets)
    if (tasklet_writes(tasklet, container)) elements = isl_set_union(elements, updated_elements(state, tasklet));
  elements = KEEP(state->arena, isl_set_coalesce(isl_set_remove_divs(elements)));
  if (isl_set_is_bounded(elements) == isl_bool_true) reduction.elements = elements;
  return reduction;
}

/* The subscript as a function of the loop's counter, if it needs nothing else but memory that the state only reads. */
static const Expr *by_iteration(State *state, const Scope *loop, const Tasklet *tasklet, const Memlet *memlet,
                                int dim) {
  const Expr *subscript = subscript_expr(state, memlet, dim);
  if (!memlet->subscripts[dim].computed || !expr_uses_dim(state, subscript, loop->depth)) return NULL;
  for (int d = 0; d < tasklet->depth; d++)
    if (d != loop->depth && expr_uses_dim(state, subscript, d)) return NULL;
  ExprList nodes = expr_nodes(state, subscript);
  EACH(node, nodes) {
    const Container *read = node->memlet ? node->memlet->container : NULL;
    if (node->callee || (node->symbol && node->symbol->kind == SYMBOL_ALLOCATION) ||
        (read && (read->storage != STORAGE_MEMORY || read->base_count > 1 ||
                  read->bases[0]->kind == SYMBOL_ALLOCATION || scope_writes(state->root, read))))
      return NULL;
  }
  isl_multi_aff *to_old =
      isl_multi_aff_set_at(state_coordinates(state, 1, tasklet->depth), 0, aff_constant(state_space(state, 1), 0));
  return expr_pull_back(state, subscript,
                        KEEP(state->arena, isl_multi_aff_set_at(to_old, loop->depth, state_counter(state, 1, 0))));
}

/* Has no subscript unless all uses of the container share one, which each iteration certainly computes. */
static Scatter find_scatter(State *state, const Scope *loop, TaskletList tasklets, const Container *container,
                            int dim) {
  Scatter scatter = {0};
  isl_set *certain = KEEP(state->arena, isl_set_empty(state_space(state, 1))), *possible = certain;
  EACH(tasklet, tasklets) {
    GuardedMemletList memlets = guarded_memlets(state, tasklet);
    EACH(guarded, memlets) {
      if (guarded.memlet->container != container) continue;
      const Expr *subscript = by_iteration(state, loop, tasklet, guarded.memlet, dim);
      if (!subscript || (scatter.subscript && subscript != scatter.subscript)) return (Scatter){0};
      scatter.subscript = subscript;
      isl_set *own =
          isl_set_project_out(set_at_depth(COPY(tasklet->domain), loop->depth + 1), isl_dim_set, 0, loop->depth);
      if (!guarded.condition && !tasklet->may_be_cut)
        certain = KEEP(state->arena, isl_set_union(COPY(own), COPY(certain)));
      possible = KEEP(state->arena, isl_set_union(own, COPY(possible)));
    }
  }
  scatter.iterations = KEEP(state->arena, set_tidy(COPY(certain)));
  return set_is_subset(possible, certain) && isl_set_is_bounded(certain) == isl_bool_true ? scatter : (Scatter){0};
}

static bool is_left_early(State *state, const Scope *loop) {
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    bool stays = site->tasklet->write != NULL;
    for (int d = loop->depth; d < site->tasklet->depth; d++) stays |= site->loops[d]->loop == LOOP_WHILE;
    if (!stays) return true;
  }
  return false;
}

ThreadPlan plan_threads(State *state, const Scope *loop) {
  if (loop->loop != LOOP_COUNTED || is_left_early(state, loop)) return (ThreadPlan){.problem = "it may end early"};
  ThreadPlan plan = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) plan.sets_errno |= tasklet->errno_effect != ERRNO_NONE;
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->callee && !node->callee->is_portable)
        return (ThreadPlan){
            .problem = arena_format(state->arena, "'%s' may answer differently on another thread", node->callee->name)};
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) {
    Obstacle obstacle =
        is_private_to(container, loop) ? (Obstacle){0} : find_collision(state, loop, tasklets, container);
    if (!obstacle.source) continue;
    Reduction reduction = find_reduction(state, tasklets, container);
    Scatter scatter = {0};
    for (int d = 0; !reduction.elements && !scatter.subscript && d < container->rank && state->may_use_heap; d++)
      if (container->storage == STORAGE_MEMORY) scatter = find_scatter(state, loop, tasklets, container, d);
    if (reduction.elements)
      PUSH(state->arena, plan.reductions, reduction);
    else if (scatter.subscript)
      PUSH(state->arena, plan.scatters, scatter);
    else
      return (ThreadPlan){"its iterations depend on each other", .obstacle = obstacle};
  }
  if (budget_failed(state->isl)) plan.problem = "the budget is spent";
  return plan;
}
