/* Sorts the rows of each window into slices.
 *
 * A first walk finds the neighbours that form a band or a block, by comparing their indices and the addresses that
 * those lead to. It drops each such group, and each other row, into a bucket for its length. A second walk empties the
 * buckets in order, so that the processor can foresee how long each slice is, and gathers the lone rows into lists. */
#include "sparse.h"

/* Lengths up to EXACT have a bucket each; longer ones share theirs. Groups come before lone rows. */
enum { EXACT = 192, SHARED = 16, LENGTHS = 256, BUCKETS = 2 * LENGTHS, NO_ROW = UINT16_MAX };
/* A list may hold one idle place for so many entries, and one for each row. */
enum { ENTRIES_PER_IDLE_PLACE = 4 };

typedef struct {
  const Sparse *sparse;
  Emitter *emitter;
  Cursor cursor;
  Value heads;                   /* Words, for each bucket. */
  Value links, lengths, groups;  /* For each row of the window. A group is its kind, plus SLICE_KINDS times its rows. */
  Value list;                    /* The lone rows that wait for more. */
  Value listed, ticks, unsliced; /* Variables. */
  Value window;
} Planner;

/* At worst, each row is a slice. */
static Value program_words(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Value windows = plus_constant(emitter, emit_floor_division(emitter, sparse->rows, WINDOW), 1);
  return plus(emitter, times(emitter, sparse->rows, SLICE_WORDS), windows);
}

Value plan_bytes(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Value scratch = plus_constant(emitter, times(emitter, window_rows(sparse), 3), BUCKETS + SLICE_LANES);
  return times(emitter, plus(emitter, program_words(sparse), scratch), sizeof(uint16_t));
}

/* Whether each entry of `other` picks what that of `row` does, `shift` elements further on. */
static void require_follower(const Sparse *sparse, Value row, Value other, Value length, Value shift,
                             LLVMBasicBlockRef otherwise) {
  Emitter *emitter = sparse->emitter;
  OpenLoop loop = begin_for(emitter, index_constant(emitter, 0), length);
  Instance first = entry_instance(emitter, row, loop.counter), second = entry_instance(emitter, other, loop.counter);
  EACH(reading, sparse->product->readings) {
    Value distance = NULL, expected = NULL;
    if (reading.is_index) {
      distance = minus(emitter, emit_load(&second, reading.memlet), emit_load(&first, reading.memlet));
      expected = LLVMBuildIntCast2(emitter->builder, shift, LLVMTypeOf(distance), false, "");
    } else if (reading.role == ROLE_OPERAND && reading.is_per_entry) {
      distance = minus(emitter, reading_position(sparse, &reading, other, loop.counter),
                       reading_position(sparse, &reading, row, loop.counter));
      expected = times(emitter, shift, type_bytes(reading.memlet->container->type));
    }
    if (distance) continue_if(emitter, build_compare(emitter, LLVMIntEQ, distance, expected), otherwise);
  }
  end_for(emitter, loop);
}

/* How many rows from the one at `at` on, up to a whole slice, have its length and follow it by `step` each. */
static Value count_followers(const Planner *planner, Value at, Value count, int step) {
  Emitter *emitter = planner->emitter;
  Value one = index_constant(emitter, 1), found = new_variable(emitter, one);
  Value row = plus(emitter, planner->window, at), length = get_word(emitter, planner->lengths, at);
  Value most = build_extremum(emitter, false, minus(emitter, count, at), index_constant(emitter, SLICE_LANES));
  OpenLoop loop = begin_for(emitter, one, most);
  Value other_length = get_word(emitter, planner->lengths, plus(emitter, at, loop.counter));
  continue_if(emitter, build_compare(emitter, LLVMIntEQ, length, other_length), loop.after);
  require_follower(planner->sparse, row, plus(emitter, row, loop.counter), length, times(emitter, loop.counter, step),
                   loop.after);
  increase(emitter, found, one);
  end_for(emitter, loop);
  return get(emitter, found);
}

/* Goes on only if the row's indices rise by one, without wrapping around, within each run of `size` entries. */
static void require_runs(const Planner *planner, Value at, Value size, LLVMBasicBlockRef otherwise) {
  Emitter *emitter = planner->emitter;
  LLVMBuilderRef builder = emitter->builder;
  Value row = plus(emitter, planner->window, at), length = get_word(emitter, planner->lengths, at);
  continue_if(emitter, compare_with(emitter, LLVMIntSLE, size, LARGEST_SQUARE), otherwise);
  continue_if(emitter, LLVMBuildIsNull(builder, LLVMBuildURem(builder, length, size, ""), ""), otherwise);
  OpenLoop runs = open_loop(emitter, index_constant(emitter, 0), plus_constant(emitter, length, -1), size);
  OpenLoop steps = begin_for(emitter, index_constant(emitter, 1), size);
  Instance first = entry_instance(emitter, row, runs.counter),
           next = entry_instance(emitter, row, plus(emitter, runs.counter, steps.counter));
  EACH(reading, planner->sparse->product->readings) {
    if (!reading.is_index) continue;
    Value from = emit_load(&first, reading.memlet), to = emit_load(&next, reading.memlet);
    Value step = LLVMBuildIntCast2(builder, steps.counter, LLVMTypeOf(from), false, "");
    continue_if(emitter, build_compare(emitter, LLVMIntEQ, minus(emitter, to, from), step), otherwise);
    continue_if(
        emitter,
        build_and(emitter, build_compare(emitter, LLVMIntSGT, to, from), build_compare(emitter, LLVMIntUGT, to, from)),
        otherwise);
  }
  end_for(emitter, steps);
  end_for(emitter, runs);
}

static Value group_of(Emitter *emitter, Value kind, Value rows) {
  return plus(emitter, kind, times(emitter, rows, SLICE_KINDS));
}

static Value find_group(const Planner *planner, Value at, Value count) {
  Emitter *emitter = planner->emitter;
  Value group = new_variable(emitter, index_constant(emitter, SLICE_LIST + SLICE_KINDS));
  if (!planner->sparse->product->has_patterns) return get(emitter, group);
  LLVMBasicBlockRef done =
      begin_if(emitter, compare_with(emitter, LLVMIntSLE, get_word(emitter, planner->lengths, at), LONGEST_SLICE));
  Value is_band = compare_with(emitter, LLVMIntEQ, count_followers(planner, at, count, 1), SLICE_LANES);
  set(emitter, group,
      choose(emitter, is_band, index_constant(emitter, SLICE_BAND + SLICE_LANES * SLICE_KINDS), get(emitter, group)));
  continue_if(emitter, LLVMBuildNot(emitter->builder, is_band, ""), done);
  continue_if(emitter, compare_with(emitter, LLVMIntSGT, get_word(emitter, planner->lengths, at), 1), done);
  Value rows = count_followers(planner, at, count, 0);
  continue_if(emitter, compare_with(emitter, LLVMIntSGE, rows, LEAST_BLOCK), done);
  Value kind = choose(emitter, compare_with(emitter, LLVMIntSGT, rows, slice_lanes(SLICE_BLOCK)),
                      index_constant(emitter, SLICE_WIDE_BLOCK), index_constant(emitter, SLICE_BLOCK));
  set(emitter, group, group_of(emitter, kind, rows));
  if (planner->sparse->product->has_squares) {
    require_runs(planner, at, rows, done);
    set(emitter, group, group_of(emitter, index_constant(emitter, SLICE_SQUARES), rows));
  }
  continue_in(emitter, done);
  return get(emitter, group);
}

static Value bucket_of(Emitter *emitter, Value length, Value is_lone) {
  Value shared = plus_constant(emitter, emit_floor_division(emitter, length, SHARED), EXACT - EXACT / SHARED);
  Value bucket = build_extremum(emitter, false, build_extremum(emitter, false, length, shared),
                                index_constant(emitter, LENGTHS - 1));
  return choose(emitter, is_lone, plus_constant(emitter, bucket, LENGTHS), bucket);
}

static void fill_buckets(const Planner *planner, Value count) {
  Emitter *emitter = planner->emitter;
  Value zero = index_constant(emitter, 0);
  OpenLoop loop = begin_for(emitter, zero, count);
  Value length = row_length(planner->sparse, plus(emitter, planner->window, loop.counter));
  set_word(emitter, planner->lengths, loop.counter,
           build_extremum(emitter, false, length, index_constant(emitter, LONGEST_SLICE + 1)));
  set_word(emitter, planner->groups, loop.counter, zero);
  end_for(emitter, loop);

  Value next = new_variable(emitter, zero);
  loop = begin_for(emitter, zero, NULL);
  Value at = get(emitter, next);
  continue_if(emitter, build_compare(emitter, LLVMIntSLT, at, count), loop.after);
  Value group = find_group(planner, at, count);
  set_word(emitter, planner->groups, at, group);
  increase(emitter, next, LLVMBuildUDiv(emitter->builder, group, index_constant(emitter, SLICE_KINDS), ""));
  end_for(emitter, loop);

  /* From the back, so that each bucket lists its rows in order. */
  loop = begin_for(emitter, zero, count);
  at = minus(emitter, plus_constant(emitter, count, -1), loop.counter);
  group = get_word(emitter, planner->groups, at);
  LLVMBasicBlockRef after = begin_if(emitter, compare_with(emitter, LLVMIntNE, group, 0));
  Value bucket = bucket_of(emitter, get_word(emitter, planner->lengths, at),
                           compare_with(emitter, LLVMIntEQ, group, SLICE_LIST + SLICE_KINDS));
  set_word(emitter, planner->links, at, get_word(emitter, planner->heads, bucket));
  set_word(emitter, planner->heads, bucket, at);
  continue_in(emitter, after);
  end_for(emitter, loop);
}

static Value next_word(const Planner *planner, int word) {
  return plus_constant(planner->emitter, get(planner->emitter, planner->cursor.at), word);
}

static void put_word(const Planner *planner, int word, Value value) {
  set_word(planner->emitter, planner->cursor.plan, next_word(planner, word), value);
}

/* Its rows are in the plan already. */
static void add_slice(const Planner *planner, Slice slice, Value step_ticks) {
  Emitter *emitter = planner->emitter;
  const SparsePrices *prices = &planner->sparse->prices;
  put_word(planner, WORD_KIND, slice.kind);
  put_word(planner, WORD_ROWS, slice.rows);
  put_word(planner, WORD_SHORTEST, slice.shortest);
  put_word(planner, WORD_LONGEST, slice.longest);
  increase(emitter, planner->cursor.at, index_constant(emitter, 1));
  pass_slice(emitter, planner->cursor, &slice, compare_with(emitter, LLVMIntEQ, slice.kind, SLICE_LIST));
  increase(emitter, planner->ticks,
           plus_constant(emitter, LLVMBuildMul(emitter->builder, slice.longest, step_ticks, ""), prices->slice));
}

static void add_group(const Planner *planner, Value at, Value group) {
  Emitter *emitter = planner->emitter;
  Value kinds = index_constant(emitter, SLICE_KINDS), length = get_word(emitter, planner->lengths, at);
  Slice slice = {.kind = LLVMBuildURem(emitter->builder, group, kinds, ""),
                 .rows = LLVMBuildUDiv(emitter->builder, group, kinds, ""),
                 .shortest = length,
                 .longest = length};
  slice.shortest = choose(emitter, compare_with(emitter, LLVMIntEQ, slice.kind, SLICE_SQUARES),
                          LLVMBuildUDiv(emitter->builder, length, slice.rows, ""), length);
  Value ticks = index_constant(emitter, 0);
  for (SliceKind kind = SLICE_BAND; kind < SLICE_LIST; kind++)
    ticks = choose(emitter, compare_with(emitter, LLVMIntEQ, slice.kind, kind),
                   index_constant(emitter, planner->sparse->prices.step[kind]), ticks);
  put_word(planner, WORD_FIRST_ROW, at);
  add_slice(planner, slice, ticks);
}

static void add_lone_rows(const Planner *planner) {
  Emitter *emitter = planner->emitter;
  const Sparse *sparse = planner->sparse;
  Value zero = index_constant(emitter, 0);
  OpenLoop loop = begin_for(emitter, zero, get(emitter, planner->listed));
  Value at = get_word(emitter, planner->list, loop.counter);
  Value length = row_length(sparse, plus(emitter, planner->window, at));
  put_word(planner, WORD_FIRST_ROW, at);
  add_slice(planner,
            (Slice){.kind = index_constant(emitter, SLICE_ROW), .rows = zero, .shortest = zero, .longest = zero}, zero);
  increase(emitter, planner->unsliced, length);
  increase(emitter, planner->ticks,
           plus(emitter, times(emitter, length, sparse->prices.step[SLICE_ROW]),
                times(emitter, waiting_entries(sparse, length), sparse->prices.waiting_entry)));
  end_for(emitter, loop);
  set(emitter, planner->listed, zero);
}

/* Makes a slice of a full list, unless its rows differ too much. */
static void try_list(const Planner *planner) {
  Emitter *emitter = planner->emitter;
  Value zero = index_constant(emitter, 0), entries = zero, rows[SLICE_LANES], lengths[SLICE_LANES];
  LLVMBasicBlockRef after =
      begin_if(emitter, compare_with(emitter, LLVMIntEQ, get(emitter, planner->listed), SLICE_LANES));
  Slice slice = {.kind = index_constant(emitter, SLICE_LIST), .rows = index_constant(emitter, SLICE_LANES)};
  for (int lane = 0; lane < SLICE_LANES; lane++) {
    rows[lane] = get_word(emitter, planner->list, index_constant(emitter, lane));
    Value length = lengths[lane] = get_word(emitter, planner->lengths, rows[lane]);
    entries = plus(emitter, entries, length);
    slice.shortest = lane ? build_extremum(emitter, false, slice.shortest, length) : length;
    slice.longest = lane ? build_extremum(emitter, true, slice.longest, length) : length;
  }
  Value idle = minus(emitter, times(emitter, plus_constant(emitter, slice.longest, -1), SLICE_LANES), entries);
  continue_if(emitter, build_compare(emitter, LLVMIntSLE, times(emitter, idle, ENTRIES_PER_IDLE_PLACE), entries),
              after);
  continue_if(emitter, compare_with(emitter, LLVMIntSLE, slice.longest, LONGEST_SLICE), after);
  for (int lane = 0; lane < SLICE_LANES; lane++) {
    put_word(planner, WORD_FIRST_ROW + lane, rows[lane]);
    put_word(planner, WORD_FIRST_LENGTH + lane, lengths[lane]);
  }
  add_slice(planner, slice, index_constant(emitter, planner->sparse->prices.step[SLICE_LIST]));
  set(emitter, planner->listed, zero);
  continue_in(emitter, after);
}

static void empty_bucket(const Planner *planner, Value bucket) {
  Emitter *emitter = planner->emitter;
  Value next = new_variable(emitter, get_word(emitter, planner->heads, bucket));
  OpenLoop loop = begin_for(emitter, index_constant(emitter, 0), NULL);
  Value at = get(emitter, next);
  continue_if(emitter, compare_with(emitter, LLVMIntNE, at, NO_ROW), loop.after);
  set(emitter, next, get_word(emitter, planner->links, at));
  Value is_lone = compare_with(emitter, LLVMIntSGE, bucket, LENGTHS);
  LLVMBasicBlockRef after = begin_if(emitter, LLVMBuildNot(emitter->builder, is_lone, ""));
  add_group(planner, at, get_word(emitter, planner->groups, at));
  continue_in(emitter, after);
  after = begin_if(emitter, is_lone);
  set_word(emitter, planner->list, get(emitter, planner->listed), at);
  increase(emitter, planner->listed, index_constant(emitter, 1));
  try_list(planner);
  continue_if(emitter, compare_with(emitter, LLVMIntEQ, get(emitter, planner->listed), SLICE_LANES), after);
  add_lone_rows(planner);
  continue_in(emitter, after);
  end_for(emitter, loop);
}

static Value words_after(Emitter *emitter, Value words, Value count) {
  return build_offset(emitter, words, times(emitter, count, sizeof(uint16_t)));
}

Value plan_slices(const Sparse *sparse, Value *unsliced) {
  Emitter *emitter = sparse->emitter;
  Value zero = index_constant(emitter, 0), buckets = index_constant(emitter, BUCKETS), end;
  Planner planner = {sparse,
                     emitter,
                     new_cursor(sparse),
                     .listed = new_variable(emitter, zero),
                     .ticks = new_variable(emitter, zero),
                     .unsliced = new_variable(emitter, zero)};
  planner.heads = words_after(emitter, planner.cursor.plan, program_words(sparse));
  planner.links = words_after(emitter, planner.heads, buckets);
  planner.lengths = words_after(emitter, planner.links, window_rows(sparse));
  planner.groups = words_after(emitter, planner.lengths, window_rows(sparse));
  planner.list = words_after(emitter, planner.groups, window_rows(sparse));
  OpenLoop windows = begin_windows(sparse, &end);
  planner.window = windows.counter;
  LLVMBuildMemSet(emitter->builder, planner.heads, LLVMConstAllOnes(LLVMInt8TypeInContext(emitter->context)),
                  times(emitter, buckets, sizeof(uint16_t)), 1);
  fill_buckets(&planner, minus(emitter, end, windows.counter));
  OpenLoop loop = begin_for(emitter, zero, buckets);
  empty_bucket(&planner, loop.counter);
  end_for(emitter, loop);
  add_lone_rows(&planner);
  put_word(&planner, WORD_KIND, index_constant(emitter, SLICE_KINDS));
  increase(emitter, planner.cursor.at, index_constant(emitter, 1));
  end_for(emitter, windows);
  set(emitter, slot_word(emitter, sparse->slot, SLOT_VALUES), get(emitter, planner.cursor.values));
  set(emitter, slot_word(emitter, sparse->slot, SLOT_INDICES), get(emitter, planner.cursor.indices));
  *unsliced = get(emitter, planner.unsliced);
  return plus(emitter, get(emitter, planner.ticks), times(emitter, sparse->rows, sparse->prices.sliced_row));
}
