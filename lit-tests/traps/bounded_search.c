// RUN: %same_output %s

// For a negative size the bound is never met. That must not cost the loop its bound for the other sizes.
#include "../Inputs/kernels.h"

KERNEL(search) {
  FOR(i, 0, n)
    for (long j = 0; j != m; j++) {
      b[j * n + i] += 1;
      if (a[j * n + i] > 0.749) break;
    }
}

RUN_KERNELS(search)
