/* A filter that copies its input, works on the copy, and copies the result out. */
#include "kernel.h"

KERNEL void smooth(int n, const double *in, double *out) {
  if (n < 2) return;
  double *copy = malloc(n * sizeof *copy), *result = calloc(n, sizeof *result);
  memcpy(copy, in, n * sizeof *copy);
  result[0] = copy[0];
  for (int i = 1; i < n - 1; i++) result[i] = 0.25 * copy[i - 1] + 0.5 * copy[i] + 0.25 * copy[i + 1];
  result[n - 1] = copy[n - 1];
  memcpy(out, result, n * sizeof *out);
  free(copy), free(result);
}

static void run(Trial *trial, const int *size) {
  int n = size[0];
  double *a = random_doubles(trial, n), *b = random_doubles(trial, n);
  TIMED(trial, for (int r = 0; r < 4; r++) smooth(n, r % 2 ? b : a, r % 2 ? a : b));
  result_doubles(trial, a, n);
}

RUN_AT_SIZES(run, {2000000})
