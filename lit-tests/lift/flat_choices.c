// RUN: %remarks %s -sluice-force | FileCheck %s
// RUN: %same_output %s --enters=clamped,pointers
#include "../Inputs/kernels.h"

// CHECK: clamped Passed IndexSetSplit
// CHECK: clamped Analysis Loops: {{.*}} 0 approximated
KERNEL(clamped) {
  FOR(z, 0, n / 16)
    FOR(y, 0, 1 + n % 16)
      FOR(x, 0, m) {
        int plane = m * (1 + n % 16), k = x + y * m + z * plane;
        b[k] = a[x == 0 ? k : k - 1] + a[x == m - 1 ? k - (m - 1) : k + 1] * a[y == 0 ? k : k - m] +
               a[z == n / 16 - 1 ? k : k + plane];
      }
}

// CHECK: pointers Passed IndexSetSplit
// CHECK: pointers Analysis Loops: {{.*}} 0 approximated
KERNEL(pointers) {
  FOR(y, 0, n) {
    const double *row = a + y * m, *up = y ? row - m : row + (n - 1) * m;
    FOR(x, 0, m) b[y * m + x] = up[x] - row[x - (x > 0)];
  }
}

// In place, the neighbour at the end of a row is the new value from its start.
// CHECK: twin Analysis Loops: {{.*}} 0 approximated
KERNEL(twin) {
  FOR(y, 0, n)
    FOR(x, 0, m) {
      int k = y * m + x;
      a[k] += a[x == m - 1 ? k - (m - 1) : k + 1] * a[y == 0 ? k : k - m];
    }
}

RUN_KERNELS(clamped, pointers, twin)
