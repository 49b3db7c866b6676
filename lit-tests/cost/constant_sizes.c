// A call that passes small constants as sizes gets a copy of its function, and the model weighs that.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed ConstantSizes'
// RUN: %sluice -O3 -march=x86-64-v3 -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR
// RUN: %same_output %s %wide --enters=row_sums
// RUN: %same_output %s -flto=thin -fuse-ld=lld
// REQUIRES: x86_64, lld
#include "../Inputs/kernels.h"

void row_sums(int rows, int length, double *a, double *x, double *y) {
  FOR(i, 0, rows) {
    double sum = 0;
    FOR(j, 0, length) sum += a[i * length + j] * x[j];
    y[i] = sum;
  }
}

static void with_bias(int rows, int length, double *a, double *x, double *y) { row_sums(rows, length + 1, a, x, y); }

void product(int n, double *a, double *b, double *c) {
  FOR(i, 0, n)
    FOR(j, 0, n) {
      double sum = 0;
      FOR(k, 0, n) sum += a[i * n + k] * b[k * n + j];
      c[i * n + j] = sum;
    }
}

__attribute__((weak)) void replaceable(int rows, int length, double *a, double *y) {
  FOR(i, 0, rows)
    FOR(j, 0, length) y[i] += a[i * length + j];
}

__attribute__((annotate("sluice.off"))) void spared(int rows, int length, double *a, double *y) {
  FOR(i, 0, rows)
    FOR(j, 0, length) y[i] += a[i * length + j];
}

// CHECK-DAG: row_sums.sized{{.*}} Passed Lanes
// CHECK-DAG: direct Passed ConstantSizes: calls a copy of 'row_sums' that knows its constant arguments
KERNEL(direct) {
  row_sums(n * m / 16, 16, a, c, b);
  show(b[0]);
  row_sums(n * m / 24, 24, a, c, b);
}

// CHECK-DAG: wrapped Passed ConstantSizes: calls a copy of 'with_bias'
// CHECK-DAG: with_bias.sized{{.*}} Passed ConstantSizes: calls a copy of 'row_sums'
KERNEL(wrapped) { with_bias(n * m / 20, 19, a, c, b); }

// The function is rewritten for other sizes, but this call runs what LLVM makes of the original.
// CHECK-DAG: product Passed RegisterTile
// IR-LABEL: define {{.*}} @tiny(
// IR-NOT:   {{@product\(|@malloc|masked}}
// IR:       ret void
KERNEL(tiny) { product(3, a, b, c); }

KERNEL(weak_twin) { replaceable(n, 16, a, b); }

KERNEL(annotated_twin) { spared(n, 16, a, b); }

KERNEL(large_twin) { row_sums(n, 100, a, c, b); }

RUN_KERNELS(direct, wrapped, tiny, weak_twin, annotated_twin, large_twin)
