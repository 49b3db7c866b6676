/* Separates the calls and recurrences of a loop from the work that can be vectorized. The parts take turns on strips.
 *
 *   for i: if (r[i] < c) s += 1 / r[i];   =>   for i: t[i] = r[i] < c ? 1 / r[i] : -0.0;   for i: s += t[i];
 *
 * Adding -0.0 changes no number, so the sum keeps its bits and loses its branch. Scripts name the loops that `isolate`
 * makes, so that step keeps to statements without conditions, and gives each recurrence a loop of its own. */
#include "sluice/transform.h"

typedef struct {
  const Tasklet *tasklet;
  ScopeList before;
  Table done;
} Extraction;

static bool is_scalar_call(const Expr *expr) { return expr->callee && !expr->callee->is_widenable; }

static const Expr *extract(State *state, Extraction *extraction, const Expr *value) {
  Tasklet model = {extraction->tasklet->domain, .value = value, .may_be_cut = extraction->tasklet->may_be_cut,
                   .location = extraction->tasklet->location};
  Container *buffer = state_add_value(state, value->type, extraction->tasklet->depth, "buffer");
  model.write = memlet_of_counters(state, buffer, extraction->tasklet->depth, NULL);
  PUSH(state->arena, extraction->before, scope_tasklet(state, tasklet_create(state, model)));
  return expr_read(state, model.write);
}

static bool reads_own_container(State *state, const Tasklet *tasklet, const Expr *expr) {
  return expr_reads(state, expr, tasklet->write->container);
}

/* Gives each call a tasklet of its own, and likewise the costly operands of a call or of a recurrence. */
static const Expr *extract_parts(Rewrite *rewrite, const Expr *expr) {
  State *state = rewrite->state;
  Extraction *extraction = rewrite->user;
  const Tasklet *tasklet = extraction->tasklet;
  if (!expr->op || (!is_scalar_call(expr) && !(tasklet->update && reads_own_container(state, tasklet, expr))))
    return expr;
  Expr model = *expr;
  for (int i = 0; i < expr->count; i++)
    if (expr_cost(state, expr->operands[i]) >= WORTH_A_BUFFER &&
        !reads_own_container(state, tasklet, expr->operands[i]))
      model.operands[i] = extract(state, extraction, expr->operands[i]);
  expr = expr_operation(state, model);
  if (!is_scalar_call(expr)) return expr;
  bool is_root =
      expr->callee == tasklet->value->callee && (expr->callee->errno_effect || tasklet->write->container->is_value);
  return is_root ? expr : extract(state, extraction, expr);
}

static const Scope *take_apart(State *state, const Tasklet *tasklet, void *user) {
  (void)user;
  bool is_eager = tasklet->write && !tasklet->predicate && tasklet->depth <= MAX_RANK;
  EACH(node, tasklet->nodes) is_eager &= node->op != OP_CHOOSE && node->op != OP_AND_THEN && node->op != OP_OR_ELSE;
  Extraction extraction = {.tasklet = tasklet};
  Tasklet model = *tasklet;
  if (is_eager) model.value = rewrite_expr(&(Rewrite){state, &extraction, .expr = extract_parts}, tasklet->value);
  if (!extraction.before.count) return scope_tasklet(state, tasklet);
  PUSH(state->arena, extraction.before, scope_tasklet(state, tasklet_create(state, model)));
  return scope_sequence(state, extraction.before);
}

/* Where the tasklet's predicate fails, operand `i` must leave the result equal to the other operand. */
static const Expr *neutral_operand(State *state, const Expr *operation, int i) {
  bool is_subtracted = operation->op == OP_FSUB || (operation->op == OP_FMULADD && i == 1);
  if (update_family(operation) == OP_NONE || is_subtracted)
    return expr_constant(state, operation->operands[i]->type, 0);
  return expr_identity(state, update_family(operation), operation->operands[i]->type);
}

/* Follows the operations that wait for the tasklet's own results, and moves their other operands into buffers. */
static const Expr *detach_terms(State *state, Extraction *extraction, const Expr *expr, bool is_all) {
  const Tasklet *tasklet = extraction->tasklet;
  if (!expr->op || expr->op == OP_CHOOSE || expr->op == OP_AND_THEN || expr->op == OP_OR_ELSE) return expr;
  const Expr *known = table_get(&extraction->done, expr);
  if (known) return known;
  Expr model = *expr;
  for (int i = 0; i < expr->count; i++) {
    const Expr *term = expr->operands[i];
    if (reads_own_container(state, tasklet, term)) {
      model.operands[i] = detach_terms(state, extraction, term, is_all);
    } else if (is_all || (tasklet->predicate && term->op) || expr_cost(state, term) >= WORTH_A_BUFFER) {
      if (tasklet->predicate)
        term = expr_choice(state, OP_CHOOSE, tasklet->predicate, term, neutral_operand(state, expr, i));
      if (!table_get(&extraction->done, term))
        table_put(state->arena, &extraction->done, term, extract(state, extraction, term));
      model.operands[i] = table_get(&extraction->done, term);
    }
  }
  known = expr_operation(state, model);
  table_put(state->arena, &extraction->done, expr, known);
  return known;
}

static const Expr *read_buffer(Rewrite *rewrite, const Expr *expr) {
  const Expr **pair = rewrite->user;
  return expr == pair[0] ? pair[1] : expr;
}

/* Whether the tasklet works the value out even where its predicate fails. */
static bool is_always_evaluated(State *state, const Tasklet *tasklet, const Expr *value) {
  bool is_found = !tasklet->predicate;
  ExprList nodes = expr_nodes(state, leading_conjunct(tasklet->predicate));
  EACH(node, nodes) {
    if (node->op == OP_CHOOSE || node->op == OP_AND_THEN || node->op == OP_OR_ELSE) return false;
    is_found |= node == value;
  }
  return is_found;
}

/* The element that a scatter updates can be worked out for many iterations at once, though the updates must wait. */
static const Scope *detach_subscripts(State *state, const Tasklet *tasklet, void *user) {
  enum { WORTH_IT = 4 };
  (void)user;
  if (!tasklet->update || tasklet->may_be_cut || tasklet->errno_effect || tasklet->depth >= MAX_RANK ||
      reads_own_container(state, tasklet, tasklet->predicate))
    return scope_tasklet(state, tasklet);
  Extraction extraction = {.tasklet = tasklet};
  Tasklet model = *tasklet;
  for (int d = 0; d < tasklet->write->container->rank; d++) {
    const Expr *index = model.write->subscripts[d].computed;
    if (!index || expr_cost(state, index) < WORTH_IT || reads_own_container(state, tasklet, index)) continue;
    if (index->op == OP_SEXT || index->op == OP_ZEXT) index = index->operands[0];
    bool is_eager = is_always_evaluated(state, &model, index);
    const Expr *value =
        is_eager ? index : expr_choice(state, OP_CHOOSE, model.predicate, index, expr_constant(state, index->type, 0));
    const Expr *pair[] = {index, extract(state, &extraction, value)};
    Rewrite rewrite = {state, (void *)pair, .expr = read_buffer};
    model.write = rewrite_memlet(&rewrite, model.write);
    model.value = rewrite_expr(&rewrite, model.value);
    if (is_eager && model.predicate) model.predicate = rewrite_expr(&rewrite, model.predicate);
  }
  if (!extraction.before.count) return scope_tasklet(state, tasklet);
  PUSH(state->arena, extraction.before, scope_tasklet(state, tasklet_create(state, model)));
  return scope_sequence(state, extraction.before);
}

static const Scope *detach_recurrence(State *state, const Tasklet *tasklet, void *user) {
  const Scope *loop = user;
  if (!tasklet->write || tasklet->may_commute || tasklet->errno_effect || tasklet->depth >= MAX_RANK ||
      tasklet->may_be_cut || (tasklet->write->container->private_depth > loop->depth) ||
      !reads_own_container(state, tasklet, tasklet->value) || reads_own_container(state, tasklet, tasklet->predicate) ||
      (memlet_is_affine(tasklet->write) && memlet_uses_dim(state, tasklet->write, loop->depth)))
    return scope_tasklet(state, tasklet);
  /* No other thread sees a variable, so it may be written again with the value that it has. */
  bool loses_predicate = tasklet->predicate && tasklet->update && tasklet->write->container->is_value;
  Extraction extraction = {.tasklet = tasklet};
  Tasklet model = *tasklet;
  model.value = detach_terms(state, &extraction, tasklet->value, loses_predicate);
  if (!extraction.before.count) return scope_tasklet(state, tasklet);
  if (loses_predicate) model.predicate = NULL;
  PUSH(state->arena, extraction.before, scope_tasklet(state, tasklet_create(state, model)));
  return scope_sequence(state, extraction.before);
}

static bool group_vectorizes(State *state, const Scope *loop, TaskletList group) {
  const Scope *part = distribute_loop(state, loop, (GroupList){&group, 1, 1});
  /* Around other loops, only a gang makes vectors. */
  return scope_is_innermost(loop) ? loop_vectorizes(state, part) : !find_crossed_container(state, part).source;
}

static TaskletList joined(State *state, TaskletList a, TaskletList b) {
  TaskletList both = {0};
  EACH(tasklet, a) PUSH(state->arena, both, tasklet);
  EACH(tasklet, b) PUSH(state->arena, both, tasklet);
  return both;
}

/* Neighbours that both vectorize stay together. A call stays alone, in case a vector math library has it. */
static GroupList regroup(State *state, const Scope *loop, GroupList groups) {
  GroupList merged = {0};
  bool was_vector = false;
  EACH(group, groups) {
    bool is_vector = group_vectorizes(state, loop, group);
    TaskletList both = is_vector && was_vector ? joined(state, merged.items[merged.count - 1], group) : group;
    bool joins = both.count > group.count && group_vectorizes(state, loop, both);
    merged.count -= joins;
    PUSH(state->arena, merged, joins ? both : group);
    was_vector = is_vector;
  }
  return merged;
}

typedef enum { PART_VECTOR, PART_CHAIN, PART_CALL } PartKind;

static PartKind kind_of(State *state, const Scope *loop, TaskletList group) {
  if (group_vectorizes(state, loop, group)) return PART_VECTOR;
  EACH(tasklet, group)
    EACH(node, tasklet->nodes)
      if (is_scalar_call(node)) return PART_CALL;
  return PART_CHAIN;
}

static bool groups_conflict(State *state, const Scope *loop, TaskletList a, TaskletList b) {
  return scopes_conflict(state, distribute_loop(state, loop, (GroupList){&a, 1, 1}),
                         distribute_loop(state, loop, (GroupList){&b, 1, 1}));
}

/* Each group joins the latest one of its kind that it can reach. Chains in one loop hide each other's latency. */
static GroupList gather_kinds(State *state, const Scope *loop, GroupList groups) {
  GroupList merged = {0};
  VEC(PartKind) kinds = {0};
  EACH(group, groups) {
    PartKind kind = kind_of(state, loop, group);
    int at = merged.count - 1;
    while (at >= 0 && kinds.items[at] != kind && !groups_conflict(state, loop, merged.items[at], group)) at--;
    TaskletList both = at >= 0 ? joined(state, merged.items[at], group) : group;
    if (at >= 0 && kinds.items[at] == kind && kind != PART_CALL && kind_of(state, loop, both) == kind) {
      merged.items[at] = both;
      continue;
    }
    PUSH(state->arena, merged, group);
    PUSH(state->arena, kinds, kind);
  }
  return merged;
}

/* For a body that is too long to compare all its statements, as that of a finite element is: the independent work, and
 * then the statements that add its results to shared arrays. Empty unless those only receive. */
static GroupList split_off_receivers(State *state, const Scope *loop) {
  Table shared = {0}, needed = {0};
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (crossing_on(state, loop, container).source) table_add(state->arena, &shared, container);
  TaskletList independent = {0}, receivers = {0};
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    const Tasklet *tasklet = site->tasklet;
    if (!tasklet->write || tasklet->may_be_cut) return (GroupList){0};
    bool receives = table_get(&shared, tasklet->write->container) != NULL;
    if (receives ? tasklet->errno_effect : table_get(&needed, tasklet->write->container) != NULL) return (GroupList){0};
    EACH(node, tasklet->nodes) {
      const Container *read = node->memlet ? node->memlet->container : NULL;
      if (read && !receives && table_get(&shared, read)) return (GroupList){0};
      if (!read || !receives || table_get(&shared, read)) continue;
      table_add(state->arena, &needed, read);
      if (read->private_depth > loop->depth ||
          (tasklet->depth > loop->depth + 1 && scope_writes(site->loops[loop->depth + 1], read)))
        return (GroupList){0};
    }
    if (receives)
      PUSH(state->arena, receivers, tasklet);
    else
      PUSH(state->arena, independent, tasklet);
  }
  GroupList groups = {0};
  if (independent.count && receivers.count) {
    PUSH(state->arena, groups, independent);
    PUSH(state->arena, groups, receivers);
  }
  return groups;
}

static GroupList groups_to_detach(State *state, const Scope *loop) {
  if (scope_tasklets(state, loop).count > MANY_TASKLETS) return split_off_receivers(state, loop);
  return gather_kinds(state, loop, find_groups(state, loop, false));
}

static GroupList groups_to_isolate(State *state, const Scope *loop) {
  return regroup(state, loop, find_groups(state, loop, false));
}

typedef GroupList (*Grouping)(State *state, const Scope *loop);

static Outcome run_in_turns(State *state, const Scope *loop, int size, Grouping grouping) {
  const Scope *tiles = strip_mine(state, loop, size);
  if (!tiles) return refused("the budget is spent");
  const Scope *strip = tiles->children.items[0];
  GroupList groups = grouping(state, strip);
  if (groups.count < 2) return refused("it has no parts that are better apart");
  return (Outcome){.result = scope_loop(state, tiles, loop->depth, distribute_loop(state, strip, groups))};
}

Outcome isolate_loop(State *state, const Scope *loop, int size) {
  return run_in_turns(state, scope_is_innermost(loop) ? scope_map(state, loop, 0, take_apart, NULL) : loop, size,
                      groups_to_isolate);
}

Outcome detach_recurrences(State *state, const Scope *loop, int size) {
  enum { FEW_SCATTERS = 16 };
  if (scope_tasklets(state, loop).count <= MANY_TASKLETS) loop = record_running_values(state, loop);
  if (scope_is_innermost(loop)) loop = scope_map(state, loop, 0, take_apart, NULL);
  /* A term of a long inner loop would need a buffer for all of that. */
  bool is_short = true;
  ScopeList loops = scope_loops(state, loop);
  EACH(inner, loops) is_short &= inner == loop || inner->trips <= TINY_LOOP;
  if (is_short) loop = scope_map(state, loop, 0, detach_recurrence, (void *)loop);
  if (is_short && scope_tasklets(state, loop).count <= FEW_SCATTERS)
    loop = scope_map(state, loop, 0, detach_subscripts, NULL);
  return run_in_turns(state, loop, size, groups_to_detach);
}

static GroupList last_item_apart(State *state, const Scope *loop) {
  TaskletList all = scope_tasklets(state, loop),
              last = scope_tasklets(state, loop->children.items[loop->children.count - 1]);
  GroupList groups = {0};
  if (last.count < all.count) PUSH(state->arena, groups, (TaskletList){all.items, all.count - last.count, 0});
  PUSH(state->arena, groups, last);
  return groups;
}

Outcome shed_last_item(State *state, const Scope *loop, int size) {
  Outcome outcome = refused("its iterations depend on each other");
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers)
    if (container->private_depth > loop->depth) return refused("its variables have lost their dimensions");
  outcome.obstacle = find_crossed_container(state, loop);
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (tasklet->may_be_cut) return refused("it holds a while loop, or lies in one");
  /* The calls of the last item would come after those of later iterations. */
  TaskletList last = scope_tasklets(state, loop->children.items[loop->children.count - 1]);
  EACH(tasklet, last)
    if (tasklet->errno_effect) return refused("its last statements may set errno");
  return outcome.obstacle.source ? outcome : run_in_turns(state, loop, size, last_item_apart);
}
