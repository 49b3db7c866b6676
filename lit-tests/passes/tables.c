// RUN: %remarks %s -sluice-force | FileCheck %s --implicit-check-not='twin{{.*}} Passed TablesInspected'
// RUN: %same_output %s --enters=shown -sluice-force
#include "../Inputs/kernels.h"

#define WITH_TABLES(name) __attribute__((noinline)) void name(int n, int m, double *a, double *b, int *west, int *east)

// CHECK: shown Passed TablesInspected: the interior of the loop over 'j'
WITH_TABLES(shown) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = a[i * m + west[j]] - a[i * m + east[j]] + west[j];
}

// CHECK: twin_changing Analysis Loops: {{.*}} 0 opaque
WITH_TABLES(twin_changing) {
  FOR(i, 0, n) {
    FOR(j, 0, m) b[i * m + j] = a[i * m + west[j]];
    if (i < m) west[i] = 0;
  }
}

// The table may end where the condition does.
// CHECK: twin_conditional Analysis Loops: {{.*}} 0 opaque
WITH_TABLES(twin_conditional) {
  FOR(i, 0, n)
    FOR(j, 0, m)
      if (a[j] > 0) b[i * m + j] = a[i * m + east[j]];
}

// The tables are clamped and periodic, and then have one stray entry in each place in turn.
UNOPTIMIZED KERNEL(all) {
  int west[MAX_SIZE], east[MAX_SIZE];
  FOR(stray, -1, m) {
    FOR(j, 0, m) west[j] = j ? j - 1 : 0, east[j] = (j + 2) % m;
    if (stray >= 0) (stray % 2 ? west : east)[stray] = m / 3;
    shown(n, m, a, b, west, east);
    FOR(j, 0, m) c[stray + 1] += b[j] * j;
  }
  twin_conditional(n, m, a, c, west, east);
  twin_changing(n, m, a, b, west, east);
}

RUN_KERNELS(all)
