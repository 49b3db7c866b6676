// RUN: %remarks %s -sluice-force | FileCheck %s
// RUN: %same_output %s
// The iterations that statements with three ranges share get a loop of their own, also inside another loop.
#include "../Inputs/kernels.h"

// CHECK: in_rows Analysis Loops: {{.*}} 2 generated anew
KERNEL(in_rows) {
  FOR(i, 0, n)
    FOR(j, 0, m) {
      if (j > 2) b[i * m + j] = a[i * m + j] * 2;
      if (j + 3 < m) c[i * m + j] = a[i * m + j] + 1;
      a[i * m + j] /= 2;
    }
}

RUN_KERNELS(in_rows)
