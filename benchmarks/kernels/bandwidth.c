/* A bandwidth test: fill, sum and scale one array many times, beside three that are never read. */
#include "kernel.h"

KERNEL double sweep(int n, int times, double scale) {
  if (n < 16) return 0;
  double *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
  double *c = malloc(n * sizeof *c), *d = malloc(n * sizeof *d);
  for (int i = 0; i < n; i++) a[i] = 2.0, b[i] = 4.0, c[i] = 0.25, d[i] = 1.0;
  for (int t = 0; t < times; t++) {
    for (int i = 0; i < n; i++) a[i] = scale;
    double kept = a[7], total = 0;
    for (int i = 0; i < n; i++) total += a[i];
    a[7] = total;
    a[7] = kept;
    for (int i = 0; i < n; i++) a[i] *= scale;
  }
  double result = a[n / 2];
  free(a), free(b), free(c), free(d);
  return result;
}

static void run(Trial *trial, const int *size) {
  double result;
  TIMED(trial, result = sweep(size[0], size[1], 3));
  result_value(trial, result);
}

RUN_AT_SIZES(run, {800000, 100})
