// Two functions with different names look as if they had different addresses. An alias is a second
// name for one function, and compares equal to it, also in a function whose loops are rewritten.
// RUN: %same_output %s --enters
#include <stdio.h>

double halve(double x) { return x / 2; }
double default_filter(double x) __attribute__((alias("halve")));

__attribute__((noinline)) int column_sums(int n, int m, double *a) {
  double (*filter)(double) = default_filter;
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++) a[i * m + j] += a[(i - 1) * m + j];
  return filter == halve;
}

int main(void) {
  enum { N = 300 };
  static double a[N * N];
  volatile int n = N;
  for (int i = 0; i < N * N; i++) a[i] = 1;
  int same = column_sums(n, n, a);
  printf("%d %g\n", same, a[N * N - 1]);
}
