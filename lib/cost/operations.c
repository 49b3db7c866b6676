/* What single operations cost: issue slots, and the latency of chains. */
#include "model.h"

/* LLVM would choose between the addresses, and then gather. */
static bool chooses_element(const Expr *node) {
  const Memlet *yes = node->op == OP_CHOOSE ? node->operands[1]->memlet : NULL,
               *no = yes ? node->operands[2]->memlet : NULL;
  return no && yes->container == no->container && yes->container->rank && !yes->container->is_value;
}

bool tasklet_is_widenable(const Tasklet *tasklet) {
  EACH(node, tasklet->nodes)
    if (runs_lane_by_lane(node) || chooses_element(node)) return false;
  return tasklet->write != NULL;
}

static int node_latency(const Expr *node) {
  if (node->op == OP_FDIV || node->op == OP_SQRT) return 14;
  if (node->type.kind == TYPE_FLOAT && node->op != OP_CALL && node->op != OP_NONE)
    return node->op == OP_FMULADD ? 4 : 3;
  return node->op == OP_MUL ? 3 : node->op == OP_NONE ? 0 : node_cost(node);
}

/* Whether it copies one register of a tile to another, each value into a different lane. */
static bool moves_lanes(const Tasklet *tasklet) {
  const Memlet *to = tasklet->write, *from = tasklet->value ? tasklet->value->memlet : NULL;
  if (!from || !to || !from->container->is_value || !to->container->is_value || !to->container->rank ||
      to->container->rank != from->container->rank)
    return false;
  int last = to->container->rank - 1;
  return to->container->fold[last] && from->container->fold[last] &&
         isl_pw_aff_plain_is_equal(to->subscripts[last].affine, from->subscripts[last].affine) == isl_bool_false;
}

/* When the tasklet's result is ready, if each container in the table is ready at the time that it gives; or -1. */
static int ready_time(State *state, const Tasklet *tasklet, const Table *containers) {
  Table ready = {0};
  int *times = NEW_ARRAY(state->arena, int, tasklet->nodes.count + 1), longest = -1;
  EACH(node, tasklet->nodes) {
    const int *stored = node->memlet ? table_get(containers, node->memlet->container) : NULL;
    *times = stored ? *stored : -1;
    for (int i = 0; i < node->count; i++) {
      int operand = *(int *)table_get(&ready, node->operands[i]);
      if (operand >= 0) *times = MAX(*times, operand + node_latency(node));
    }
    longest = MAX(longest, *times);
    table_put(state->arena, &ready, node, times++);
  }
  return longest >= 0 && moves_lanes(tasklet) ? longest + LANE_MOVE_LATENCY : longest;
}

static Table written_by(State *state, const Scope *loop, bool only_registers) {
  Table times = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (tasklet->write && (!only_registers || (lives_in_registers(tasklet->write->container) && !tasklet->may_commute)))
      table_put(state->arena, &times, tasklet->write->container, NEW(state->arena, int));
  return times;
}

static bool starts_afresh(State *state, const Memlet *variable, const Scope *loop) {
  const Container *container = variable->container;
  return container->private_depth > loop->depth ||
         (container->is_value && memlet_uses_dim(state, variable, loop->depth));
}

/* What the loop writes, without the values that an iteration makes from nothing that an earlier one has touched. */
static Table carried_by(State *state, const Scope *loop) {
  Table times = written_by(state, loop, false), carried = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    const Memlet *write = tasklet->write;
    if (!write) continue;
    bool is_local =
        write->container->private_depth > loop->depth ||
        (write->container->is_value && !tasklet_reads(tasklet, write->container) && starts_afresh(state, write, loop));
    if (!is_local || ready_time(state, tasklet, &times) >= 0) table_add(state->arena, &carried, write->container);
    *(int *)table_get(&times, write->container) = table_get(&carried, write->container) ? 0 : -1;
  }
  return times;
}

int chain_latency(State *state, const Tasklet *tasklet, const Scope *loop) {
  Table *carried = table_get(&state->written, loop);
  if (!carried) {
    *(carried = NEW(state->arena, Table)) = carried_by(state, loop);
    table_put(state->arena, &state->written, loop, carried);
  }
  return MAX(0, ready_time(state, tasklet, carried));
}

/* Follows the variables through a few iterations, until those that lie on a cycle advance by the same time in each. */
int cycle_latency(State *state, const Scope *loop) {
  enum { ROUNDS = 3 };
  Table times = written_by(state, loop, true);
  TaskletList tasklets = scope_tasklets(state, loop);
  int latest[ROUNDS] = {0};
  for (int round = 0; round < ROUNDS; round++) {
    EACH(tasklet, tasklets)
      if (tasklet->write && table_get(&times, tasklet->write->container) && starts_afresh(state, tasklet->write, loop))
        *(int *)table_get(&times, tasklet->write->container) = -1;
    EACH(tasklet, tasklets) {
      int *time = tasklet->write ? table_get(&times, tasklet->write->container) : NULL;
      if (!time) continue;
      int own = ready_time(state, tasklet, &times);
      *time = tasklet->predicate ? MAX(*time, own) : own;
      latest[round] = MAX(latest[round], *time);
    }
  }
  return MAX(0, latest[ROUNDS - 1] - latest[ROUNDS - 2]);
}

bool is_guessed_wrong(State *state, const Tasklet *tasklet, const Scope *inner) {
  if (!tasklet->write || !tasklet->write->container->is_value || tasklet->value->op != OP_SELECT ||
      (inner->loop != LOOP_WHILE && inner->trips > UNROLLED_TRIPS))
    return false;
  ExprList tested = expr_nodes(state, tasklet->value->operands[0]);
  EACH(node, tested)
    for (int d = 0; node->memlet && d < node->memlet->container->rank; d++)
      if (expr_reads(state, node->memlet->subscripts[d].computed, tasklet->write->container)) return true;
  return false;
}

int iteration_latency(State *state, const Scope *loop) {
  Table times = {0};
  ContainerList containers = scope_containers(state, loop);
  EACH(container, containers) table_put(state->arena, &times, container, NEW(state->arena, int));
  int latest = 0;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    int own = ready_time(state, tasklet, &times),
        *time = tasklet->write ? table_get(&times, tasklet->write->container) : NULL;
    if (time) *time = MAX(*time, own);
    latest = MAX(latest, own);
  }
  return latest;
}

/* LLVM calls sqrt only for a negative argument, and so does a gang. */
static bool is_division(const Expr *node) {
  return node->op == OP_FDIV || node->op == OP_SQRT || (node->callee && node->callee->is_square_root);
}

bool runs_lane_by_lane(const Expr *node) {
  bool may_trap = node->op >= OP_SDIV && node->op <= OP_UREM &&
                  (node->operands[1]->kind != EXPR_CONSTANT || expr_signed_value(node->operands[1]) <= 0);
  return may_trap || node->op == OP_FREM || (node->callee && !node->callee->is_widenable);
}

double vectors_of(const Machine *machine, Type type, int lanes) {
  return MAX(1, (double)type_bytes(type) * lanes / machine->datapath_bytes);
}

static bool is_small_factor(const Expr *expr) { return expr->kind == EXPR_CONSTANT && expr->bits <= UINT16_MAX; }

/* Before AVX-512, vectors of 64-bit integers have no product, and no conversion to reals or from them. */
static bool is_long_product(const Expr *node) {
  return node->op == OP_MUL && node->type.bits == 64 && !is_small_factor(node->operands[0]) &&
         !is_small_factor(node->operands[1]);
}

static bool is_long_conversion(const Expr *node) {
  bool is_to_real = node->op == OP_SITOFP || node->op == OP_UITOFP;
  return (is_to_real || node->op == OP_FPTOSI || node->op == OP_FPTOUI) &&
         (is_to_real ? node->operands[0] : node)->type.bits == 64;
}

double operation_cycles(const Machine *machine, const Expr *node, int lanes) {
  Type widest = node->count && node->operands[0]->type.bits > node->type.bits ? node->operands[0]->type : node->type;
  double vectors = vectors_of(machine, widest, lanes);
  if (is_division(node)) return vectors * (node->op == OP_FDIV ? 1 : 1.7) * (node->type.bits == 64 ? 5 : 3);
  if (node->callee && !node->callee->cost) return 0;
  if (node->callee && !node->callee->is_widenable)
    return lanes * (node->callee->cost + (lanes > 1) * TUNING.call_in_lane);
  if (node->callee && node->callee->vector_function) return node->callee->cost * (lanes > 1 ? vectors / 2 : 1);
  if (runs_lane_by_lane(node)) return lanes * (node_cost(node) / 2.0 + (lanes > 1) * TUNING.move_lane);
  /* A negation folds into the operation that uses it. */
  if (node->op == OP_FNEG) return 0;
  /* Without vectors, it is a comparison and a move. */
  if (node->op >= OP_SMIN && node->op <= OP_UMAX &&
      (lanes == 1 || (node->type.bits == 64 && !machine->has_mask_registers)))
    return 2 * TUNING.vector_operation * vectors;
  bool lacks_longs = lanes > 1 && !machine->has_mask_registers;
  if (lacks_longs && is_long_conversion(node)) return lanes * (TUNING.operation + TUNING.move_lane);
  if (lacks_longs && is_long_product(node)) return 7 * TUNING.vector_operation * vectors;
  /* A scalar passes between two sets of registers, one in each cycle. */
  if (lanes == 1 && node->op >= OP_FPTOUI && node->op <= OP_SITOFP) return 1;
  bool is_multiplication = node->op == OP_FMUL || node->op == OP_FMULADD;
  double each = is_multiplication ? TUNING.multiplication : lanes > 1 ? TUNING.vector_operation : TUNING.operation;
  /* Vectors change their width by shuffles. */
  bool is_resized = lanes > 1 && node->op >= OP_TRUNC && node->op <= OP_SEXT;
  return (is_resized ? 1 : node_cost(node)) * each * vectors;
}

double hidden_division_cycles(const Scope *loop) {
  const double division = 6, wrap = 1;
  double cycles = division * loop->divisions + wrap * loop->wraps;
  /* Once unrolled, the loops inside share many of theirs. */
  EACH(child, loop->children)
    if (child->kind == SCOPE_LOOP && child->trips <= UNROLLED_TRIPS) cycles += hidden_division_cycles(child);
  return cycles;
}

double overlap_test_cycles(State *state, const Scope *loop) {
  int pairs = 0;
  ContainerList containers = scope_containers(state, loop);
  EACH(a, containers)
    EACH(b, containers)
      pairs += a->index < b->index && table_get(&a->may_overlap, b) && (scope_writes(loop, a) || scope_writes(loop, b));
  return pairs * TUNING.check;
}

static bool is_inspected(const State *state, const Container *table) {
  EACH(symbol, state->symbols)
    if (symbol->kind == SYMBOL_INSPECTED)
      EACH(check, state->checks)
        if (scope_writes(check->inspector, symbol->definition->memlet->container) &&
            scope_reads(check->inspector, table))
          return true;
  return false;
}

double lookup_cycles(State *state, const Scope *loop) {
  const double each = 1.5;
  Table lookups = {0};
  TaskletList tasklets = scope_is_innermost(loop) ? scope_tasklets(state, loop) : (TaskletList){0};
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes)
      if (node->memlet && memlet_uses_dim(state, node->memlet, loop->depth) &&
          is_inspected(state, node->memlet->container))
        table_add(state->arena, &lookups, node);
  return each * (double)lookups.count;
}
