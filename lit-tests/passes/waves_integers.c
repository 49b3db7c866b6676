// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s --enters
// RUN: %same_output %s --enters -march=native
// REQUIRES: x86_64
#define LARGE_SIZE 500, 600, 1024
#include "../Inputs/kernels.h"

static inline int larger(int x, int y) { return x > y ? x : y; }

// Each row keeps its own greatest score.
// CHECK: local_alignment Passed Wave
KERNEL(local_alignment) {
  if (m < 0) return;
  int *scores = calloc(m + 1, sizeof *scores), *gaps = calloc(m + 1, sizeof *gaps), best = 0;
  FOR(i, 0, n) {
    int diagonal = 0, gap = 0, left = 0, letter = (int)(a[i] * 4);
    FOR(j, 1, m + 1) {
      gaps[j] = larger(gaps[j] - 1, scores[j] - 4);
      gap = larger(gap - 1, left - 4);
      left = larger(larger(0, diagonal + (letter == ((const unsigned char *)b)[j] % 4 ? 2 : -1)), larger(gaps[j], gap));
      diagonal = scores[j];
      scores[j] = left;
      best = larger(best, left);
    }
  }
  free(scores), free(gaps);
  c[0] = best;
}

// The table shrinks first, so that only the last lanes store.
// CHECK: subsequence Passed Wave
// CHECK: subsequence Passed Contracted: 'lengths' {{.*}} became 2 rows
KERNEL(subsequence) {
  if (n < 1 || m < 1) return;
  const unsigned char *x = (const unsigned char *)a, *y = (const unsigned char *)b;
  int (*lengths)[m + 1] = malloc(sizeof *lengths * (n + 1));
  FOR(i, 0, n + 1)
    FOR(j, 0, m + 1)
      if (i == 0 || j == 0)
        lengths[i][j] = 0;
      else if (x[i - 1] == y[j - 1])
        lengths[i][j] = lengths[i - 1][j - 1] + 1;
      else
        lengths[i][j] = larger(lengths[i - 1][j], lengths[i][j - 1]);
  c[0] = lengths[n][m];
  free(lengths);
}

RUN_KERNELS(local_alignment, subsequence)
