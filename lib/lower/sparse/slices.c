/* Runs the entries of a slice's rows side by side, one row in each lane. Each lane takes its entries in their order, so
 * its sums keep every bit. A lane whose row has ended is masked, and its sums stay as they are. */
#include "sparse.h"

enum { PREFETCHED_BYTES = 1024 };

typedef struct {
  Gang gang; /* First, so that an instance leads here. */
  const Sparse *sparse;
  const Value *streams;
  const Slice *slice;
  SliceKind kind;
  Value rows[SLICE_LANES]; /* Lanes beyond a block's rows repeat its last. */
  Table sums;              /* From memlets to locals. */
  Value entry;
  Value square;     /* In squares: the one that holds the entry, */
  int size, column; /* how large they are, and where the entry lies in it. */
  bool is_ragged;   /* Some rows may have ended. */
} Runner;

static LLVMTypeRef lanes_type(const Runner *runner, const Container *container) {
  return LLVMVectorType(stored_type(runner->gang.emitter, container), (unsigned)runner->gang.width);
}

static Value from_lanes(Emitter *emitter, const Value *lanes, int width) {
  Value vector = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(lanes[0]), (unsigned)width));
  for (int lane = 0; lane < width; lane++)
    vector = LLVMBuildInsertElement(emitter->builder, vector, lanes[lane], index_constant(emitter, lane), "");
  return vector;
}

static Value lane_numbers(Emitter *emitter, LLVMTypeRef type, int width) {
  Value numbers[SLICE_LANES] = {0};
  for (int lane = 0; lane < width; lane++) numbers[lane] = LLVMConstInt(type, (uint64_t)lane, false);
  return from_lanes(emitter, numbers, width);
}

static bool is_copied(const Runner *runner, const Reading *reading) {
  return reading && reading->is_stream && runner->kind != SLICE_ROW;
}

/* `type` is that of one element or of all lanes. */
static Value load_stream(const Runner *runner, const Reading *reading, int lane, LLVMTypeRef type) {
  Emitter *emitter = runner->gang.emitter;
  const Slice *slice = runner->slice;
  int bytes = type_bytes(reading->memlet->container->type);
  Value step = reading->is_index && runner->kind != SLICE_LIST ? index_constant(emitter, 1) : slice->rows;
  Value at = plus(
      emitter, reading->is_index ? slice->indices : slice->values,
      LLVMBuildMul(emitter->builder, reading->is_index && runner->size ? runner->square : runner->entry, step, ""));
  Value stream = runner->streams[reading - runner->sparse->product->readings.items];
  Value address = build_offset(emitter, build_offset(emitter, stream, times(emitter, at, bytes)),
                               index_constant(emitter, (int64_t)lane * bytes));
  /* A list is so busy with its operands that it would not get to ask for its streams in time. */
  if (!lane && runner->kind == SLICE_LIST)
    prefetch(emitter, build_offset(emitter, address, index_constant(emitter, PREFETCHED_BYTES)));
  Value value = LLVMBuildLoad2(emitter->builder, type, address, "");
  LLVMSetAlignment(value, (unsigned)bytes);
  return value;
}

static Value index_of_lane(const Runner *runner, const Reading *reading, int lane) {
  Emitter *emitter = runner->gang.emitter;
  LLVMTypeRef type = stored_type(emitter, reading->memlet->container);
  Value index = load_stream(runner, reading, runner->kind == SLICE_LIST ? lane : 0, type);
  if (runner->column) {
    index = LLVMBuildNSWAdd(emitter->builder, index, LLVMConstInt(type, (uint64_t)runner->column, false), "");
    LLVMSetNUW(index, true);
  }
  return runner->kind == SLICE_BAND
             ? LLVMBuildAdd(emitter->builder, index, LLVMConstInt(type, (uint64_t)lane, false), "")
             : index;
}

static Instance lane_instance(const Runner *runner, int lane, Value mask) {
  Emitter *emitter = runner->gang.emitter;
  const Product *product = runner->sparse->product;
  Instance instance = entry_instance(emitter, runner->rows[lane], runner->entry);
  instance.mask = mask;
  for (int i = 0; runner->entry && i < product->readings.count; i++) {
    const Reading *reading = &product->readings.items[i];
    if (!is_copied(runner, reading) || !reading->is_index) continue;
    LLVMTypeRef type = llvm_type(emitter, reading->memlet->container->type);
    table_put(emitter->arena, &instance.cache, expr_read(emitter->state, reading->memlet),
              resize(emitter, index_of_lane(runner, reading, lane), type));
  }
  return instance;
}

static Value address_of_lane(const Runner *runner, const Memlet *memlet, int lane, Value mask) {
  Instance instance = lane_instance(runner, lane, mask);
  return lane_address(&instance, memlet, 0, mask);
}

/* Whether the lane's row makes the read. To test that again is faster than to take one bit out of a mask. */
static Value lane_reads(const Runner *runner, const Reading *reading, int lane, Value mask) {
  Emitter *emitter = runner->gang.emitter;
  if (!mask || !is_vector(mask)) return mask;
  if (!reading || !reading->is_foreseen || runner->kind != SLICE_LIST)
    return LLVMBuildExtractElement(emitter->builder, mask, index_constant(emitter, lane), "");
  Value is_active = runner->is_ragged ? build_compare(emitter, LLVMIntULT, runner->entry,
                                                      slice_word(emitter, runner->slice, WORD_FIRST_LENGTH + lane))
                                      : NULL;
  Instance instance = lane_instance(runner, lane, is_active);
  return reading->when
             ? build_and(emitter, is_active, LLVMBuildFreeze(emitter->builder, emit_expr(&instance, reading->when), ""))
             : is_active;
}

static Value load_each_lane(const Runner *runner, const Memlet *memlet, Value mask) {
  Emitter *emitter = runner->gang.emitter;
  Value lanes[SLICE_LANES] = {0};
  for (int lane = 0; lane < runner->gang.width; lane++) {
    Value own = lane_reads(runner, reading_of(runner->sparse->product, memlet), lane, mask);
    lanes[lane] = load_scalar(emitter, memlet->container, address_of_lane(runner, memlet, lane, own), own);
  }
  return from_lanes(emitter, lanes, runner->gang.width);
}

static Value load_neighbours(const Runner *runner, const Memlet *memlet, Value mask) {
  Emitter *emitter = runner->gang.emitter;
  LLVMTypeRef type = lanes_type(runner, memlet->container);
  Value address = address_of_lane(runner, memlet, 0, NULL);
  if (!mask) return annotate(emitter, memlet->container, LLVMBuildLoad2(emitter->builder, type, address, ""));
  return call_masked(emitter, memlet->container, "llvm.masked.load", type,
                     (Value[]){address, build_splat(emitter, mask, runner->gang.width), LLVMConstNull(type)}, 0);
}

static Value load_in_slice(Instance *instance, const Memlet *memlet) {
  const Runner *runner = (const Runner *)instance->gang;
  Emitter *emitter = instance->emitter;
  const Container *container = memlet->container;
  Value sum = table_get(&runner->sums, memlet), mask = instance->mask == runner->gang.tail ? NULL : instance->mask;
  if (sum) return LLVMBuildLoad2(emitter->builder, lanes_type(runner, container), sum, "");
  const Reading *reading = reading_of(runner->sparse->product, memlet);
  bool has_pattern = runner->kind < SLICE_LIST;
  if (is_copied(runner, reading) && !(reading->is_index && has_pattern))
    return load_stream(runner, reading, 0, lanes_type(runner, container));
  if (is_copied(runner, reading)) {
    Value lanes[SLICE_LANES] = {0};
    for (int lane = 0; lane < instance->width; lane++) lanes[lane] = index_of_lane(runner, reading, lane);
    return from_lanes(emitter, lanes, instance->width);
  }
  if (!has_pattern || !reading || reading->role != ROLE_OPERAND || !reading->is_per_entry)
    return load_each_lane(runner, memlet, mask);
  if (runner->kind == SLICE_BAND) return load_neighbours(runner, memlet, mask);
  return load_scalar(emitter, container, address_of_lane(runner, memlet, 0, NULL), mask);
}

/* The rows of the lanes need not follow each other. */
static void define_indices(const Runner *runner, Instance *instance, const Tasklet *tasklet) {
  Emitter *emitter = instance->emitter;
  EACH(node, tasklet->nodes) {
    if (!node->index || !pw_aff_uses_dim(node->index, ROW_DIM)) continue;
    Value lanes[SLICE_LANES] = {0};
    for (int lane = 0; lane < instance->width; lane++)
      lanes[lane] = emit_function(emitter, node->index, (Value[MAX_DEPTH]){runner->rows[lane], runner->entry});
    table_put(emitter->arena, &instance->cache, node, from_lanes(emitter, lanes, instance->width));
  }
}

static void narrow(Instance *instance, const Expr *predicate) {
  if (predicate->op == OP_AND_THEN) {
    narrow(instance, predicate->operands[0]);
    narrow(instance, predicate->operands[1]);
    return;
  }
  Value test = LLVMBuildFreeze(instance->emitter->builder, emit_across_lanes(instance, predicate), "");
  instance->mask = build_and(instance->emitter, instance->mask, widen(instance, test));
}

static void run_entry(Runner *runner, Value entry, Value mask) {
  Emitter *emitter = runner->gang.emitter;
  runner->entry = entry;
  runner->is_ragged = mask != NULL;
  EACH(tasklet, runner->sparse->product->body) {
    Instance instance = gang_instance(&runner->gang, (Value[MAX_DEPTH]){runner->rows[0], entry});
    if (mask) instance.mask = mask;
    define_indices(runner, &instance, tasklet);
    if (tasklet->predicate) narrow(&instance, tasklet->predicate);
    Value value =
        resize(emitter, emit_across_lanes(&instance, tasklet->value), stored_type(emitter, tasklet->write->container));
    value = widen(&instance, value);
    if (instance.mask != runner->gang.tail)
      value = choose(emitter, instance.mask, value, load_in_slice(&instance, tasklet->write));
    LLVMBuildStore(emitter->builder, value, table_get(&runner->sums, tasklet->write));
  }
  runner->entry = NULL;
}

static void run_entries(Runner *runner, int count) {
  Emitter *emitter = runner->gang.emitter;
  const Slice *slice = runner->slice;
  OpenLoop loop = begin_for(emitter, index_constant(emitter, 0), runner->kind == SLICE_ROW ? NULL : slice->shortest);
  if (runner->kind == SLICE_ROW) {
    Instance instance = entry_instance(emitter, runner->rows[0], loop.counter);
    continue_if(emitter, LLVMBuildNot(emitter->builder, emit_expr(&instance, runner->sparse->product->ends), ""),
                loop.after);
  }
  for (int column = 0; column < MAX(1, runner->size); column++)
    for (int i = 0; i < count; i++) {
      runner[i].square = loop.counter;
      runner[i].column = column;
      run_entry(&runner[i], plus_constant(emitter, times(emitter, loop.counter, MAX(1, runner->size)), column), NULL);
    }
  end_for(emitter, loop);
  if (runner->kind != SLICE_LIST) return;
  loop = begin_for(emitter, slice->shortest, slice->longest);
  Value lengths[SLICE_LANES];
  for (int lane = 0; lane < SLICE_LANES; lane++) lengths[lane] = slice_word(emitter, slice, WORD_FIRST_LENGTH + lane);
  run_entry(runner, loop.counter,
            build_compare(emitter, LLVMIntULT, build_splat(emitter, loop.counter, SLICE_LANES),
                          from_lanes(emitter, lengths, SLICE_LANES)));
  end_for(emitter, loop);
}

static void begin_sums(Runner *runner) {
  Emitter *emitter = runner->gang.emitter;
  EACH(sum, runner->sparse->product->sums) {
    const Container *container = sum.memlet->container;
    Value initial = LLVMConstNull(lanes_type(runner, container));
    if (sum.initial) {
      Value constant = emit_expr(&(Instance){.emitter = emitter}, sum.initial);
      initial = build_splat(emitter, resize(emitter, constant, stored_type(emitter, container)), runner->gang.width);
    } else if (sum.outlives_entry) {
      initial = (runner->kind == SLICE_BAND ? load_neighbours : load_each_lane)(runner, sum.memlet, NULL);
    }
    Value local = build_local(emitter, LLVMTypeOf(initial), 64);
    LLVMBuildStore(emitter->builder, initial, local);
    table_put(emitter->arena, &runner->sums, sum.memlet, local);
  }
}

/* The last lanes go first, so that a block's own last row overwrites what its idle lanes have made. */
static void end_sums(Runner *runner) {
  Emitter *emitter = runner->gang.emitter;
  EACH(sum, runner->sparse->product->sums) {
    const Container *container = sum.memlet->container;
    Value lanes =
        LLVMBuildLoad2(emitter->builder, lanes_type(runner, container), table_get(&runner->sums, sum.memlet), "");
    for (int lane = runner->kind == SLICE_BAND ? 0 : runner->gang.width - 1; sum.outlives_entry && lane >= 0; lane--) {
      Value value = runner->kind == SLICE_BAND
                        ? lanes
                        : LLVMBuildExtractElement(emitter->builder, lanes, index_constant(emitter, lane), "");
      annotate(emitter, container,
               LLVMBuildStore(emitter->builder, value, address_of_lane(runner, sum.memlet, lane, NULL)));
    }
  }
}

static bool is_block_kind(SliceKind kind) { return kind == SLICE_BLOCK || kind == SLICE_WIDE_BLOCK; }

static void find_rows(Runner *runner) {
  Emitter *emitter = runner->gang.emitter;
  const Slice *slice = runner->slice;
  int width = runner->gang.width;
  bool is_block = is_block_kind(runner->kind) || runner->size;
  for (int lane = 0; lane < width; lane++) {
    int listed = runner->kind == SLICE_LIST ? lane : 0;
    Value offset = index_constant(emitter, lane - listed);
    if (is_block && lane >= LEAST_BLOCK)
      offset = build_extremum(emitter, false, offset, plus_constant(emitter, slice->rows, -1));
    runner->rows[lane] =
        plus(emitter, slice->window, plus(emitter, slice_word(emitter, slice, WORD_FIRST_ROW + listed), offset));
  }
  if (is_block)
    runner->gang.tail = build_compare(emitter, LLVMIntULT, lane_numbers(emitter, emitter->index, width),
                                      build_splat(emitter, slice->rows, width));
}

/* A block's steps are so short that each waits for the sum of the last, so two blocks of one shape run together. Gives
 * the next slice if it is such a twin, and else the same one again. */
static Slice take_twin(const Sparse *sparse, Cursor cursor, Slice slice) {
  Emitter *emitter = sparse->emitter;
  Slice twin = slice;
  twin.words = build_offset(emitter, slice.words, index_constant(emitter, SLICE_WORDS * sizeof(uint16_t)));
  Value is_twin = new_variable(emitter, index_constant(emitter, 0));
  LLVMBasicBlockRef done =
      begin_if(emitter, build_compare(emitter, LLVMIntEQ, slice_word(emitter, &twin, WORD_KIND), slice.kind));
  continue_if(emitter, build_compare(emitter, LLVMIntEQ, slice_word(emitter, &twin, WORD_ROWS), slice.rows), done);
  continue_if(emitter, build_compare(emitter, LLVMIntEQ, slice_word(emitter, &twin, WORD_LONGEST), slice.longest),
              done);
  /* Two walks that take turns confuse the prefetcher, which a matrix beyond the cache depends on. */
  Value bytes =
      times(emitter, get(emitter, slot_word(emitter, sparse->slot, SLOT_VALUES)), stream_bytes(sparse->product, false));
  continue_if(emitter, compare_with(emitter, LLVMIntSLE, bytes, sparse->prices.cached_bytes), done);
  set(emitter, is_twin, index_constant(emitter, 1));
  increase(emitter, cursor.at, index_constant(emitter, 1));
  pass_slice(emitter, cursor, &slice, bool_constant(emitter, false));
  continue_in(emitter, done);
  Value steps = LLVMBuildMul(emitter->builder, get(emitter, is_twin), slice.longest, "");
  twin.words =
      build_offset(emitter, slice.words, times(emitter, get(emitter, is_twin), SLICE_WORDS * sizeof(uint16_t)));
  twin.indices =
      plus(emitter, slice.indices, LLVMBuildMul(emitter->builder, get(emitter, is_twin), slice.shortest, ""));
  twin.values = plus(emitter, slice.values, LLVMBuildMul(emitter->builder, steps, slice.rows, ""));
  return twin;
}

static void run_slice(const Sparse *sparse, const Value *streams, Cursor cursor, Slice slice, SliceKind kind,
                      int size) {
  static const char *const names[] = {"bands", "blocks", "wide blocks", "squares", "lists", "single rows"};
  Emitter *emitter = sparse->emitter;
  trace_event(emitter, arena_format(emitter->arena, "%s run", names[kind]));
  if (kind == SLICE_BAND || kind == SLICE_LIST) slice.rows = index_constant(emitter, SLICE_LANES);
  if (size) slice.rows = index_constant(emitter, size);
  int width = !size ? slice_lanes(kind) : size <= 2 ? 2 : size <= 4 ? 4 : SLICE_LANES;
  pass_slice(emitter, cursor, &slice, bool_constant(emitter, kind == SLICE_LIST));
  int count = is_block_kind(kind) || (size && width < SLICE_LANES) ? 2 : 1;
  Slice slices[] = {slice, count > 1 ? take_twin(sparse, cursor, slice) : slice};
  Runner runners[LENGTH(slices)];
  for (int i = 0; i < count; i++) {
    Gang gang = {emitter, .dim = ROW_DIM, .width = width, .load = load_in_slice};
    runners[i] = (Runner){gang, sparse, streams, &slices[i], kind, .size = size};
    find_rows(&runners[i]);
    begin_sums(&runners[i]);
  }
  run_entries(runners, count);
  /* The numbers of a list's rows are read again, or they would take eight registers from the loop. */
  if (kind == SLICE_LIST) find_rows(runners);
  for (int i = 0; i < count; i++) end_sums(&runners[i]);
}

void run_slices(const Sparse *sparse, const Value *streams, Cursor cursor, Value window) {
  Emitter *emitter = sparse->emitter;
  Slice slice;
  OpenLoop loop = begin_slices(sparse, cursor, window, &slice);
  LLVMBasicBlockRef done = new_block(emitter, "sluice.next");
  for (SliceKind kind = sparse->product->has_patterns ? SLICE_BAND : SLICE_LIST; kind < SLICE_KINDS; kind++) {
    if (kind == SLICE_SQUARES && !sparse->product->has_squares) continue;
    int first = kind == SLICE_SQUARES ? LEAST_BLOCK : 0, last = kind == SLICE_SQUARES ? LARGEST_SQUARE : 0;
    for (int size = first; size <= last; size++) {
      Value is_meant = build_and(emitter, compare_with(emitter, LLVMIntEQ, slice.kind, kind),
                                 size ? compare_with(emitter, LLVMIntEQ, slice.rows, size) : NULL);
      LLVMBasicBlockRef other = kind == SLICE_ROW ? done : begin_if(emitter, is_meant);
      run_slice(sparse, streams, cursor, slice, kind, size);
      LLVMBuildBr(emitter->builder, done);
      continue_in(emitter, other);
    }
  }
  end_for(emitter, loop);
}
