/* From the graph back to LLVM IR. */
#ifndef SLUICE_LOWER_H
#define SLUICE_LOWER_H

#include "sluice/lift.h"

typedef enum {
  LOWERED,
  LOWERING_NEEDS_HEAP,
  LOWERING_FAILED, /* The budget is spent, or the code would need numbers or bounds that it cannot have. */
} Lowering;

/* Puts the guard and the state's code before the region, which stays as the fallback. On failure the function is as it
 * was. `stack_bytes` counts what its states have put on the stack. */
Lowering lower_region(Scratch *scratch, const Region *region, int *stack_bytes);

#endif
