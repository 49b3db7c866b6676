/* What LLVM's own unroller and vectorizer will make of a loop. */
#include "model.h"
#include "sluice/gates.h"

#include <stdlib.h>

static bool is_register_reduction(State *state, const Tasklet *tasklet, const Scope *loop) {
  return tasklet->may_commute && !memlet_uses_dim(state, tasklet->write, loop->depth);
}

/* Whether it only notes in an integer that some iteration passes a test. */
static bool notes_finding(State *state, const Tasklet *tasklet, const Scope *loop) {
  const Expr *value = tasklet->value;
  if (!value || value->op != OP_SELECT || value->type.kind != TYPE_INTEGER || !tasklet->write->container->is_value ||
      memlet_uses_dim(state, tasklet->write, loop->depth))
    return false;
  const Expr *old = expr_read(state, tasklet->write), *found = value->operands[1 + (value->operands[1] == old)];
  if ((value->operands[1] != old && value->operands[2] != old) || changes_in(state, loop, found)) return false;
  ExprList tested = expr_nodes(state, value->operands[0]);
  EACH(node, tested)
    if (node == old) return false;
  EACH(child, loop->children)
    if (child->tasklet != tasklet && scope_uses(child, tasklet->write->container)) return false;
  return true;
}

/* Whether vectors would break a dependence: one that leads back, or to the same tasklet, in a later iteration. */
static bool is_recurrent(State *state, const Scope *loop, int sink) {
  TaskletList tasklets = scope_tasklets(state, loop);
  const Tasklet *b = tasklets.items[sink];
  if (b->may_commute && !is_register_reduction(state, b, loop) && !memlet_is_affine(b->write)) return true;
  if (notes_finding(state, b, loop)) return false;
  for (int source = sink; source < tasklets.count; source++) {
    const Tasklet *a = tasklets.items[source];
    isl_map *pairs = carried_conflicts(state, a, b, loop->depth);
    if (!pairs) continue;
    if (a == b && a->write && memlet_is_affine(a->write) && memlet_uses_dim(state, a->write, loop->depth) &&
        !a->errno_effect) {
      /* Reading ahead of one's own writes is no obstacle. */
      isl_map *flow = isl_map_empty(isl_map_get_space(pairs));
      AccessList accesses = tasklet_accesses(state, a);
      EACH(access, accesses)
        if (!access.is_write && access.memlet->container == a->write->container)
          flow = isl_map_union(flow, isl_map_apply_range(COPY(accesses.items[accesses.count - 1].relation),
                                                         isl_map_reverse(COPY(access.relation))));
      pairs = isl_map_intersect(pairs, flow);
    }
    if (!map_was_empty(pairs)) return true;
  }
  return false;
}

/* Whether the tasklet reads what an earlier one may have stored a moment ago, beside the place that it stores now. No
 * vector could be forwarded from those stores, so LLVM makes none. It turns a certain store into a variable. */
static bool waits_for_store(State *state, const Scope *loop, int sink) {
  TaskletList tasklets = scope_tasklets(state, loop);
  for (int source = 0; source < sink; source++) {
    const Tasklet *writer = tasklets.items[source];
    if (!writer->write || !writer->predicate || writer->write->container->storage != STORAGE_MEMORY ||
        !tasklet_reads(tasklets.items[sink], writer->write->container))
      continue;
    isl_map *pairs = KEEP(state->arena, carried_conflicts(state, writer, tasklets.items[sink], loop->depth));
    int64_t farthest = INT64_MAX;
    if (pairs) distance_bounds(pairs, loop->depth, loop->depth, NULL, &farthest);
    if (farthest < TINY_LOOP) return true;
  }
  return false;
}

static bool is_sum_of_squares(const Expr *expr) {
  if (expr->kind == EXPR_CONSTANT) return expr_float_value(expr) >= 0;
  if (expr->op == OP_FADD) return is_sum_of_squares(expr->operands[0]) && is_sum_of_squares(expr->operands[1]);
  if (expr->op == OP_FPEXT) return is_sum_of_squares(expr->operands[0]);
  return (expr->op == OP_FMUL || (expr->op == OP_FMULADD && is_sum_of_squares(expr->operands[2]))) &&
         expr->operands[0] == expr->operands[1];
}

/* LLVM knows that the root of such a sum sets no errno. */
static bool llvm_can_widen(State *state, const Tasklet *tasklet) {
  const Expr *value = tasklet->value;
  bool is_length = value && value->callee && value->callee->is_square_root && is_sum_of_squares(value->operands[0]);
  return tasklet_is_widenable(is_length ? tasklet_quiet_root(state, tasklet) : tasklet);
}

typedef struct {
  bool vectorizes;
  int latency;
} InnerLoop;

static InnerLoop analyze_inner_loop(State *state, const Scope *loop) {
  InnerLoop *known = table_get(&state->inner_loops, loop);
  if (known) return *known;
  InnerLoop result = {loop->loop != LOOP_WHILE, 0};
  TaskletList tasklets = scope_tasklets(state, loop);
  /* In so long a body, the work of one iteration hides any chain. */
  bool is_long = tasklets.count > LONG_BODY_TASKLETS, is_serial = is_long && find_crossed_container(state, loop).source;
  for (int i = 0; i < tasklets.count; i++) {
    const Tasklet *tasklet = tasklets.items[i];
    result.vectorizes =
        result.vectorizes && llvm_can_widen(state, tasklet) && (is_long || !waits_for_store(state, loop, i));
    if (is_long || !tasklet->write || !is_recurrent(state, loop, i)) continue;
    is_serial = true;
    /* A counter that data picks may be the last one again, unless it has copies that take turns. */
    const Memlet *write = tasklet->write;
    if (!scope_reads(loop, write->container)) continue;
    if (tasklet->is_border || (!memlet_is_affine(write) && !write->subscripts[0].computed &&
                               pw_aff_uses_dim(write->subscripts[0].affine, loop->depth)))
      continue;
    int through_memory = !memlet_is_affine(write) ? PICKED_AGAIN : memlet_uses_dim(state, write, loop->depth) ? 2 : 0;
    result.latency = MAX(result.latency, chain_latency(state, tasklet, loop) + through_memory);
  }
  result.vectorizes &= !is_serial;
  if (!budget_failed(state->isl))
    table_put(state->arena, &state->inner_loops, loop, arena_copy(state->arena, &result, sizeof result));
  return result;
}

bool loop_vectorizes(State *state, const Scope *loop) {
  return scope_is_innermost(loop) && analyze_inner_loop(state, loop).vectorizes;
}

static bool is_picked_anew(State *state, const Scope *loop, const Memlet *memlet) {
  for (int d = 0; d < memlet->container->rank; d++) {
    ExprList nodes = expr_nodes(state, memlet->subscripts[d].computed);
    EACH(node, nodes)
      if (expr_dims(state, node) >> loop->depth & 1 || (node->memlet && scope_writes(loop, node->memlet->container)))
        return true;
  }
  return false;
}

/* Whether neighbouring iterations share an element, as in chroma[x / 2]. LLVM sees no pattern in that. */
static bool is_repeated(const Scope *loop, const Memlet *memlet) {
  int last = memlet->container->rank - 1;
  if (last < 0 || memlet->container->storage != STORAGE_MEMORY || memlet->subscripts[last].computed) return false;
  isl_pw_aff *subscript = memlet->subscripts[last].affine;
  isl_aff *only = pw_aff_single(subscript);
  bool has_quotient = only && !aff_is_linear(only) && pw_aff_uses_dim(subscript, loop->depth);
  isl_aff_free(only);
  return has_quotient;
}

static bool is_gathered(State *state, const Scope *loop, const Memlet *memlet) {
  return is_picked_anew(state, loop, memlet) || is_repeated(loop, memlet);
}

Gathers gathers_in(State *state, const Scope *loop) {
  Table certain = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets) {
    GuardedMemletList memlets = guarded_memlets(state, tasklet);
    EACH(guarded, memlets) {
      bool is_fast = state->target->has_fast_gathers && type_bytes(guarded.memlet->container->type) >= 4;
      if (is_fast || !is_gathered(state, loop, guarded.memlet)) continue;
      if (!guarded.condition || state->target->has_mask_registers) table_add(state->arena, &certain, guarded.memlet);
      if (!table_get(&certain, guarded.memlet)) return GATHERS_MASKED;
    }
  }
  return certain.count ? GATHERS_PLAIN : GATHERS_NONE;
}

bool is_blended(State *state, const Tasklet *tasklet, int dim) {
  const Memlet *write = tasklet->write;
  if (!write || !tasklet->predicate || tasklet->may_be_cut || tasklet->errno_effect || write->container->is_value ||
      write->container->storage == STORAGE_OUTPUT || state->target->has_mask_registers)
    return false;
  bool has_fast_masks = state->target->has_masked_memory && !state->target->has_slow_masked_stores &&
                        type_bytes(write->container->type) >= 4;
  return !has_fast_masks && is_contiguous(state, write, dim) && is_written_anyway(state, tasklet);
}

bool has_steady_mask(State *state, const Tasklet *tasklet, const Scope *outer) {
  if (!state->target->has_slow_masked_stores || !state->target->has_masked_memory || !tasklet->write ||
      !tasklet->predicate || !outer || outer->trips <= 4 * TINY_LOOP ||
      tasklet->write->container->storage != STORAGE_MEMORY)
    return false;
  ExprList nodes = expr_nodes(state, tasklet->predicate);
  EACH(node, nodes)
    if (node->memlet && scope_writes(outer, node->memlet->container)) return false;
  unsigned dims = expr_dims(state, tasklet->predicate);
  return !(dims >> outer->depth & 1) && dims >> outer->depth;
}

bool has_steady_vectors(State *state, const Site *site) {
  int depth = site->tasklet->depth;
  return depth >= 3 && site->loops[depth - 3] && site->loops[depth - 1]->loop == LOOP_VECTOR &&
         site->loops[depth - 2]->loop == LOOP_COUNTED && memlet_uses_dim(state, site->tasklet->write, depth - 2) &&
         has_steady_mask(state, site->tasklet, site->loops[depth - 3]);
}

int loop_latency(State *state, const Scope *loop) {
  return scope_is_innermost(loop) ? analyze_inner_loop(state, loop).latency : 0;
}

bool is_unrolled_fully(State *state, const Scope *loop) {
  if (loop->loop != LOOP_COUNTED || loop->gang || (loop->trips > UNROLLED_TRIPS && !loop->hints.unrolls)) return false;
  double size = 0;
  SiteList sites = scope_sites(state, loop);
  EACH(site, sites) {
    /* The bounds of a very short loop may follow the counters of others that are unrolled too. */
    if (!has_constant_bounds(state, site->tasklet, loop->depth, loop->trips <= TINY_LOOP)) return false;
    size += site_instances(site) * (2 + expr_cost(state, site->tasklet->value));
  }
  return loop->hints.unrolls || size <= TUNING.unrolled_size;
}

bool is_small_local(const Container *container) {
  int64_t bytes;
  return container->storage == STORAGE_TRANSIENT && !container->was_allocated && !container->is_value &&
         poly_is_constant(container->original, &bytes) && bytes <= TUNING.register_array_bytes;
}

static bool writes_small_local(const Tasklet *tasklet) { return is_small_local(tasklet->write->container); }

bool vectorizes_when_unrolled(State *state, const Scope *loop) {
  if (scope_is_innermost(loop)) return loop_vectorizes(state, loop);
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    if (!llvm_can_widen(state, tasklet) || (tasklet->may_commute && !memlet_is_affine(tasklet->write))) return false;
  /* Pairs of that many take long to test, and LLVM would give up on their checks of overlap. */
  if (loop->loop != LOOP_COUNTED || tasklets.count > MANY_TASKLETS || cycle_latency(state, loop)) return false;
  EACH(a, tasklets)
    EACH(b, tasklets) {
      if (writes_small_local(a) || writes_small_local(b)) continue;
      if (KEEP(state->arena, carried_conflicts(state, a, b, loop->depth))) return false;
    }
  return true;
}

/* LLVM's own test of overlap needs the bounds of both arrays, which it does not have where data picks the elements. */
static bool may_overlap_picked(State *state, const Scope *loop, const Container *written) {
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      const Container *read = node->memlet ? node->memlet->container : NULL;
      if (read && table_get(&written->may_overlap, read) && is_gathered(state, loop, node->memlet) &&
          (type_equal(read->type, written->type) || type_bytes(written->type) == 1 || type_bytes(read->type) == 1))
        return true;
    }
  return false;
}

/* LLVM makes a version of its own for a stride of one, but for no other. */
static bool has_guessed_stride(State *state, const Scope *loop, const Memlet *memlet) {
  return state->version && memlet && stride_class(state, memlet, loop->depth) == STRIDE_SHORT;
}

/* LLVM tests for overlap once for the whole of the loop around. A row that is updated by a factor from the same row, as
 * in an elimination, then always seems to overlap that factor. */
static bool meets_own_factor(State *state, const Scope *loop, const Tasklet *writer) {
  const Memlet *write = writer->write;
  if (!loop->depth || write->container->rows || !memlet_uses_dim(state, write, loop->depth) ||
      !memlet_uses_dim(state, write, loop->depth - 1))
    return false;
  EACH(node, writer->nodes)
    if (node->memlet && node->memlet->container == write->container &&
        memlet_dims(state, node->memlet) >> (loop->depth - 1) == 1)
      return true;
  return false;
}

bool walks_at_symbolic_offset(State *state, const Scope *loop) {
  for (int i = 0; scope_is_innermost(loop) && i < loop->children.count; i++) {
    const Tasklet *tasklet = loop->children.items[i]->tasklet;
    const Memlet *write = tasklet->write;
    if (!write || !memlet_is_affine(write) || stride_class(state, write, loop->depth) != STRIDE_UNIT) continue;
    int last = write->container->rank - 1;
    EACH(node, tasklet->nodes) {
      if (!node->memlet || node->memlet->container != write->container || !memlet_is_affine(node->memlet)) continue;
      isl_pw_aff *offset = KEEP(state->arena, isl_pw_aff_sub(COPY(node->memlet->subscripts[last].affine),
                                                             COPY(write->subscripts[last].affine)));
      if (isl_pw_aff_is_cst(offset) == isl_bool_false &&
          isl_pw_aff_involves_dims(offset, isl_dim_in, 0, (unsigned)tasklet->depth) == isl_bool_false)
        return true;
    }
  }
  return false;
}

int period_of_cases(const Scope *loop) {
  enum { LONGEST = 4 };
  int64_t period = 1;
  isl_set *first = NULL;
  bool has_cases = false;
  for (int i = 0; scope_is_innermost(loop) && i < loop->children.count; i++) {
    isl_set *domain = loop->children.items[i]->tasklet->domain;
    int64_t stride = 1;
    if (isl_set_involves_locals(domain) == isl_bool_true) val_to_int(isl_set_get_stride(domain, loop->depth), &stride);
    if (stride < 2 || stride > LONGEST) continue;
    has_cases |= first && isl_set_plain_is_equal(first, domain) == isl_bool_false;
    if (!first) first = domain;
    period = MAX(period, stride);
  }
  return has_cases ? (int)period : 1;
}

bool has_tangled_conditions(State *state, const Scope *loop) {
  enum { MOST_SYMBOLS = 4 };
  SetList ragged = {0};
  EACH(child, loop->children)
    if (child->tasklet && loop->children.count > 1 && isl_set_n_basic_set(child->tasklet->domain) > 1)
      PUSH(state->arena, ragged,
           KEEP(state->arena, isl_set_drop_constraints_not_involving_dims(COPY(child->tasklet->domain), isl_dim_set, 0,
                                                                          child->tasklet->depth)));
  int symbols = 0;
  EACH(symbol, state->symbols) {
    bool is_used = false;
    EACH(domain, ragged) {
      int at = symbol->id ? isl_set_find_dim_by_id(domain, isl_dim_param, symbol->id) : -1;
      is_used |= at >= 0 && isl_set_involves_dims(domain, isl_dim_param, at, 1) == isl_bool_true;
    }
    symbols += is_used;
  }
  return symbols > MOST_SYMBOLS;
}

bool is_under_range_test(const Scope *loop, const Tasklet *tasklet) {
  if (!loop || !loop->has_conditions || tasklet->depth != loop->depth + 1) return false;
  EACH(child, loop->children)
    if (child->tasklet && child->tasklet->domain != tasklet->domain && child->tasklet->write &&
        child->tasklet->write->container->storage == STORAGE_MEMORY &&
        isl_set_is_strict_subset(tasklet->domain, child->tasklet->domain) == isl_bool_true)
      return true;
  return false;
}

/* LLVM may not load the pointer to a row ahead of the test that guards it, and has no masked loads of bytes. */
static bool has_unmaskable_read(State *state, const Scope *loop, const Tasklet *tasklet) {
  EACH(node, tasklet->nodes) {
    const Container *read = node->memlet ? node->memlet->container : NULL;
    if (read && read->storage == STORAGE_MEMORY && (read->rows || !can_mask(state->target, type_bytes(read->type))))
      return is_under_range_test(loop, tasklet);
  }
  return false;
}

bool stays_scalar_as_written(State *state, const Scope *loop) {
  if (hidden_division_cycles(loop) > 0 || loop->hints.may_grow || loop->hints.is_strided || period_of_cases(loop) > 1)
    return true;
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(writer, tasklets) {
    if (has_unmaskable_read(state, loop, writer)) return true;
    EACH(node, writer->nodes)
      if ((node->callee && node->callee->vector_function) || has_guessed_stride(state, loop, node->memlet)) return true;
    const Container *written = writer->write ? writer->write->container : NULL;
    if (!written || written->storage != STORAGE_MEMORY) continue;
    if (may_overlap_picked(state, loop, written) || meets_own_factor(state, loop, writer)) return true;
    EACH(cell, state->containers) {
      bool is_reloaded = cell->is_hoisted || (written->rows == cell && type_bytes(written->type) == 1);
      if (is_reloaded && table_get(&written->may_overlap, cell) && cell->last_use >= written->first_use &&
          (type_bytes(written->type) == 1 || type_equal(cell->type, written->type)))
        return true;
    }
  }
  return false;
}

static bool are_alike(const Tasklet *a, const Tasklet *b) {
  return a && a != b && a->write && a->predicate == b->predicate && a->nodes.count == b->nodes.count &&
         type_equal(a->value->type, b->value->type) &&
         (a->value->op == b->value->op ||
          (update_family(a->value) && update_family(a->value) == update_family(b->value)));
}

static bool are_neighbours(State *state, const Memlet *a, const Memlet *b) {
  int64_t bytes;
  return memlet_distance(state, a, b, &bytes) && llabs(bytes) == type_bytes(a->container->type);
}

double share_after_pairing(State *state, const Scope *loop, const Tasklet *tasklet) {
  enum { LONG_SUM = 16 };
  if (!tasklet->write) return 1;
  int terms = 0;
  EACH(node, tasklet->nodes) terms += node->op == OP_ADD && node->operands[0]->op && node->operands[1]->op;
  if (terms >= LONG_SUM) return TUNING.paired / 2;
  bool has_twin = false, stores_pair = false;
  const Tasklet *last = NULL;
  EACH(child, loop->children) {
    const Tasklet *other = child->tasklet;
    has_twin |= are_alike(other, tasklet);
    if (!other || !other->write || other->write->container->storage != STORAGE_MEMORY) continue;
    stores_pair = stores_pair || (are_alike(last, other) && are_neighbours(state, last->write, other->write));
    last = other;
  }
  return has_twin && stores_pair ? TUNING.paired : 1;
}
