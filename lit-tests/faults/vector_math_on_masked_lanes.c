// Every argument of log10 is positive, so nothing sets errno. The last tile of a row sticks out of the matrix; its
// masked lanes load zero, and must not be passed to the library, which would report log10(0) as a range error.
// REQUIRES: x86_64, libmvec
// RUN: %same_output %s --enters=surprise -fno-math-errno -sluice-vector-math=libmvec -lmvec
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { N = 101 };
static double p[N * N], q[N * N], total[N * N];

__attribute__((noinline)) void surprise(int n, double *restrict c, const double *restrict p, const double *restrict q) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] -= log10(p[i * n + k] * q[k * n + j]);
}

int main(void) {
  volatile int n = N, *error = &errno;
  for (int i = 0; i < N * N; i++) p[i] = (1 + i % 7) / 8.0, q[i] = (1 + i % 5) / 8.0;
  *error = 0;
  surprise(n, total, p, q);
  int after = *error;
  printf("%.3f, errno %d\n", total[N * N - 1], after);
}
