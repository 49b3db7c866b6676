// Complex products run in lanes. One test for all lanes guards the library's slow path.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Lanes'
// RUN: %same_output %s %wide --enters=products,builtin_sums
// RUN: %same_output %s -march=native
#include "../Inputs/kernels.h"

#include <complex>

using Single = std::complex<float>;

// CHECK: products Passed Lanes
C_LINKAGE __attribute__((noinline)) void products(int n, const Single *x, const Single *y, Single *z) {
  FOR(i, 0, n) z[i] = x[i] * y[i];
}

// The library makes an infinity of the products in which a factor is infinite and NaN.
UNOPTIMIZED void with_infinities(int n, int m, double *a, double *b, double *c) {
  int count = n < 0 ? 0 : n * m / 2;
  Single *x = new Single[count], *y = new Single[count], *z = new Single[count];
  FOR(i, 0, count) x[i] = i % 37 ? Single(a[i], b[i]) : Single(INFINITY, NAN), y[i] = Single(c[i], a[i]);
  products(count, x, y, z);
  FOR(i, 0, count) b[2 * i] = z[i].real(), b[2 * i + 1] = z[i].imag();
  delete[] x, delete[] y, delete[] z;
}

// CHECK: builtin_sums Passed
KERNEL(builtin_sums) {
  const auto *matrix = (const _Complex double *)a, *x = (const _Complex double *)c;
  int columns = m / 2;
  FOR(i, 0, n) {
    _Complex double sum = 0;
    FOR(j, 0, columns) sum += matrix[i * columns + j] * x[j];
    ((_Complex double *)b)[i] = sum;
  }
}

// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  auto *powers = (std::complex<double> *)b;
  FOR(i, 1, n) powers[i] = powers[i - 1] * std::complex<double>(a[i], c[i]);
}

RUN_KERNELS(with_infinities, builtin_sums, twin)
