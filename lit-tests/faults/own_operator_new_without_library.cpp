// The program brings its own operator new[] and links no C++ library. Code that allocates by the nothrow form instead
// needs a symbol that the original did not.
// RUN: %same_output %s -nostdlib++ -fno-exceptions
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void *operator new[](size_t size) {
  void *memory = malloc(size ? size : 1);
  if (!memory) abort();
  return memory;
}
__attribute__((noinline)) void operator delete[](void *memory) noexcept { free(memory); }

__attribute__((noinline)) double *smoothed(int n, const double *a) {
  double *t = new double[n];
  for (int i = 0; i < n; i++) t[i] = a[i] * 2;
  double *result = new double[n];
  for (int i = 0; i < n; i++) result[i] = t[i] + a[i];
  delete[] t;
  return result;
}

int main() {
  enum { N = 100000 };
  static double a[N];
  volatile int n = N;
  for (int i = 0; i < N; i++) a[i] = i % 7;
  double *result = smoothed(n, a);
  printf("%g %g\n", result[1], result[N - 1]);
  delete[] result;
}
