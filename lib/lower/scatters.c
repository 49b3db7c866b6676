/* The inspector that shows that a scatter has no duplicates: its indices rise, or a bitmap sees each only once. */
#include "threads.h"

/* A bitmap that is sparser than this would cost more than threads save. */
enum { BITS_PER_INDEX = 512 };

typedef struct {
  OpenLoop loop;
  LLVMBasicBlockRef next;
  Value index;
} Walk;

static Walk open_walk(Emitter *emitter, Scatter scatter, Interval range) {
  Walk walk = {open_loop(emitter, range.low, range.high, index_constant(emitter, 1)),
               .next = new_block(emitter, "sluice.next")};
  Instance instance = {emitter, .counters = {walk.loop.counter}};
  if (!set_is_polyhedron(scatter.iterations))
    continue_if(emitter, emit_member(emitter, scatter.iterations, instance.counters), walk.next);
  walk.index = emit_expr(&instance, scatter.subscript);
  return walk;
}

static void close_walk(Emitter *emitter, Walk walk) {
  continue_in(emitter, walk.next);
  close_loop(emitter, walk.loop, NULL, 0);
}

static Value variable(Emitter *emitter, int64_t start) {
  Value local = build_local(emitter, emitter->index, 8);
  LLVMBuildStore(emitter->builder, index_constant(emitter, start), local);
  return local;
}

static Value value_of(Emitter *emitter, Value local) {
  return LLVMBuildLoad2(emitter->builder, emitter->index, local, "");
}

static void note_if(Emitter *emitter, Value flag, Value condition) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMBuildStore(
      builder, LLVMBuildOr(builder, value_of(emitter, flag), LLVMBuildZExt(builder, condition, emitter->index, ""), ""),
      flag);
}

/* Sets the bit of each index, and notes in `doubt` if one was set before. */
static void mark_indices(Emitter *emitter, Scatter scatter, Interval range, Value least, Value bits, Value doubt) {
  LLVMBuilderRef builder = emitter->builder;
  LLVMBuildStore(builder, index_constant(emitter, 0), doubt);
  Walk walk = open_walk(emitter, scatter, range);
  Value bit = LLVMBuildSub(builder, walk.index, least, "");
  Value word = LLVMBuildGEP2(builder, emitter->index, bits,
                             (Value[]){LLVMBuildLShr(builder, bit, index_constant(emitter, 6), "")}, 1, "");
  Value mask = LLVMBuildShl(builder, index_constant(emitter, 1),
                            LLVMBuildAnd(builder, bit, index_constant(emitter, 63), ""), "");
  Value old = value_of(emitter, word);
  LLVMBuildStore(builder, LLVMBuildOr(builder, old, mask, ""), word);
  note_if(emitter, doubt, LLVMBuildIsNotNull(builder, LLVMBuildAnd(builder, old, mask, ""), ""));
  close_walk(emitter, walk);
}

Value unless_duplicates(Emitter *emitter, Scatter scatter, Value threads) {
  LLVMBuilderRef builder = emitter->builder;
  ExprList nodes = expr_nodes(emitter->state, scatter.subscript);
  EACH(node, nodes)
    if (node->memlet) placement_of(emitter, node->memlet->container);
  Value one = index_constant(emitter, 1), doubt = variable(emitter, 0), low = variable(emitter, INT64_MAX),
        high = variable(emitter, INT64_MIN);
  Interval range = emit_bounds(emitter, scatter.iterations, 0);
  LLVMBasicBlockRef done = new_block(emitter, "sluice.inspected");
  continue_if(emitter, build_compare(emitter, LLVMIntSGT, threads, one), done);
  continue_if(emitter, LLVMBuildNot(builder, range.is_empty, ""), done);
  emitter->in_guard = false;

  Walk walk = open_walk(emitter, scatter, range);
  note_if(emitter, doubt, build_compare(emitter, LLVMIntSLE, walk.index, value_of(emitter, high)));
  LLVMBuildStore(builder, build_extremum(emitter, false, value_of(emitter, low), walk.index), low);
  LLVMBuildStore(builder, build_extremum(emitter, true, value_of(emitter, high), walk.index), high);
  close_walk(emitter, walk);
  continue_if(emitter, LLVMBuildIsNotNull(builder, value_of(emitter, doubt), ""), done);

  Value least = value_of(emitter, low), span = LLVMBuildSub(builder, value_of(emitter, high), least, "");
  Value steps = LLVMBuildSub(builder, range.high, range.low, "");
  Value limit =
      build_extremum(emitter, false, LLVMBuildMul(builder, steps, index_constant(emitter, BITS_PER_INDEX), ""),
                     index_constant(emitter, INT32_MAX));
  continue_if(emitter, build_compare(emitter, LLVMIntULE, span, limit), done);
  /* More indices than places must repeat. */
  if (set_is_polyhedron(scatter.iterations))
    continue_if(emitter, build_compare(emitter, LLVMIntUGE, span, steps), done);
  Value words = LLVMBuildAdd(builder, LLVMBuildLShr(builder, span, index_constant(emitter, 6), ""), one, "");
  Value bytes = LLVMBuildShl(builder, words, index_constant(emitter, 3), ""), bits = emit_malloc(emitter, bytes);
  continue_if(emitter, LLVMBuildIsNotNull(builder, bits, ""), done);
  LLVMBuildMemSet(builder, bits, LLVMConstNull(LLVMInt8TypeInContext(emitter->context)), bytes, 1);
  mark_indices(emitter, scatter, range, least, bits, doubt);
  emit_release(emitter, "free", bits);

  emitter->in_guard = true;
  continue_in(emitter, done);
  return LLVMBuildSelect(builder, LLVMBuildIsNull(builder, value_of(emitter, doubt), ""), threads, one, "");
}
