/* What the two halves of the pass `lanes` share: lanes.c picks the loop, and lane_operands.c places its operands. */
#ifndef SLUICE_PASSES_LANES_H
#define SLUICE_PASSES_LANES_H

#include "sluice/passes.h"

typedef struct {
  double cycles;
  int lanes;
} Choice;

/* The best number of lanes for the loop, and the cycles of the whole state with it. */
Choice best_lanes(State *state, const Scope *loop);
bool is_left_to_llvm(State *state, const Scope *loop);
bool is_independent(State *state, const Scope *loop);

/* Returns the loop after the steps that pay, and updates the choice. */
const Scope *place_operands(State *state, const Scope *loop, Choice *choice);

#endif
