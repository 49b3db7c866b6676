// Each row's seed is a quasi-affine function of its number, so it can be computed wherever it is used.
// But its last product wraps around: marked as free of overflow, it would seem to have no top bit.
// RUN: %same_output %s
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) void dither(int n, int m, double *a) {
  for (int j = 0; j < m; j++) {
    uint64_t state = (((uint64_t)j * 1000003 >> 1) * 999983 >> 1) * 1000033;
    for (int i = 0; i < n; i++, state += 7) a[i * m + j] += state >> 63;
  }
}

int main(void) {
  enum { N = 300 };
  static double a[N * N];
  volatile int n = N;
  dither(n, n, a);
  double sum = 0;
  for (int j = 0; j < N; j++) sum += a[(N - 1) * N + j];
  printf("%g\n", sum);
}
