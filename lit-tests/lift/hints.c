// A request for vectors is no reason to stop, unless it lets LLVM reorder a sum. A hint on unrolling stays with its loop.
// RUN: %remarks %s -fopenmp-simd | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s -fopenmp-simd --enters=product,hinted
// RUN: %sluice -O2 -S -emit-llvm -Xclang -disable-llvm-passes %s -o - | %opt -passes=sluice -sluice-only=hinted -S \
// RUN:   | FileCheck %s --check-prefix=KEPT
#include "../Inputs/kernels.h"

// CHECK: product Passed RegisterTile
__attribute__((noinline)) void product(int n, int m, const double *a, double *b, const double *c) {
  FOR(i, 0, n)
    FOR(k, 0, m) {
#pragma omp simd
      for (int j = 0; j < m; j++) b[i * m + j] += a[i * m + k] * c[k * m + j];
    }
}

// The pragma promises that the arrays are apart.
UNOPTIMIZED void product_if_apart(int n, int m, double *a, double *b, double *c) {
  if (b == a + ELEMENTS && c == b + ELEMENTS) product(n, m, a, b, c);
}

// CHECK: hinted Passed Interchanged
// KEPT-DAG: [[COUNT:![0-9]+]] = !{!"llvm.loop.unroll.count", i32 3}
// KEPT-DAG: distinct !{{{.*}}[[COUNT]]}
KERNEL(hinted) {
  FOR(j, 0, m) {
#pragma clang loop unroll_count(3)
    for (int i = 1; i < n; i++) b[i * m + j] = b[(i - 1) * m + j] + a[i * m + j];
  }
}

// CHECK: variable_twin Missed UserPragma
void variable_twin(int n, int m, const double *a, double *b) {
  FOR(i, 0, n) {
    double sum = 0;
#pragma clang loop vectorize(enable)
    for (int j = 0; j < m; j++) sum += a[i * m + j];
    b[i] = sum;
  }
}

// CHECK: element_twin Missed UserPragma
void element_twin(int n, int m, const double *restrict a, double *restrict b) {
  FOR(i, 0, n) {
#pragma clang loop vectorize(enable)
    for (int j = 0; j < m; j++) b[i] += a[i * m + j];
  }
}

RUN_KERNELS(product_if_apart, hinted)
