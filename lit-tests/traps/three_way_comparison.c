// RUN: %same_output %s

// The comparison becomes llvm.scmp, whose vector form is named by two types.
#include "../Inputs/kernels.h"

int left[ELEMENTS], right[ELEMENTS], votes[ELEMENTS];

KERNEL(vote) {
  FOR(i, 0, ELEMENTS) left[i] = a[i] * 9, right[i] = b[i] * 9;
  show(n);
  FOR(i, 0, n)
    FOR(j, 0, m)
      FOR(k, 0, n) {
        int x = left[i * n + k], y = right[k * m + j];
        votes[i * m + j] += (x > y) - (x < y);
      }
  show(n);
  FOR(i, 0, n * m) c[i] = votes[i];
}

RUN_KERNELS(vote)
