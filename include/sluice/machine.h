/* The processor that a function is built for. */
#ifndef SLUICE_MACHINE_H
#define SLUICE_MACHINE_H

#include "sluice/support.h"

enum { CACHE_LEVELS = 3 };

typedef struct {
  int vector_bytes, vector_registers;
  int datapath_bytes; /* What one operation handles in a cycle; wider vectors take several turns. */
  int cache_bytes[CACHE_LEVELS], line_bytes;
  bool has_masked_memory; /* Without it, a load or store under a mask branches for each lane. */
  bool has_slow_masked_stores;
  bool has_fast_gathers;   /* Faster than a load for each lane. */
  bool has_mask_registers; /* With them come masks for bytes and shorts, and for gathers. */
} Machine;

/* Whether it loads and stores vectors of such elements under a mask. */
static inline bool can_mask(const Machine *machine, int bytes) {
  return bytes >= 4 ? machine->has_masked_memory : machine->has_mask_registers;
}

/* Fills in what LLVM does not know, or knows wrongly, of the processor of that name. */
Machine complete_machine(Machine known, const char *processor);

#endif
