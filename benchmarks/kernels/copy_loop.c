/* A plain copy of more than the caches hold: the bandwidth that bounds the memory-bound kernels. */
#include "kernel.h"

KERNEL void copy(int n, const double *in, double *out) {
  for (int i = 0; i < n; i++) out[i] = in[i];
}

static void run(Trial *trial, const int *size) {
  enum { REPEATS = 4 };
  int n = size[0];
  double *in = random_doubles(trial, n), *out = random_doubles(trial, n);
  TIMED(trial, for (int r = 0; r < REPEATS; r++) copy(n, in, out));
  report_rate(trial, 2.0 * REPEATS * n * sizeof *in, "B");
  result_doubles(trial, out, n);
}

RUN_AT_SIZES(run, {12000000})
