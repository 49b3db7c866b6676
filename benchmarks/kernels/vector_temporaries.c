/* Vector arithmetic through operators that each return a new, zeroed array. */
#include "kernel.h"

static double *scaled(size_t n, double scale, const double *x) {
  double *y = calloc(n, sizeof *y);
  for (size_t i = 0; i < n; i++) y[i] = scale * x[i];
  return y;
}

static double *sum(size_t n, const double *a, const double *b) {
  double *y = calloc(n, sizeof *y);
  for (size_t i = 0; i < n; i++) y[i] = a[i] + b[i];
  return y;
}

KERNEL double *blend(size_t n, double h, const double *y, const double *k1, const double *k2) {
  double *first = scaled(n, 0.25, k1), *second = scaled(n, 0.75, k2), *slope = sum(n, first, second);
  double *step = scaled(n, h, slope), *next = sum(n, y, step);
  free(first), free(second), free(slope), free(step);
  return next;
}

static void run(Trial *trial, const int *size) {
  size_t n = size[0];
  double *y = random_doubles(trial, n), *k1 = random_doubles(trial, n), *k2 = random_doubles(trial, n), *next;
  TIMED(trial, next = blend(n, 0.01, y, k1, k2));
  result_doubles(trial, next, n);
  free(next);
}

RUN_AT_SIZES(run, {1000000})
