// The temporaries of C++ vanish too. When an exception passes through, nothing leaks and nothing is freed twice.
// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s
#include "../Inputs/kernels.h"

#include <new>
#include <vector>

static int alive;

UNOPTIMIZED void *operator new(size_t bytes) {
  if (bytes > 1 << 30) throw std::bad_alloc();
  alive++;
  return malloc(bytes);
}

UNOPTIMIZED void operator delete(void *memory) noexcept {
  alive -= memory != nullptr;
  free(memory);
}

using Vector = std::vector<double>;

// CHECK: from_new Passed Forwarded
KERNEL(from_new) {
  if (n < 1) return;
  double *t = new double[n];
  FOR(i, 0, n) t[i] = 2 * a[i];
  FOR(i, 1, n) b[i] = t[i - 1] + t[i];
  delete[] t;
}

// A negative size throws length_error.
// CHECK: from_vector Passed Forwarded
KERNEL(from_vector) {
  Vector t(n);
  FOR(i, 0, n) t[i] = 2 * a[i];
  FOR(i, 1, n) b[i] = t[i - 1] + t[i];
}

Vector operator*(double factor, const Vector &x) {
  Vector result(x.size());
  for (size_t i = 0; i < x.size(); i++) result[i] = factor * x[i];
  return result;
}

// CHECK: from_operator Passed Forwarded
KERNEL(from_operator) {
  if (n < 0) return;
  Vector t = 3 * (2 * Vector(a, a + n));
  FOR(i, 0, n) b[i] = t[i];
}

static UNOPTIMIZED void throw_if_odd(int n) {
  if (n % 2) throw n;
}

KERNEL(throws_between) {
  Vector t(n), u(m);
  FOR(i, 0, n) t[i] = 2 * a[i];
  throw_if_odd(m);
  FOR(i, 1, n) b[i] = t[i - 1] + t[i];
}

// The results up to the throw must be there.
KERNEL(throws_on_data) {
  Vector t(n);
  FOR(i, 0, n) t[i] = 2 * a[i];
  FOR(i, 0, n) {
    if (a[i] > 0.72) throw i;
    b[i] = t[i];
  }
}

KERNEL(throws_on_bounds) {
  Vector t(n);
  FOR(i, 0, n) t[i] = 2 * a[i];
  FOR(i, 0, m) b[i] = t.at(i);
}

template <Kernel kernel> UNOPTIMIZED void caught(int n, int m, double *a, double *b, double *c) {
  try {
    kernel(n, m, a, b, c);
  } catch (...) {
    printf("threw ");
  }
  printf("%d alive ", alive);
}

RUN_KERNELS(caught<from_new>, caught<from_vector>, caught<from_operator>, caught<throws_between>,
            caught<throws_on_data>, caught<throws_on_bounds>)
