// Without <stdlib.h>, `free` is a name that a file may use for a static variable of its own. A packed panel must be
// released by the library's function, and not by a call of whatever has that name here.
// RUN: %same_output %s --enters
#include <stdio.h>

enum { N = 200 };
static long free = 1000; // Credits that are left.
static double a[N * N], b[N * N], c[N * N];

__attribute__((noinline)) void product(int n, double *restrict c, const double *restrict a, const double *restrict b) {
  free -= n;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  volatile int n = N;
  for (int i = 0; i < N * N; i++) a[i] = i % 7, b[i] = i % 5;
  product(n, c, a, b);
  printf("%g %g %ld\n", c[0], c[N * N - 1], free);
}
