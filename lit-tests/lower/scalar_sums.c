// Ordered sums stay in scalar registers, where LLVM would gather their terms or leave them in memory.
// RUN: %sluice -O3 -march=znver4 -mtune=skylake-avx512 -mllvm -sluice-only=substitution -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s --check-prefix=ROWS
// RUN: %sluice -O2 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-print-after=contract 2>&1 | FileCheck %s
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

// CHECK-LABEL: sdfg pairs
// CHECK: b.sums[i, j_tile] = {{.*}}b.sums[i, j_tile]
KERNEL(pairs) {
  FOR(i, 0, n)
    FOR(j, i + 1, n) {
      double pull = 1 / sqrt(1 + a[i] * a[i] + a[j] * a[j]);
      b[i] += pull * c[j], b[j] -= pull * c[j];
      b[n + i] += pull, b[n + j] -= pull;
    }
}

// The terms include the sum itself.
// CHECK-LABEL: sdfg twin
// CHECK-NOT: sums
// CHECK: sdfg
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(j, 0, n) b[i] += b[j] / sqrt(1 + a[i] * a[i] + a[j] * a[j]);
}

KERNEL(last) {
  FOR(j, 0, m)
    FOR(i, 0, n) a[i * m + j] += 1;
}

RUN_KERNELS(substitution, pairs, twin, last)
