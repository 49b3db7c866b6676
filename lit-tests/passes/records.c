// RUN: %remarks %s -sluice-passes=privatize,records -sluice-force | FileCheck %s --implicit-check-not='twin Passed Lanes'
// RUN: %same_output %s --enters=shown -sluice-passes=privatize,records -sluice-force
#include "../Inputs/kernels.h"

static const int opposite[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};

#define RELAX(from)                                                                                                    \
  FOR(i, 1, 8 * n) {                                                                                                   \
    if (c[i] < 0.5) {                                                                                                  \
      double share[9], sum = 1;                                                                                        \
      FOR(q, 0, 9) sum += share[q] = from[q] * from[q];                                                                \
      FOR(q, 0, 9) b[9 * i + q] = share[opposite[q]] / sum;                                                            \
    }                                                                                                                  \
  }

// CHECK: shown Passed Lanes
KERNEL(shown) { RELAX((a + 9 * i)); }

// Each record needs the one before.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) { RELAX((b + 9 * i - 9)); }

// The local array keeps a value from an earlier iteration that took the branch.
// CHECK: twin_kept Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_kept) {
  double share[9];
  FOR(i, 0, n)
    if (c[i] < 0.5) {
      FOR(q, i > 0 && c[0] < 0.5, 9) share[q] = a[9 * i + q];
      FOR(q, 0, 9) b[9 * i + q] = share[opposite[q]];
    }
}

RUN_KERNELS(shown, twin, twin_kept)
