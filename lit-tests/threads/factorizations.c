// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin Passed Threads: runs wave'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: lu Passed Threads: runs wavefronts of the loops over 'j_tile' and 'i_tile'
KERNEL(lu) {
  FOR(i, 0, n) {
    FOR(j, 0, i) {
      FOR(k, 0, j) a[i * n + j] -= a[i * n + k] * a[k * n + j];
      a[i * n + j] /= a[j * n + j] + 200;
    }
    FOR(j, i, n)
      FOR(k, 0, i) a[i * n + j] -= a[i * n + k] * a[k * n + j];
  }
}

// CHECK: cholesky Passed Threads: runs all but the first iterations of the loop over 'i_tile'
KERNEL(cholesky) {
  FOR(i, 0, n) {
    FOR(j, 0, i) {
      FOR(k, 0, j) a[i * n + j] -= a[i * n + k] * a[j * n + k];
      a[i * n + j] /= a[j * n + j];
    }
    FOR(k, 0, i) a[i * n + i] -= a[i * n + k] * a[i * n + k];
    a[i * n + i] = sqrt(a[i * n + i] + 200);
  }
}

// A row needs the one below it from the sweep before, so the front is steeper.
// CHECK: sweeps Passed Threads: runs wavefronts of the loops over 't' and
KERNEL(sweeps) {
  FOR(t, 0, m / 8)
    FOR(i, 1, n - 1)
      FOR(j, 1, n) a[i * n + j] = (a[(i - 1) * n + j] + a[i * n + j - 1] + a[(i + 1) * n + j]) / 3;
}

// The first row needs the last one from the sweep before.
// CHECK: twin Missed NoThreads
KERNEL(twin) {
  FOR(t, 0, m / 8)
    FOR(i, 1, n - 1)
      FOR(j, 1, n) a[i * n + j] = (a[(i - 1) * n + j] + a[i * n + j - 1] + a[(n - 1 - i) * n + j]) / 3;
}

RUN_KERNELS(lu, cholesky, sweeps, twin)
