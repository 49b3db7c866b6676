/* Copies the streams of a matrix into the order of its plan. Idle places get zeros, which no result sees. */
#include "sparse.h"

typedef struct {
  Value row, length, longest;
  Value first, step; /* In the stream. */
  Value spacing;     /* Of the entries that are stored. */
} Lane;

static void fill_lane(const Sparse *sparse, const Reading *reading, Value stream, Lane lane) {
  Emitter *emitter = sparse->emitter;
  const Container *container = reading->memlet->container;
  LLVMTypeRef type = stored_type(emitter, container);
  OpenLoop loop = begin_for(emitter, index_constant(emitter, 0), lane.longest);
  Value at = plus(emitter, lane.first, LLVMBuildMul(emitter->builder, loop.counter, lane.step, ""));
  Value value = build_local(emitter, type, type_bytes(container->type));
  LLVMBuildStore(emitter->builder, LLVMConstNull(type), value);
  LLVMBasicBlockRef after = begin_if(emitter, build_compare(emitter, LLVMIntSLT, loop.counter, lane.length));
  Instance instance = entry_instance(emitter, lane.row, LLVMBuildMul(emitter->builder, loop.counter, lane.spacing, ""));
  if (reading->when) continue_if(emitter, emit_expr(&instance, reading->when), after);
  LLVMBuildStore(emitter->builder, resize(emitter, emit_load(&instance, reading->memlet), type), value);
  continue_in(emitter, after);
  LLVMBuildStore(emitter->builder, LLVMBuildLoad2(emitter->builder, type, value, ""),
                 LLVMBuildGEP2(emitter->builder, type, stream, &at, 1, ""));
  end_for(emitter, loop);
}

static void fill_slice(const Sparse *sparse, const Value *streams, const Slice *slice, Value with_indices) {
  Emitter *emitter = sparse->emitter;
  Value zero = index_constant(emitter, 0), is_list = compare_with(emitter, LLVMIntEQ, slice->kind, SLICE_LIST);
  OpenLoop loop = begin_for(emitter, zero, slice->rows);
  Value lane = loop.counter, listed = choose(emitter, is_list, lane, zero);
  Value first = get_word(emitter, slice->words, plus_constant(emitter, listed, WORD_FIRST_ROW));
  Value length =
      choose(emitter, is_list, plus_constant(emitter, lane, WORD_FIRST_LENGTH), index_constant(emitter, WORD_LONGEST));
  Lane values = {plus(emitter, plus(emitter, slice->window, first), minus(emitter, lane, listed)),
                 get_word(emitter, slice->words, length),
                 slice->longest,
                 plus(emitter, slice->values, lane),
                 slice->rows,
                 index_constant(emitter, 1)};
  Lane indices = values;
  indices.first = plus(emitter, slice->indices, lane);
  indices.spacing =
      choose(emitter, compare_with(emitter, LLVMIntEQ, slice->kind, SLICE_SQUARES), slice->rows, values.spacing);
  indices.step = choose(emitter, is_list, slice->rows, index_constant(emitter, 1));
  indices.longest = choose(emitter, build_and(emitter, with_indices, build_compare(emitter, LLVMIntEQ, lane, listed)),
                           choose(emitter, is_list, slice->longest, slice->shortest), zero);
  for (int i = 0; i < sparse->product->readings.count; i++) {
    const Reading *reading = &sparse->product->readings.items[i];
    if (reading->is_stream) fill_lane(sparse, reading, streams[i], reading->is_index ? indices : values);
  }
  end_for(emitter, loop);
}

void fill_copy(const Sparse *sparse, Value with_indices) {
  Emitter *emitter = sparse->emitter;
  const Value *streams = find_streams(sparse);
  Value end, values = get(emitter, slot_word(emitter, sparse->slot, SLOT_VALUES));
  for (int i = 0; i < sparse->product->readings.count; i++) {
    const Reading *reading = &sparse->product->readings.items[i];
    int bytes = type_bytes(reading->memlet->container->type);
    if (reading->is_stream && !reading->is_index)
      LLVMBuildMemSet(emitter->builder, build_offset(emitter, streams[i], times(emitter, values, bytes)),
                      LLVMConstNull(LLVMInt8TypeInContext(emitter->context)),
                      index_constant(emitter, (int64_t)SLICE_LANES * bytes), 1);
  }
  Cursor cursor = new_cursor(sparse);
  Slice slice;
  OpenLoop windows = begin_windows(sparse, &end), slices = begin_slices(sparse, cursor, windows.counter, &slice);
  fill_slice(sparse, streams, &slice, with_indices);
  pass_slice(emitter, cursor, &slice, compare_with(emitter, LLVMIntEQ, slice.kind, SLICE_LIST));
  end_for(emitter, slices);
  end_for(emitter, windows);
}
