/* Where each lane of a gang walks along a row of its own, a vector for one iteration would take a load for each lane.
 * Instead each lane loads 16 bytes of its row, and shuffles turn those pieces into the vectors of several iterations.
 * The shuffles stay within blocks of 16 bytes, where all processors have fast ones. */
#include "gang.h"
#include "sluice/gates.h"

enum { PIECE_BYTES = 16, MAX_PIECE = 8, MAX_UNROLLED_NODES = 400 };

int plan_transposes(const Gang *gang, const Scope *loop, MemletList *rows) {
  State *state = gang->emitter->state;
  int count = MIN(MAX_PIECE, gang->width), nodes = 0;
  Table seen = {0};
  TaskletList tasklets = scope_tasklets(state, loop);
  EACH(tasklet, tasklets)
    EACH(node, tasklet->nodes) {
      nodes++;
      if (!node->memlet || !is_transposable(state, gang->plan, loop, tasklet, node->memlet)) continue;
      if (table_add(state->arena, &seen, node->memlet)) PUSH(state->arena, *rows, node->memlet);
      count = MIN(count, PIECE_BYTES / type_bytes(node->type));
    }
  return rows->count && nodes * count <= MAX_UNROLLED_NODES ? count : 0;
}

/* Whether the polyhedron holds the box of all lanes and `count` iterations. */
static Value holds_box(Gang *gang, isl_set *piece, const Value *counters, int count) {
  Emitter *emitter = gang->emitter;
  Value holds = bool_constant(emitter, true);
  AffList inequalities = inequalities_of(emitter->arena, piece);
  EACH(aff, inequalities) {
    int64_t fall = MIN(0, aff_coefficient(aff, gang->dim) * (gang->width - 1)) +
                   MIN(0, aff_coefficient(aff, set_depth(piece) - 1) * (count - 1));
    holds =
        build_and(emitter, holds,
                  build_compare(emitter, LLVMIntSGE, emit_aff(emitter, aff, counters), index_constant(emitter, -fall)));
  }
  return holds;
}

Value all_lanes_work(Gang *gang, const Scope *loop, const Value *counters, int count) {
  Emitter *emitter = gang->emitter;
  Value all = bool_constant(emitter, true);
  Table seen = {0};
  EACH(child, loop->children) {
    isl_set *part = table_get(&gang->plan->parts, child->tasklet);
    if (!part || !table_add(emitter->arena, &seen, part)) continue;
    Value any = bool_constant(emitter, false);
    SetList pieces = set_parts(emitter->arena, part);
    EACH(piece, pieces) any = LLVMBuildOr(emitter->builder, holds_box(gang, piece, counters, count), any, "");
    all = build_and(emitter, all, any);
  }
  return all;
}

static bool reads_row_under_predicate(Gang *gang, const Scope *loop, const Tasklet *tasklet) {
  State *state = gang->emitter->state;
  GuardedMemletList memlets = guarded_memlets(state, tasklet);
  EACH(guarded, memlets)
    if (guarded.condition && guarded.condition == tasklet->predicate && !changes_in(state, loop, guarded.condition) &&
        is_transposable(state, gang->plan, loop, tasklet, guarded.memlet))
      return true;
  return false;
}

void require_predicates(Gang *gang, const Scope *loop, const Value *counters, LLVMBasicBlockRef otherwise) {
  Emitter *emitter = gang->emitter;
  Instance instance = gang_instance(gang, counters);
  EACH(child, loop->children) {
    if (!reads_row_under_predicate(gang, loop, child->tasklet)) continue;
    ExprList conjuncts = gate_conjuncts(emitter->state, child->tasklet);
    EACH(conjunct, conjuncts) {
      Value test = LLVMBuildFreeze(emitter->builder, emit_across_lanes(&instance, conjunct), "");
      Value failing = build_and(emitter, gang->tail, LLVMBuildNot(emitter->builder, test, ""));
      continue_mostly_if(emitter, LLVMBuildNot(emitter->builder, build_any(emitter, failing), ""), otherwise);
    }
  }
}

/* Takes turns between the lower, or the upper, halves of each block of two vectors. */
static Value interleave(Emitter *emitter, Value a, Value b, int block, bool is_upper) {
  int width = (int)LLVMGetVectorSize(LLVMTypeOf(a)), *picks = NEW_ARRAY(emitter->arena, int, width);
  for (int i = 0; i < width; i++) picks[i] = i % 2 * width + i / block * block + is_upper * block / 2 + i % block / 2;
  return build_shuffle(emitter, a, b, picks, width);
}

Value *load_transposed(Gang *gang, const Memlet *memlet, const Value *counters, int count) {
  Emitter *emitter = gang->emitter;
  const Container *container = memlet->container;
  Instance instance = gang_instance(gang, counters);
  LLVMTypeRef piece = LLVMVectorType(stored_type(emitter, container), (unsigned)count);
  int blocks = gang->width / count;
  Value *vectors = NEW_ARRAY(emitter->arena, Value, count), *pieces = NEW_ARRAY(emitter->arena, Value, blocks);
  for (int i = 0; i < count; i++) {
    for (int block = 0; block < blocks; block++)
      pieces[block] = annotate(
          emitter, container,
          LLVMBuildLoad2(emitter->builder, piece, lane_address(&instance, memlet, block * count + i, NULL), ""));
    vectors[i] = concatenate(emitter, pieces, blocks);
  }
  for (int round = 1; round < count; round *= 2) {
    Value *mixed = NEW_ARRAY(emitter->arena, Value, count);
    for (int i = 0; i < count; i++)
      mixed[i] = interleave(emitter, vectors[i / 2], vectors[i / 2 + count / 2], count, i % 2);
    vectors = mixed;
  }
  return vectors;
}
