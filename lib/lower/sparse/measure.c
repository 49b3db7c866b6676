/* The conversion's first walk over the matrix. It counts the entries, and finds which bytes each reading touches. */
#include "sparse.h"

typedef struct {
  Value least, greatest; /* Variables. */
} Extent;

static void extend(const Sparse *sparse, const Reading *reading, Extent extent, Value row, Value entry) {
  Emitter *emitter = sparse->emitter;
  Instance instance = entry_instance(emitter, row, entry);
  LLVMBasicBlockRef after = begin_if(emitter, reading->address_when ? emit_expr(&instance, reading->address_when)
                                                                    : bool_constant(emitter, true));
  Value position = reading_position(sparse, reading, row, entry);
  set(emitter, extent.least, build_extremum(emitter, false, get(emitter, extent.least), position));
  set(emitter, extent.greatest, build_extremum(emitter, true, get(emitter, extent.greatest), position));
  continue_in(emitter, after);
}

typedef enum { ONCE_A_ROW, AT_BOTH_ENDS, AT_EACH_ENTRY } Sampling;

/* A row without entries does not even compute the addresses of its body. */
static Sampling sampling_of(const Reading *reading) {
  if (!reading->is_of_entries) return ONCE_A_ROW;
  return reading->is_linear && !reading->address_when ? AT_BOTH_ENDS : AT_EACH_ENTRY;
}

static void extend_all(const Sparse *sparse, const Extent *extents, Sampling sampling, Value row, Value entry) {
  for (int i = 0; i < sparse->product->readings.count; i++) {
    const Reading *reading = &sparse->product->readings.items[i];
    if (sampling_of(reading) == sampling) extend(sparse, reading, extents[i], row, entry);
  }
}

static void measure_row(const Sparse *sparse, const Extent *extents, Value row, Value length) {
  Emitter *emitter = sparse->emitter;
  Value zero = index_constant(emitter, 0);
  extend_all(sparse, extents, ONCE_A_ROW, row, zero);
  LLVMBasicBlockRef after = begin_if(emitter, compare_with(emitter, LLVMIntSGT, length, 0));
  extend_all(sparse, extents, AT_BOTH_ENDS, row, zero);
  extend_all(sparse, extents, AT_BOTH_ENDS, row, plus_constant(emitter, length, -1));
  OpenLoop entries = begin_for(emitter, zero, length);
  extend_all(sparse, extents, AT_EACH_ENTRY, row, entries.counter);
  end_for(emitter, entries);
  continue_in(emitter, after);
}

static const Extent *new_extents(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Extent *extents = NEW_ARRAY(emitter->arena, Extent, sparse->product->readings.count);
  for (int i = 0; i < sparse->product->readings.count; i++)
    extents[i] = (Extent){new_variable(emitter, index_constant(emitter, INT64_MAX)),
                          new_variable(emitter, index_constant(emitter, INT64_MIN))};
  return extents;
}

static Interval bytes_in(Emitter *emitter, const Reading *reading, Extent extent) {
  Value least = get(emitter, extent.least), greatest = get(emitter, extent.greatest);
  return (Interval){build_compare(emitter, LLVMIntSGT, least, greatest), least,
                    plus_constant(emitter, greatest, type_bytes(reading->memlet->container->type))};
}

/* `around` shrinks to the rows on either side of what has been written. */
static void narrow_gap(const Sparse *sparse, const Reading *reading, Interval row, Interval written, Extent around) {
  Emitter *emitter = sparse->emitter;
  LLVMBasicBlockRef done = begin_if(emitter, LLVMBuildNot(emitter->builder, row.is_empty, ""));
  Value is_below = build_compare(emitter, LLVMIntSLE, row.high, written.low),
        is_above = build_compare(emitter, LLVMIntSGE, row.low, written.high);
  Value low = get(emitter, around.least), high = get(emitter, around.greatest);
  set(emitter, around.least, choose(emitter, is_below, build_extremum(emitter, true, low, row.high), low));
  set(emitter, around.greatest, choose(emitter, is_above, build_extremum(emitter, false, high, row.low), high));
  continue_if(emitter, LLVMBuildNot(emitter->builder, LLVMBuildOr(emitter->builder, is_below, is_above, ""), ""), done);
  note_change(emitter, sparse->slot, change_of(emitter, reading));
  continue_in(emitter, done);
}

void measure_gaps(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Value known = slot_word(emitter, sparse->slot, SLOT_KNOWN_GAPS), used = slot_word(emitter, sparse->slot, SLOT_GAPS);
  OpenLoop gaps = begin_for(emitter, get(emitter, known), get(emitter, used));
  Value first = gap_word(emitter, (Slot){sparse->slot, sparse->product}, gaps.counter),
        second = slot_word(emitter, first, 1);
  Interval written = {.low = get(emitter, first), .high = get(emitter, second)};
  Extent around = {new_variable(emitter, index_constant(emitter, INT64_MIN)),
                   new_variable(emitter, index_constant(emitter, INT64_MAX))};
  OpenLoop rows = begin_for(emitter, index_constant(emitter, 0), sparse->rows);
  const Extent *extents = new_extents(sparse);
  measure_row(sparse, extents, rows.counter, row_length(sparse, rows.counter));
  for (int i = 0; i < sparse->product->readings.count; i++) {
    const Reading *reading = &sparse->product->readings.items[i];
    if (reading->memlet->container->rows)
      narrow_gap(sparse, reading, bytes_in(emitter, reading, extents[i]), written, around);
  }
  end_for(emitter, rows);
  set(emitter, first, get(emitter, around.least));
  set(emitter, second, get(emitter, around.greatest));
  end_for(emitter, gaps);
  Value is_clean = compare_with(emitter, LLVMIntEQ, get(emitter, slot_word(emitter, sparse->slot, SLOT_CHANGED)), 0);
  Value count = choose(emitter, is_clean, get(emitter, used), get(emitter, known));
  set(emitter, known, count);
  set(emitter, used, count);
}

Value waiting_entries(const Sparse *sparse, Value length) {
  Emitter *emitter = sparse->emitter;
  return build_extremum(emitter, true, plus_constant(emitter, length, -sparse->prices.overlapped_entries),
                        index_constant(emitter, 0));
}

Census measure_matrix(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  const Product *product = sparse->product;
  Value zero = index_constant(emitter, 0), last_length = new_variable(emitter, zero);
  Census census = {new_variable(emitter, zero), new_variable(emitter, zero), new_variable(emitter, zero)};
  const Extent *extents = new_extents(sparse);
  OpenLoop rows = begin_for(emitter, zero, sparse->rows);
  Value length = row_length(sparse, rows.counter);
  increase(emitter, census.entries, length);
  increase(emitter, census.waiting_entries, waiting_entries(sparse, length));
  increase(emitter, census.new_lengths, build_compare(emitter, LLVMIntNE, length, get(emitter, last_length)));
  set(emitter, last_length, length);
  measure_row(sparse, extents, rows.counter, length);
  end_for(emitter, rows);
  for (int i = 0; i < product->readings.count; i++) {
    Interval bytes = bytes_in(emitter, &product->readings.items[i], extents[i]);
    set(emitter, slot_word(emitter, sparse->slot, extent_word(product, i)), bytes.low);
    set(emitter, slot_word(emitter, sparse->slot, extent_word(product, i) + 1),
        choose(emitter, bytes.is_empty, bytes.low, bytes.high));
  }
  return (Census){get(emitter, census.entries), get(emitter, census.waiting_entries), get(emitter, census.new_lengths)};
}
