// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed Forwarded'
// RUN: %same_output %s --enters=shown
#include "../Inputs/kernels.h"
#include <valarray>

using Array = std::valarray<double>;

static inline Array doubled(const Array &x) { return x + x; }

// CHECK: shown Passed Forwarded
KERNEL(shown) {
  if (n < 0 || m < 0) return;
  Array x(a, n * m), y = doubled(x * x);
  double *to = b;
  for (const double *from = std::begin(y); from != std::end(y);) *to++ = *from++;
}

// A program's own call of the operator is not to be elided.
// CHECK: twin Analysis Loops
KERNEL(twin) {
  if (n < 0) return;
  auto *t = static_cast<double *>(operator new(n * sizeof(double)));
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 0, n) b[i] = t[i];
  operator delete(t);
}

RUN_KERNELS(shown, twin)
