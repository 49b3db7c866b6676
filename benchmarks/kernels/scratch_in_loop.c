/* A small scratch buffer, of a size known only at run time, allocated and freed in a hot loop. */
#include "kernel.h"

KERNEL void evaluate_curves(int count, int order, const double *points, double *at) {
  if (order < 1) return;
  for (int c = 0; c < count; c++) {
    double *work = malloc(order * sizeof *work);
    double t = at[c];
    for (int k = 0; k < order; k++) work[k] = points[c + k] * t;
    for (int level = order - 1; level > 0; level--)
      for (int k = 0; k < level; k++) work[k] += t * (work[k + 1] - work[k]);
    at[c] = work[0];
    free(work);
  }
}

static void run(Trial *trial, const int *size) {
  int count = size[0], order = size[1];
  double *points = random_doubles(trial, count + order), *at = random_doubles(trial, count);
  TIMED(trial, evaluate_curves(count, order, points, at));
  result_doubles(trial, at, count);
}

RUN_AT_SIZES(run, {4000000, 3})
