/* The loop in which a thread runs its share of one of OpenMP's worksharing loops. */
#ifndef SLUICE_LIFT_SHARES_H
#define SLUICE_LIFT_SHARES_H

#include "prepare.h"

/* Its header holds only phis and the test of the counter. */
typedef struct {
  Scratch *scratch;
  const Loop *loop;
  LLVMBasicBlockRef body;
  LLVMValueRef counter, bound;
  LLVMValueRef number, base; /* Of an iteration among all. It is the counter, plus the base if there is one. */
  LLVMValueRef last;         /* The highest number of any thread, or null. */
  bool is_signed, includes_bound;
} Share;

/* shares.c */
bool gives_share(LLVMValueRef call);
bool is_in_body(const Share *share, LLVMBasicBlockRef block);
bool is_in_share(const Share *share, LLVMValueRef value);
/* Tells lifting that `count` numbers from `first` on are likely to lie below `size`, which may be null. */
void mark_share(LLVMBuilderRef builder, const Share *share, LLVMValueRef first, LLVMValueRef count, LLVMValueRef size);

/* collapsed.c. Tells whether the loop has become a nest. */
bool cut_into_boxes(Arena *arena, LLVMBuilderRef builder, const Share *share);

#endif
