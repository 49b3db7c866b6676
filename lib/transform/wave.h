/* What the makers of a wavefront share.
 *   wave_nest.c  frees the rows from common variables      wave.c  orders the instances
 *   streams.c    keeps their values in registers */
#ifndef SLUICE_TRANSFORM_WAVE_H
#define SLUICE_TRANSFORM_WAVE_H

#include "sluice/transform.h"

typedef struct {
  const Scope *whole;               /* It does what the nest did, in the same order. */
  const Scope *leaders, *followers; /* Its tasklets that run as a wavefront, and those that come after each band. */
  ContainerList buffers;            /* In which the former leave terms for the latter. */
  ContainerList locals;             /* The values that do not outlive an iteration of the leaders' inner loop. */
} WaveNest;

/* The innermost loop with the busiest tasklet, if that is a child of the loop. */
const Scope *columns_of(State *state, const Scope *rows);
WaveNest prepare_wave(State *state, const Scope *rows);

/* The loop in which all rows of a band have work. Each statement in it stands in a loop over the rows, its lanes. */
typedef struct {
  const Scope *steps;
  isl_aff *first, *last; /* Its bounds, over the counters outside it. */
  int reach;             /* So many steps run before `first`, and at least as many in the loop. */
  Table locals;          /* The containers whose values do not outlive an iteration. */
} Front;

/* What stands in the place of the loop. */
Outcome stream_values(State *state, const Front *front);

#endif
