/* Runs a workload once. */
#ifndef SLUICE_BENCHMARKS_TRIAL_H
#define SLUICE_BENCHMARKS_TRIAL_H

#include <stdbool.h>

#include "../kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
  double seconds;
  size_t peak_heap;
  /* A hash of every bit of the results, and a weighted sum of them for builds that may round otherwise. */
  uint64_t hash;
  double digest;
  bool rounding_allowed;
  double amount;
  const char *unit;
} Measurement;

/* Watching the heap slows allocations, so a run measures either the time or the peak. */
Measurement run_trial(Workload *workload, const int *size, bool watch_heap);

#ifdef __cplusplus
}
#endif

#endif
