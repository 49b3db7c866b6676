// Ordered sums stay in scalar registers, where LLVM would gather their terms or leave them in memory.
// RUN: %sluice -O3 -march=znver4 -mtune=skylake-avx512 -mllvm -sluice-only=substitution -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=ROWS
// RUN: %same_output %s %wide --enters=substitution,pairs
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// ROWS: define {{.*}} @substitution(
// ROWS: @llvm.arithmetic.fence.f64
KERNEL(substitution) {
  FOR(i, 0, n) {
    FOR(j, 0, i) b[i] -= a[i * n + j] * b[j];
    b[i] /= a[i * n + i] + 2;
  }
}

// graphs/passes/sums.sdfg shows the rewrite of these two.
KERNEL(pairs) {
  FOR(i, 0, n)
    FOR(j, i + 1, n) {
      double pull = 1 / sqrt(1 + a[i] * a[i] + a[j] * a[j]);
      b[i] += pull * c[j], b[j] -= pull * c[j];
      b[n + i] += pull, b[n + j] -= pull;
    }
}

// The terms include the sum itself.
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(j, 0, n) b[i] += b[j] / sqrt(1 + a[i] * a[i] + a[j] * a[j]);
}

RUN_KERNELS(substitution, pairs, twin)
