/* Where things are: in the slot, in the original matrix, in the plan and in the copy.
 *
 * The copy has one array for each stream. A slice stores the first entry of each of its rows, then the second of each,
 * and so on. In a band or a block, only the first row's indices are stored. */
#include "sparse.h"

enum { LINE = 64 };

bool has_scattered_rows(const Product *product) {
  EACH(reading, product->readings)
    if (reading.memlet->container->rows) return true;
  return false;
}

int slot_words(const Product *product) {
  return extent_word(product, product->readings.count + (has_scattered_rows(product) ? MAX_GAPS : 0));
}

Value gap_word(Emitter *emitter, Slot slot, Value gap) {
  return build_offset(emitter, slot_word(emitter, slot.local, extent_word(slot.product, slot.product->readings.count)),
                      times(emitter, gap, 2 * sizeof(int64_t)));
}

Value slot_word(Emitter *emitter, Value slot, int word) {
  return build_offset(emitter, slot, index_constant(emitter, word * (int64_t)sizeof(int64_t)));
}

int extent_word(const Product *product, int reading) { return SLOT_KEY + product->key.count + 2 * reading; }

Value slot_block(const Sparse *sparse, SlotWord word) {
  Emitter *emitter = sparse->emitter;
  return LLVMBuildLoad2(emitter->builder, emitter->pointer, slot_word(emitter, sparse->slot, word), "");
}

void free_block(const Sparse *sparse, SlotWord word) {
  Emitter *emitter = sparse->emitter;
  emit_release(emitter, "free", slot_block(sparse, word));
  LLVMBuildStore(emitter->builder, LLVMConstNull(emitter->pointer), slot_word(emitter, sparse->slot, word));
}

Value count_rows(Emitter *emitter) {
  Interval rows = emit_bounds(emitter, emitter->state->product->rows, ROW_DIM);
  Value count = choose(emitter, rows.is_empty, index_constant(emitter, 0), plus_constant(emitter, rows.high, 1));
  return LLVMBuildFreeze(emitter->builder, count, "");
}

Value window_rows(const Sparse *sparse) {
  return build_extremum(sparse->emitter, false, sparse->rows, index_constant(sparse->emitter, WINDOW));
}

static Value whole_lines(Emitter *emitter, Value bytes) {
  return LLVMBuildAnd(emitter->builder, plus_constant(emitter, bytes, LINE - 1), index_constant(emitter, -LINE), "");
}

/* A block loads whole vectors, so each stream has some room to spare. */
static Value stream_offset(const Sparse *sparse, const Reading *stream) {
  Emitter *emitter = sparse->emitter;
  Value offset = index_constant(emitter, 0);
  EACH(reading, sparse->product->readings) {
    if (stream && reading.memlet == stream->memlet) break;
    if (!reading.is_stream) continue;
    Value count = get(emitter, slot_word(emitter, sparse->slot, reading.is_index ? SLOT_INDICES : SLOT_VALUES));
    Value bytes =
        times(emitter, plus_constant(emitter, count, SLICE_LANES), type_bytes(reading.memlet->container->type));
    offset = plus(emitter, offset, whole_lines(emitter, bytes));
  }
  return offset;
}

Value buffer_offset(const Sparse *sparse, const Container *buffer) {
  Emitter *emitter = sparse->emitter;
  int number = 0;
  while (number < sparse->product->buffers.count && sparse->product->buffers.items[number] != buffer) number++;
  Value each = whole_lines(emitter, times(emitter, window_rows(sparse), sizeof(int64_t)));
  return plus(emitter, stream_offset(sparse, NULL), times(emitter, each, number));
}

Value aligned_copy(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Value copy = slot_block(sparse, SLOT_COPY), address = LLVMBuildPtrToInt(emitter->builder, copy, emitter->index, "");
  return build_offset(emitter, copy, minus(emitter, whole_lines(emitter, address), address));
}

const Value *find_streams(const Sparse *sparse) {
  Value *streams = NEW_ARRAY(sparse->emitter->arena, Value, sparse->product->readings.count);
  for (int i = 0; i < sparse->product->readings.count; i++) {
    const Reading *reading = &sparse->product->readings.items[i];
    if (reading->is_stream)
      streams[i] = build_offset(sparse->emitter, aligned_copy(sparse), stream_offset(sparse, reading));
  }
  return streams;
}

Value copy_bytes(const Sparse *sparse) { return plus_constant(sparse->emitter, buffer_offset(sparse, NULL), LINE); }

Instance entry_instance(Emitter *emitter, Value row, Value entry) {
  return (Instance){emitter, .counters = {[ROW_DIM] = row, [ENTRY_DIM] = entry}};
}

/* LLVM replaces the loop by its count. */
Value row_length(const Sparse *sparse, Value row) {
  Emitter *emitter = sparse->emitter;
  OpenLoop loop = begin_for(emitter, index_constant(emitter, 0), NULL);
  Value length = new_variable(emitter, loop.counter);
  Instance instance = entry_instance(emitter, row, loop.counter);
  continue_if(emitter, LLVMBuildNot(emitter->builder, emit_expr(&instance, sparse->product->ends), ""), loop.after);
  end_for(emitter, loop);
  return get(emitter, length);
}

static Value as_number(Emitter *emitter, Value address) {
  return LLVMBuildPtrToInt(emitter->builder, LLVMBuildFreeze(emitter->builder, address, ""), emitter->index, "");
}

static Value origin_address(Emitter *emitter, const Memlet *memlet) {
  Value zero = index_constant(emitter, 0), subscripts[MAX_RANK] = {0};
  for (int d = 0; d < memlet->container->rank; d++)
    subscripts[d] = emit_function(emitter, memlet->subscripts[d].affine, (Value[MAX_DEPTH]){zero, zero});
  return emit_address(emitter, memlet->container, subscripts, NULL);
}

Value operand_origin(const Sparse *sparse, const Reading *reading) {
  return as_number(sparse->emitter, origin_address(sparse->emitter, reading->memlet));
}

Value reading_position(const Sparse *sparse, const Reading *reading, Value row, Value entry) {
  Emitter *emitter = sparse->emitter;
  Instance instance = entry_instance(emitter, row, entry);
  Value address = as_number(emitter, lane_address(&instance, reading->memlet, 0, NULL));
  return reading->role == ROLE_OPERAND ? minus(emitter, address, operand_origin(sparse, reading)) : address;
}

Cursor new_cursor(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Value zero = index_constant(emitter, 0);
  return (Cursor){new_variable(emitter, zero), new_variable(emitter, zero), new_variable(emitter, zero),
                  slot_block(sparse, SLOT_PLAN)};
}

Value slice_word(Emitter *emitter, const Slice *slice, int word) {
  return get_word(emitter, slice->words, index_constant(emitter, word));
}

OpenLoop begin_slices(const Sparse *sparse, Cursor cursor, Value window, Slice *slice) {
  Emitter *emitter = sparse->emitter;
  OpenLoop loop = begin_for(emitter, index_constant(emitter, 0), NULL);
  Value at = get(emitter, cursor.at);
  *slice = (Slice){build_offset(emitter, cursor.plan, times(emitter, at, sizeof(uint16_t))), window,
                   .values = get(emitter, cursor.values), .indices = get(emitter, cursor.indices)};
  slice->kind = slice_word(emitter, slice, WORD_KIND);
  set(emitter, cursor.at, plus_constant(emitter, at, 1));
  continue_if(emitter, compare_with(emitter, LLVMIntNE, slice->kind, SLICE_KINDS), loop.after);
  slice->rows = slice_word(emitter, slice, WORD_ROWS);
  slice->shortest = slice_word(emitter, slice, WORD_SHORTEST);
  slice->longest = slice_word(emitter, slice, WORD_LONGEST);
  return loop;
}

void pass_slice(Emitter *emitter, Cursor cursor, const Slice *slice, Value is_list) {
  Value values = LLVMBuildMul(emitter->builder, slice->rows, slice->longest, "");
  increase(emitter, cursor.at,
           choose(emitter, is_list, index_constant(emitter, LIST_WORDS - 1), index_constant(emitter, SLICE_WORDS - 1)));
  increase(emitter, cursor.values, values);
  increase(emitter, cursor.indices, choose(emitter, is_list, values, slice->shortest));
}

OpenLoop begin_windows(const Sparse *sparse, Value *end) {
  Emitter *emitter = sparse->emitter;
  OpenLoop loop = open_loop(emitter, index_constant(emitter, 0), plus_constant(emitter, sparse->rows, -1),
                            index_constant(emitter, WINDOW));
  *end = build_extremum(emitter, false, plus_constant(emitter, loop.counter, WINDOW), sparse->rows);
  return loop;
}
