/* What a sparse product costs, as it is and in slices. Only the program can count the entries of each kind, so the
 * model gives it the prices, and the conversion adds them up. */
#include "sluice/sparse.h"
#include "model.h"

static int64_t in_ticks(double cycles) { return (int64_t)(cycles * TICKS_PER_CYCLE + 0.5); }

/* One entry's instructions, apart from its reads. */
static double arithmetic_cycles(State *state, const Product *product, int lanes) {
  double cycles = TUNING.iteration;
  Table seen = {0};
  EACH(tasklet, product->body) cycles += lanes == 1 && tasklet->predicate ? TUNING.branch : 0;
  EACH(tasklet, product->body)
    EACH(node, tasklet->nodes)
      if (node->kind == EXPR_OPERATION && !type_equal(node->type, INDEX_TYPE) && table_add(state->arena, &seen, node))
        cycles += operation_cycles(state->target, node, lanes);
  return cycles;
}

/* A lane that must not read picks another address. */
static double mask_cycles(const Reading *reading) {
  return !reading->is_foreseen ? 2 * TUNING.move_lane : reading->when ? 3 * TUNING.operation : 0;
}

static double step_cycles(State *state, const Product *product, SliceKind kind) {
  int lanes = slice_lanes(kind);
  double cycles = arithmetic_cycles(state, product, lanes);
  EACH(reading, product->readings) {
    if (!reading.is_per_entry) continue;
    double whole = TUNING.load * (lanes > 1 ? vectors_of(state->target, reading.memlet->container->type, lanes) : 1);
    if (kind == SLICE_ROW || (reading.is_stream && !reading.is_index))
      cycles += whole;
    else if (reading.is_index)
      cycles += TUNING.load * (kind == SLICE_LIST ? lanes : 1);
    else if (kind == SLICE_LIST || reading.role != ROLE_OPERAND)
      cycles += lanes * (TUNING.move_lane + mask_cycles(&reading));
    else
      cycles += kind == SLICE_BAND ? whole : TUNING.load;
  }
  return cycles;
}

SparsePrices sparse_prices(State *state, const Product *product) {
  int latency = 0;
  EACH(tasklet, product->body) latency = MAX(latency, chain_latency(state, tasklet, product->loop));
  SparsePrices prices = {
      .overlapped_entries = (int64_t)TUNING.overlapped_iterations,
      .row = in_ticks(TUNING.loop_start),
      .sliced_row = in_ticks(TUNING.store + TUNING.load),
      .slice = in_ticks(TUNING.loop_start),
      .new_length = in_ticks(TUNING.new_length),
      .cached_bytes = (int64_t)(TUNING.cache_share * state->target->cache_bytes[CACHE_LEVELS - 1]),
      .cached_byte = in_ticks(TUNING.byte_from[CACHE_LEVELS - 2]),
      .far_byte = in_ticks(TUNING.sparse_far_byte),
      .copied_byte = in_ticks(TUNING.fresh_byte + TUNING.copied_byte),
      .least_gain_percent = (int64_t)(100 * TUNING.least_gain),
      .first_wait = {(int64_t)TUNING.products_before_plan[0], (int64_t)TUNING.products_before_plan[1]}};
  for (SliceKind kind = 0; kind < SLICE_KINDS; kind++) prices.step[kind] = in_ticks(step_cycles(state, product, kind));
  prices.waiting_entry = MAX(0, in_ticks(latency) - prices.step[SLICE_ROW]);
  return prices;
}
