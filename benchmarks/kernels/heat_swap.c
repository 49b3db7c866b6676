/* A time-stepped 2-D stencil on flat arrays that swaps its two buffers after every step. */
#include "kernel.h"

#define RELAX(to, from, i, j)                                                                                          \
  to[(i) * n + (j)] = 0.2 * (from[(i) * n + (j)] + from[(i) * n + (j) - 1] + from[(i) * n + (j) + 1] +                 \
                             from[((i) - 1) * n + (j)] + from[((i) + 1) * n + (j)])

KERNEL double *diffuse(int steps, int n, double *now, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++) RELAX(next, now, i, j);
    double *old = now;
    now = next;
    next = old;
  }
  return now;
}

static void run(Trial *trial, const int *size) {
  int n = size[0], steps = size[1];
  size_t cells = (size_t)n * n;
  double *now = random_doubles(trial, cells), *next = random_doubles(trial, cells), *result;
  TIMED(trial, result = diffuse(steps, n, now, next));
  result_doubles(trial, result, cells);
}

RUN_AT_SIZES(run, {2000, 49})
