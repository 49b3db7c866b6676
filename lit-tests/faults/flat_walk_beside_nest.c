// isl's scheduler is not asked for a skew between a nest and a flat walk over its rows. It would take minutes.
// RUN: %remarks %s -sluice-force | FileCheck %s --implicit-check-not=TimeTile
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// CHECK: walked Analysis Loops
KERNEL(walked) {
  FOR(step, 0, 4) {
    FOR(i, 1, 12)
      FOR(j, 1, 12) b[i * 13 + j] = a[(i + 1) * 13 + j - 1] - (a[(i + 1) * 13 + j] + a[i * 13 + j - 1]) / 2;
    FOR(k, 1, n) a[k] += b[k] / 2;
  }
}

RUN_KERNELS(walked)
