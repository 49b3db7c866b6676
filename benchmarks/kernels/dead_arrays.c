/* Two heap arrays feed each other through three loops, and one element is read at the end. */
#include "kernel.h"

KERNEL int last_level(int n, int prefix, int level) {
  if (n < 1 || prefix > n) return -1;
  int *levels = malloc(n * sizeof *levels);
  int *echo = malloc(n * sizeof *echo);
  for (int step = 0; step < n; step++) {
    levels[step] = level;
    for (int k = 0; k < n; k++) echo[k] = levels[step];
    for (int k = 0; k < prefix; k++) levels[k] = levels[step];
  }
  int result = echo[0];
  free(levels);
  free(echo);
  return result;
}

static void run(Trial *trial, const int *size) {
  int result;
  TIMED(trial, result = last_level(size[0], size[0] / 10, 7));
  result_value(trial, result);
}

RUN_AT_SIZES(run, {20000})
