// RUN: %same_output %s

// For some sizes the search does not begin. Its loop has no bound, so it must then not be entered at all.
#include "../Inputs/kernels.h"

KERNEL(search) {
  if (n != 1 && m != 0)
    for (long i = 0; a[i] < 0.74; i++) {
      if (i > 2)
        FOR(j, 0, m) b[j] += a[i];
      else
        FOR(j, 0, n) c[j] += a[i];
    }
  FOR(i, 0, n) c[i] *= 2;
}

RUN_KERNELS(search)
