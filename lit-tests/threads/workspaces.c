// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not="twin Passed Threads: runs the loop over 'i'"
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: shown Passed Threads: runs the loop over 'i', with a private 'c', on threads
KERNEL(shown) {
  FOR(i, 0, n) {
    FOR(j, 0, m) c[j] = b[i] + a[i * m + j];
    FOR(j, 0, m) a[i * m + j] = c[m - 1 - j] * c[j];
  }
}

// Each row begins where the last one ended.
// CHECK: twin Missed NoThreads
KERNEL(twin) {
  FOR(i, 0, n) {
    c[0] = b[i];
    FOR(j, 1, m) c[j] = c[j - 1] * 0.5 + c[m];
    FOR(j, 0, m) c[m] = a[i * m + j] = c[m - 1 - j] * c[j] * 0.125;
  }
}

RUN_KERNELS(shown, twin)
