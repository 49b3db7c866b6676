/* From the graph back to LLVM IR. */
#ifndef SLUICE_LOWER_H
#define SLUICE_LOWER_H

#include "sluice/lift.h"

/* Puts the guard and the state's code before the region, which stays as the fallback. On failure, which is a spent
 * budget, the function is as it was. `stack_bytes` counts what its states have put on the stack. */
bool lower_region(Scratch *scratch, const Region *region, int *stack_bytes);

#endif
