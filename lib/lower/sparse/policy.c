/* Decides, as the program runs, when a copy is worth its price.
 *
 * A slot goes from unknown to planned to filled. Each step waits until it is due: until the loop is certain to run long
 * enough to pay for it, or has already run that long. A change of the values takes the slot back to planned, and one of
 * the structure to unknown. If that comes too early, each later step waits four times as long. */
#include "sparse.h"

enum { MOST_SETBACKS = 10, NOMINAL_ROW_BYTES = 100 };
/* Of operands and results, which pass through the cache beside the matrix. */
enum { VECTOR_BYTES_PER_ROW = 24 };
/* With fewer, a product is over before its guard has paid. */
enum { FEWEST_ROWS = 128 };
#define NEVER ((int64_t)1 << 40)

static Value word(const Sparse *sparse, SlotWord number) { return slot_word(sparse->emitter, sparse->slot, number); }

static bool is_forced(const Sparse *sparse) { return sparse->emitter->state->options->force; }

static Value is_due(const Sparse *sparse, Value products) {
  Emitter *emitter = sparse->emitter;
  LLVMBuilderRef builder = emitter->builder;
  if (is_forced(sparse)) return compare_with(emitter, LLVMIntSLT, products, NEVER);
  Value setbacks = get(emitter, word(sparse, SLOT_SETBACKS));
  Value wait = LLVMBuildShl(builder, products, times(emitter, setbacks, 2), "");
  Value due = build_compare(emitter, LLVMIntSGT, get(emitter, word(sparse, SLOT_RUNS)), wait);
  if (!sparse->remaining) return due;
  Value may_last = build_compare(emitter, LLVMIntUGT, sparse->remaining, wait);
  if (sparse->reuse.is_exact) due = LLVMBuildOr(builder, due, may_last, "");
  return sparse->reuse.is_last ? LLVMBuildAnd(builder, due, may_last, "") : due;
}

static void forget_changed(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Value zero = index_constant(emitter, 0), changed = get(emitter, word(sparse, SLOT_CHANGED));
  LLVMBasicBlockRef done = begin_if(emitter, compare_with(emitter, LLVMIntNE, changed, 0));
  Value stage = get(emitter, word(sparse, SLOT_STAGE)), runs = get(emitter, word(sparse, SLOT_RUNS));
  Value is_lost = compare_with(emitter, LLVMIntSGE, changed, CHANGED_STRUCTURE);
  Value was_wasted = choose(emitter, is_lost, compare_with(emitter, LLVMIntNE, stage, STAGE_UNKNOWN),
                            compare_with(emitter, LLVMIntEQ, stage, STAGE_FILLED));
  was_wasted =
      build_and(emitter, was_wasted, build_compare(emitter, LLVMIntSLT, runs, get(emitter, word(sparse, SLOT_PAID))));
  Value setbacks = plus(emitter, get(emitter, word(sparse, SLOT_SETBACKS)), was_wasted);
  set(emitter, word(sparse, SLOT_SETBACKS),
      build_extremum(emitter, false, setbacks, index_constant(emitter, MOST_SETBACKS)));
  set(emitter, word(sparse, SLOT_CHANGED), zero);
  set(emitter, word(sparse, SLOT_RUNS), zero);
  set(emitter, word(sparse, SLOT_PAID), zero);
  set(emitter, word(sparse, SLOT_STAGE), build_extremum(emitter, false, stage, index_constant(emitter, STAGE_PLANNED)));
  continue_if(emitter, is_lost, done);
  set(emitter, word(sparse, SLOT_STAGE), index_constant(emitter, STAGE_UNKNOWN));
  set(emitter, word(sparse, SLOT_GAPS), zero);
  set(emitter, word(sparse, SLOT_KNOWN_GAPS), zero);
  free_block(sparse, SLOT_PLAN);
  free_block(sparse, SLOT_COPY);
  continue_in(emitter, done);
}

/* What the program's own arrays hold of the matrix. */
static Value matrix_bytes(const Sparse *sparse, Value entries) {
  int per_row = 0;
  Table seen = {0};
  EACH(reading, sparse->product->readings)
    if (reading.role == ROLE_STRUCTURE && !reading.is_per_entry &&
        table_add(sparse->emitter->arena, &seen, reading.memlet->container))
      per_row += type_bytes(reading.memlet->container->type);
  int per_entry = stream_bytes(sparse->product, true) + stream_bytes(sparse->product, false);
  return plus(sparse->emitter, times(sparse->emitter, entries, per_entry),
              times(sparse->emitter, sparse->rows, per_row));
}

static Value is_allowed(const Sparse *sparse, Value bytes, Value own_bytes) {
  Emitter *emitter = sparse->emitter;
  Value fits = compare_with(emitter, LLVMIntULE, bytes, (int64_t)emitter->state->options->sparse_bytes);
  if (is_forced(sparse)) return fits;
  return build_and(emitter, fits,
                   build_compare(emitter, LLVMIntSLE, times(emitter, bytes, 2), times(emitter, own_bytes, 3)));
}

/* Arithmetic and traffic overlap, so the slower one counts. */
static Value with_traffic(const Sparse *sparse, Value ticks, Value bytes) {
  Emitter *emitter = sparse->emitter;
  const SparsePrices *prices = &sparse->prices;
  bytes = plus(emitter, bytes, times(emitter, sparse->rows, VECTOR_BYTES_PER_ROW));
  Value traffic = choose(emitter, compare_with(emitter, LLVMIntSGT, bytes, prices->cached_bytes),
                         times(emitter, bytes, prices->far_byte), times(emitter, bytes, prices->cached_byte));
  return build_extremum(emitter, true, ticks, traffic);
}

static Value original_ticks(const Sparse *sparse, Census census) {
  Emitter *emitter = sparse->emitter;
  const SparsePrices *prices = &sparse->prices;
  Value entries = plus(emitter, times(emitter, census.entries, prices->step[SLICE_ROW]),
                       times(emitter, census.waiting_entries, prices->waiting_entry));
  Value rows =
      plus(emitter, times(emitter, sparse->rows, prices->row), times(emitter, census.new_lengths, prices->new_length));
  return with_traffic(sparse, plus(emitter, entries, rows), matrix_bytes(sparse, census.entries));
}

/* The products that pay for the copy, or NEVER. */
static Value products_needed(const Sparse *sparse, Census census, Value sliced_ticks, Value unsliced) {
  Emitter *emitter = sparse->emitter;
  Value bytes = copy_bytes(sparse), before = original_ticks(sparse, census);
  Value after = with_traffic(sparse, sliced_ticks, plus(emitter, bytes, matrix_bytes(sparse, unsliced)));
  Value saved = build_extremum(emitter, true, minus(emitter, before, after), index_constant(emitter, 1));
  Value needed = LLVMBuildUDiv(emitter->builder, times(emitter, bytes, sparse->prices.copied_byte), saved, "");
  Value pays = is_allowed(sparse, plus(emitter, bytes, plan_bytes(sparse)), matrix_bytes(sparse, census.entries));
  if (is_forced(sparse)) return choose(emitter, pays, index_constant(emitter, 0), index_constant(emitter, NEVER));
  Value gains = build_compare(emitter, LLVMIntSGT, times(emitter, before, 100),
                              times(emitter, after, sparse->prices.least_gain_percent));
  return choose(emitter, build_and(emitter, pays, gains), plus_constant(emitter, needed, 1),
                index_constant(emitter, NEVER));
}

static void allocate(const Sparse *sparse, SlotWord block, Value bytes, LLVMBasicBlockRef failed) {
  Emitter *emitter = sparse->emitter;
  Value memory = emit_malloc(emitter, bytes);
  LLVMBuildStore(emitter->builder, memory, word(sparse, block));
  continue_if(emitter, LLVMBuildIsNotNull(emitter->builder, memory, ""), failed);
}

/* A slot that is never to be filled keeps its extents, so that a new structure gets another try. */
static void give_up_unless_needed(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  LLVMBasicBlockRef done =
      begin_if(emitter, compare_with(emitter, LLVMIntEQ, get(emitter, word(sparse, SLOT_NEEDED)), NEVER));
  free_block(sparse, SLOT_PLAN);
  continue_in(emitter, done);
}

static void pays_after(const Sparse *sparse, Value products) {
  Emitter *emitter = sparse->emitter;
  Value paid = plus(emitter, get(emitter, word(sparse, SLOT_RUNS)), products);
  set(emitter, word(sparse, SLOT_PAID), build_extremum(emitter, true, paid, get(emitter, word(sparse, SLOT_PAID))));
}

/* Before the plan, only the rows have been counted. */
static Value first_wait(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  const SparsePrices *prices = &sparse->prices;
  return choose(emitter, compare_with(emitter, LLVMIntSGT, sparse->rows, prices->cached_bytes / NOMINAL_ROW_BYTES),
                index_constant(emitter, prices->first_wait[1]), index_constant(emitter, prices->first_wait[0]));
}

static void plan(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Census census = measure_matrix(sparse);
  set(emitter, word(sparse, SLOT_STAGE), index_constant(emitter, STAGE_PLANNED));
  set(emitter, word(sparse, SLOT_NEEDED), index_constant(emitter, NEVER));
  pays_after(sparse, first_wait(sparse));
  LLVMBasicBlockRef done =
      begin_if(emitter, is_allowed(sparse, plan_bytes(sparse), matrix_bytes(sparse, census.entries)));
  allocate(sparse, SLOT_PLAN, plan_bytes(sparse), done);
  Value unsliced, ticks = plan_slices(sparse, &unsliced);
  set(emitter, word(sparse, SLOT_NEEDED), products_needed(sparse, census, ticks, unsliced));
  give_up_unless_needed(sparse);
  continue_in(emitter, done);
}

static Value is_at(const Sparse *sparse, Stage stage) {
  return compare_with(sparse->emitter, LLVMIntEQ, get(sparse->emitter, word(sparse, SLOT_STAGE)), stage);
}

Value review_slot(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  forget_changed(sparse);
  increase(emitter, word(sparse, SLOT_RUNS), index_constant(emitter, 1));
  Value was_unknown = is_at(sparse, STAGE_UNKNOWN), wait = first_wait(sparse);
  Value has_work = compare_with(emitter, LLVMIntSGE, sparse->rows, is_forced(sparse) ? 1 : FEWEST_ROWS);
  LLVMBasicBlockRef done =
      begin_if(emitter, build_and(emitter, build_and(emitter, was_unknown, has_work), is_due(sparse, wait)));
  Outline outline = begin_outline(emitter, "plan");
  plan(sparse);
  call_outline(emitter, outline);
  continue_in(emitter, done);
  /* Only a planned slot sees writes to the matrix. One clean iteration shows that there are none in each. */
  return LLVMBuildNot(emitter->builder, is_forced(sparse) ? is_at(sparse, STAGE_UNKNOWN) : was_unknown, "");
}

static void fill(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Value needed = get(emitter, word(sparse, SLOT_NEEDED));
  Value is_new = LLVMBuildIsNull(emitter->builder, slot_block(sparse, SLOT_COPY), "");
  set(emitter, word(sparse, SLOT_NEEDED), index_constant(emitter, NEVER));
  LLVMBasicBlockRef failed = new_block(emitter, "sluice.exhausted"), allocated = begin_if(emitter, is_new);
  allocate(sparse, SLOT_COPY, copy_bytes(sparse), failed);
  continue_in(emitter, allocated);
  fill_copy(sparse, is_new);
  set(emitter, word(sparse, SLOT_NEEDED), needed);
  set(emitter, word(sparse, SLOT_STAGE), index_constant(emitter, STAGE_FILLED));
  pays_after(sparse, needed);
  continue_in(emitter, failed);
  give_up_unless_needed(sparse);
}

void complete_slot(const Sparse *sparse) {
  Emitter *emitter = sparse->emitter;
  Location location = emitter->state->location;
  LLVMBasicBlockRef done = begin_if(emitter, is_at(sparse, STAGE_PLANNED));
  Value needed = get(emitter, word(sparse, SLOT_NEEDED));
  require(emitter, compare_with(emitter, LLVMIntNE, needed, NEVER),
          "a copy of the matrix would not pay, or finds no room", location);
  require(emitter, is_due(sparse, needed), NOT_YET, location);
  Value is_clean = compare_with(emitter, LLVMIntSGT, get(emitter, word(sparse, SLOT_RUNS)), 1);
  if (!is_forced(sparse)) require(emitter, is_clean, "the values of the matrix have just changed", location);
  Outline outline = begin_outline(emitter, "fill");
  fill(sparse);
  call_outline(emitter, outline);
  require(emitter, is_at(sparse, STAGE_FILLED), "memory is exhausted", location);
  continue_in(emitter, done);
}
