/* What is known of processors beyond what LLVM says, and the constants that the model is tuned by. */
#include "model.h"

const Tuning TUNING = {
    .operation = 0.3,
    .vector_operation = 0.35,
    .multiplication = 0.5,
    .load = 0.45,
    .store = 0.8,
    .vector_store = 0.4,
    .move_lane = 0.6,
    .masked_lane = 7,
    .new_record = 25,
    .call_in_lane = 4,
    .paired = 0.6,
    .slow_masked_store = 12,
    .range_mask = 2,
    .masked_reload = 60,
    .reload = 7,
    .far_access = 1.5,
    .mispredict = 20,
    .gathered_chain = 50,
    .branch = 1,
    .iteration = 0.4,
    .loop_start = 4,
    .vector_loop_start = 6,
    .overlapped_iterations = 16,
    .partial_tile = 1.5,
    .unmasked_tile = 7,
    .partial_gang = 2,
    .records = 0.1,
    .sifted = 0.25,
    .divergence = 1.5,
    .byte_from = {1.0 / 40, 1.0 / 28, 1.0 / 9},
    .cache_share = 0.75,
    .unhidden = 0.3,
    .allocation = 50,
    .fresh_byte = 0.7,
    .least_kept_bytes = 128 << 10,
    .most_kept_bytes = 32 << 20,
    .copied_byte = 3,
    .sparse_far_byte = 1.0 / 6,
    .new_length = 8,
    .products_before_plan = {32, 64},
    .entry = 30,
    .check = 3,
    .row_check = 30,
    .read_row_check = 12,
    .fork = 20000,
    .unrolled_size = 300,
    .register_array_bytes = 256,
    .doubt = 0.2,
    .doubt_of_data = 0.3,
    .doubt_of_unrolling = 0.25,
    .least_gain = 1.1,
    .least_tolerated = 1.02,
};

/* LLVM gives one size of cache for all x86 processors. The last level is what one core can count on. */
static const struct {
  const char *prefix;
  int kibibytes[CACHE_LEVELS], datapath_bytes;
  bool has_slow_masked_stores;
} processors[] = {
    {"znver1", {32, 512, 8192}, 16, true},
    {"znver2", {32, 512, 16384}, 32, true},
    {"znver3", {32, 512, 16384}, 32, true},
    {"znver4", {32, 1024, 16384}, 32, false},
    {"znver", {48, 1024, 16384}, 64, false},
    {"haswell", {32, 256, 8192}, 32, false},
    {"broadwell", {32, 256, 8192}, 32, false},
    {"skylake-avx512", {32, 1024, 8192}, 64, false},
    {"skylake", {32, 256, 8192}, 32, false},
    {"cascadelake", {32, 1024, 8192}, 64, false},
    {"icelake-server", {48, 1280, 8192}, 64, false},
    {"alderlake", {48, 1280, 16384}, 32, false},
    {"sapphirerapids", {48, 2048, 16384}, 64, false},
    {"emeraldrapids", {48, 2048, 16384}, 64, false},
    {"graniterapids", {48, 2048, 16384}, 64, false},
    {"neoverse", {64, 1024, 16384}, 16, false},
    {"apple", {128, 4096, 16384}, 16, false},
    {"x86-64-v4", {32, 1024, 8192}, 64, false},
    /* Code for any processor may well run on one whose masked stores are slow. */
    {"", {32, 512, 8192}, 32, true},
};

Machine complete_machine(Machine known, const char *processor) {
  int p = 0;
  while (strncmp(processor, processors[p].prefix, strlen(processors[p].prefix)) != 0) p++;
  for (int level = 0; level < CACHE_LEVELS; level++) known.cache_bytes[level] = processors[p].kibibytes[level] << 10;
  known.datapath_bytes = MIN(known.vector_bytes, processors[p].datapath_bytes);
  /* With mask registers come 32 vector registers, and fast stores. */
  known.has_mask_registers = known.has_masked_memory && known.vector_registers >= 32;
  known.has_slow_masked_stores = processors[p].has_slow_masked_stores && known.vector_registers < 32;
  known.has_fast_gathers = known.has_mask_registers && strncmp(processor, "znver", strlen("znver")) != 0;
  if (!known.line_bytes) known.line_bytes = 64;
  return known;
}
