/* What the kernels of the sweep share with its driver. */
#ifndef SLUICE_BENCHMARKS_SWEEP_H
#define SLUICE_BENCHMARKS_SWEEP_H

typedef struct {
  const char *name; /* Null ends a table. */
  void (*run)(int n, int m, int p, const float *a, const float *b, float *c);
  int sizes; /* How many of them it uses. */
} Kernel;

extern const Kernel plain[], with_sluice[];

#endif
