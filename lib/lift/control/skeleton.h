/* A loop's control flow alone, for Polly. */
#ifndef SLUICE_LIFT_SKELETON_H
#define SLUICE_LIFT_SKELETON_H

#include "../lifter.h"

typedef struct {
  LLVMContextRef context;
  BasicBlockList blocks;           /* The header first. */
  VEC(const void *) originals;     /* What each stands for: the Loop, a Block whose branch stays, or an Edge of one. */
  ValueList parameters, arguments; /* The skeleton's parameters, and the values of the function behind them. */
} Skeleton;

/* False if the loop's end depends on data, or if `wanted` is a block whose branch has no bearing on it. The skeleton
 * must begin zeroed, and be destroyed in either case. */
bool skeleton_build(Lifter *lifter, const Loop *loop, const Block *wanted, Skeleton *skeleton);
void skeleton_destroy(Skeleton *skeleton);

#endif
