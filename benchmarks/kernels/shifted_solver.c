/* Coefficient update of a multi-shift solver: guarded loops over heap arrays, several of them
   constant, several never read again. */
#include "kernel.h"

KERNEL void update_shifts(int n, const double *shift, double beta0, double tolerance, double *step) {
  double *now = malloc(n * sizeof *now), *before = malloc(n * sizeof *before);
  double *next = malloc(n * sizeof *next), *beta = malloc(n * sizeof *beta);
  double *gain = malloc(n * sizeof *gain);
  float *narrow_next = malloc(n * sizeof *narrow_next), *narrow_gain = malloc(n * sizeof *narrow_gain);
  int *done = malloc(n * sizeof *done);
  for (int j = 0; j < n; j++) done[j] = 0;
  for (int j = 0; j < n; j++) {
    now[j] = before[j] = 1.0;
    next[j] = beta[j] = gain[j] = 0.0;
  }
  for (int j = 0; j < n; j++)
    if (!done[j]) {
      next[j] = now[j] * before[j] / (1.0 - shift[j] * beta0);
      beta[j] = beta0 * next[j] / now[j];
    }
  for (int j = 0; j < n; j++)
    if (!done[j]) gain[j] = next[j] * beta[j] / now[j] / beta0;
  for (int j = 0; j < n; j++) {
    narrow_next[j] = (float)next[j];
    narrow_gain[j] = (float)gain[j];
  }
  for (int j = 0; j < n; j++)
    if (!done[j] && next[j] * next[j] <= tolerance) done[j] = 1;
  for (int j = 0; j < n; j++)
    if (!done[j]) {
      before[j] = now[j];
      now[j] = next[j];
    }
  for (int j = 0; j < n; j++) step[j] = beta[j];
  free(now), free(before), free(next), free(beta), free(gain);
  free(narrow_next), free(narrow_gain), free(done);
}

static void run(Trial *trial, const int *size) {
  int n = size[0];
  double *shift = random_doubles(trial, n), *step = random_doubles(trial, n);
  TIMED(trial, for (int r = 0; r < 300; r++) update_shifts(n, shift, -1.0 - r * 1e-3, 0.4, step));
  result_doubles(trial, step, n);
}

RUN_AT_SIZES(run, {10000})
