/* Reductions on threads. Each thread updates a copy that starts as the operator's identity, and the caller then folds
 * the copies into the container, in the order of the threads. */
#include "threads.h"

Value lay_out_copies(Emitter *emitter, Copies *copies) {
  LLVMBuilderRef builder = emitter->builder;
  const Container *container = copies->reduction.container;
  /* An access may promise more alignment than its type has. */
  int element = MAX(type_bytes(container->type), container->storage == STORAGE_MEMORY ? container->alignment : 1);
  Value bytes = index_constant(emitter, element);
  copies->is_single = true;
  for (int d = container->rank - 1; d >= 0; d--) {
    int64_t low, high;
    bool is_fixed = set_constant_bounds(copies->reduction.elements, d, &low, &high) && low == high;
    Interval bounds = is_fixed ? (Interval){bool_constant(emitter, false), index_constant(emitter, low),
                                            index_constant(emitter, high)}
                               : emit_bounds(emitter, copies->reduction.elements, d);
    copies->is_single &= is_fixed;
    copies->layout.low[d] = bounds.low;
    copies->layout.stride[d] = bytes;
    copies->high[d] = LLVMBuildSelect(
        builder, bounds.is_empty, LLVMBuildSub(builder, bounds.low, index_constant(emitter, 1), ""), bounds.high, "");
    Value span = LLVMBuildSub(builder, copies->high[d], bounds.low, "");
    bytes = emit_checked(emitter, "mul", bytes, LLVMBuildAdd(builder, span, index_constant(emitter, 1), ""));
  }
  copies->bytes = bytes;
  return bytes;
}

Value copy_of_thread(Emitter *emitter, const Copies *copies, Value thread) {
  return build_offset(emitter, copies->layout.base[0],
                      LLVMBuildMul(emitter->builder, thread, copies->layout.thread_stride, ""));
}

/* Loops over the elements of the first `threads` copies. */
typedef struct {
  OpenLoop loops[1 + MAX_RANK];
  Value subscripts[MAX_RANK], address;
} Sweep;

static Sweep open_sweep(Emitter *emitter, const Copies *copies, Value threads) {
  LLVMBuilderRef builder = emitter->builder;
  Value one = index_constant(emitter, 1);
  Sweep sweep = {
      .loops = {open_loop(emitter, index_constant(emitter, 0), LLVMBuildSub(builder, threads, one, ""), one)}};
  sweep.address = copy_of_thread(emitter, copies, sweep.loops[0].counter);
  for (int d = 0; d < copies->reduction.container->rank; d++) {
    sweep.loops[d + 1] = open_loop(emitter, copies->layout.low[d], copies->high[d], one);
    sweep.subscripts[d] = sweep.loops[d + 1].counter;
    Value position = LLVMBuildSub(builder, sweep.subscripts[d], copies->layout.low[d], "");
    sweep.address = build_offset(emitter, sweep.address, LLVMBuildMul(builder, position, copies->layout.stride[d], ""));
  }
  return sweep;
}

static void close_sweep(Emitter *emitter, const Copies *copies, const Sweep *sweep) {
  for (int d = copies->reduction.container->rank; d >= 0; d--) close_loop(emitter, sweep->loops[d], NULL, 0);
}

static Value identity_bits(Emitter *emitter, const Reduction *reduction) {
  Type type = reduction->container->type;
  return LLVMConstInt(LLVMIntTypeInContext(emitter->context, 8U * (unsigned)type_bytes(type)),
                      expr_identity(emitter->state, reduction->op, type)->bits, false);
}

void clear_copies(Emitter *emitter, const Copies *copies, Value threads) {
  Sweep sweep = open_sweep(emitter, copies, threads);
  LLVMBuildStore(emitter->builder, identity_bits(emitter, &copies->reduction), sweep.address);
  close_sweep(emitter, copies, &sweep);
}

static Value combine(Emitter *emitter, Operator op, Value a, Value b) {
  static const LLVMOpcode opcodes[] = {[OP_ADD] = LLVMAdd, [OP_MUL] = LLVMMul,   [OP_AND] = LLVMAnd,  [OP_OR] = LLVMOr,
                                       [OP_XOR] = LLVMXor, [OP_FADD] = LLVMFAdd, [OP_FMUL] = LLVMFMul};
  static const char *const extrema[] = {"llvm.smin", "llvm.smax", "llvm.umin", "llvm.umax"};
  if (op < OP_SMIN) return LLVMBuildBinOp(emitter->builder, opcodes[op], a, b, "");
  return call_intrinsic(emitter, extrema[op - OP_SMIN], (LLVMTypeRef[]){LLVMTypeOf(a)}, 1, (Value[]){a, b}, 2);
}

/* An element that still holds the identity may be one that the original never touches, so it is left alone. */
void merge_copies(Emitter *emitter, const Copies *copies, Value threads) {
  LLVMBuilderRef builder = emitter->builder;
  const Container *container = copies->reduction.container;
  LLVMTypeRef type = llvm_type(emitter, (Type){container->type.kind, 8 * type_bytes(container->type)});
  Sweep sweep = open_sweep(emitter, copies, threads);
  Value identity = identity_bits(emitter, &copies->reduction);
  Value part = LLVMBuildLoad2(builder, LLVMTypeOf(identity), sweep.address, "");
  LLVMBasicBlockRef next = new_block(emitter, "sluice.next");
  continue_if(emitter, build_compare(emitter, LLVMIntNE, LLVMBuildFreeze(builder, part, ""), identity), next);
  Value address = emit_address(emitter, container, sweep.subscripts, NULL);
  Value old = LLVMBuildLoad2(builder, type, address, "");
  Value merged = combine(emitter, copies->reduction.op, old, LLVMBuildBitCast(builder, part, type, ""));
  Value store = LLVMBuildStore(builder, merged, address);
  if (container->storage == STORAGE_MEMORY) {
    LLVMSetAlignment(old, 1);
    LLVMSetAlignment(store, 1);
  }
  continue_in(emitter, next);
  close_sweep(emitter, copies, &sweep);
}
