/* From the graph back to LLVM IR. */
#ifndef SLUICE_LOWER_H
#define SLUICE_LOWER_H

#include "sluice/reuse.h"

typedef enum {
  LOWERED,
  LOWERING_NEEDS_HEAP,
  LOWERING_FAILED, /* The budget is spent, or the code would need numbers or bounds that it cannot have. */
} Lowering;

/* Puts the guard and the state's code before the region, which stays as the fallback. On failure the function is as it
 * was. `stack_bytes` counts what its states have put on the stack. */
Lowering lower_region(Scratch *scratch, const Region *region, int *stack_bytes);

/* ---- Sparse matrices ---- */

/* Where a function keeps the copy of one matrix, and what it knows about it. */
typedef struct Slot Slot;
typedef VEC(Slot *) SlotList;

/* The loop that is nearest around a product. */
typedef struct {
  LLVMBasicBlockRef preheader;
  LLVMValueRef trips; /* Known there: the most iterations. Null if there is no such bound. */
  bool is_exact;      /* It has no other exit. */
  bool is_last;       /* No loop around it could use the copy again. */
} Reuse;

/* Like lower_region, for a state with a product. It may share one of the slots, and adds its own. It adds what
 * the region writes, in either version, to `writes`, for watch_write. */
Lowering lower_product(Scratch *scratch, const Region *region, Reuse reuse, SlotList *slots, WriteList *writes);
/* Tells the slots what the region is about to write, after plan_watch. The region's own code stays. */
Lowering watch_region(Scratch *scratch, const Region *region, SlotList slots);
/* The same for one instruction. */
void watch_write(Scratch *scratch, State *model, Write write, SlotList slots);
/* Frees the copies wherever control leaves the loop. */
void release_slots(Scratch *scratch, State *model, LLVMBasicBlockRef header, SlotList slots);

#endif
