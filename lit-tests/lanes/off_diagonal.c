// Away from the diagonal all lanes have work, so the gang transposes its rows there.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Lanes'
// RUN: %sluice -O2 -S -emit-llvm %s -o - -march=x86-64-v3 -mllvm -sluice-only=jacobi | FileCheck %s --check-prefix=CODE
// RUN: %same_output %s %wide --enters=jacobi,until_still
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define SWEEP(to, from)                                                                                                \
  FOR(i, 0, n) {                                                                                                       \
    double sum = 1;                                                                                                    \
    FOR(j, 0, n)                                                                                                       \
      if (j != i) sum -= a[i * n + j] * from[j];                                                                       \
    to[i] = sum / (n + a[i * n + i]);                                                                                  \
  }

// CHECK: jacobi Passed Lanes: {{.*}} over 'i'
// CODE: shufflevector <8 x double> {{.*}} <i32 0, i32 8, i32 2, i32 10,
KERNEL(jacobi){SWEEP(b, c)}

// CHECK: until_still Passed Lanes: {{.*}} over 'i'
KERNEL(until_still) {
  FOR(step, 0, 9) {
    SWEEP(b, c)
    if (n > 0 && fabs(b[0] - c[0]) < 1e-6) break;
    FOR(i, 0, n) c[i] = b[i];
  }
}

// Each row needs the new values of those above it.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin){SWEEP(b, b)}

RUN_KERNELS(jacobi, until_still, twin)
