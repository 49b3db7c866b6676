// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: shown Passed TimeTile
// CHECK: shown Passed Threads: runs wavefronts of the loops over 't_tile' and 'i' on threads
KERNEL(shown) {
  FOR(t, 0, m / 4) {
    FOR(i, 1, n - 1)
      FOR(j, 1, n - 1) b[i * n + j] = (a[(i - 1) * n + j] + a[(i + 1) * n + j] + a[i * n + j - 1]) / 3;
    FOR(i, 1, n - 1)
      FOR(j, 1, n - 1) a[i * n + j] = (b[(i - 1) * n + j] + b[(i + 1) * n + j] + b[i * n + j + 1]) / 3;
  }
}

// CHECK: factorization Passed Threads
KERNEL(factorization) {
  FOR(i, 0, n) a[i * n + i] += n;
  FOR(i, 0, n) {
    FOR(j, 0, i) {
      FOR(k, 0, j) a[i * n + j] -= a[i * n + k] * a[k * n + j];
      a[i * n + j] /= a[j * n + j];
    }
    FOR(j, i, n)
      FOR(k, 0, i) a[i * n + j] -= a[i * n + k] * a[k * n + j];
  }
}

// The first row of each step needs the last row of the step before.
KERNEL(twin) {
  FOR(t, 0, m / 4)
    FOR(i, 1, n)
      FOR(j, 1, n)
        a[i * n + j] = (a[(i - 1) * n + j] + a[i * n + j - 1] + a[(i - 1) * n + n - 1] + a[(n - 1) * n + n - 1]) / 4;
}

RUN_KERNELS(shown, factorization, twin)
