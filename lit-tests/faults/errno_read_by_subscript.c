// `status[k]` is errno, since the caller passes its address and k = 0. Each iteration reads what sqrt has just left
// there, so errno cannot be set once, after the loop.
// RUN: %same_output %s
#include <errno.h>
#include <math.h>
#include <stdio.h>

__attribute__((noinline)) void roots(int n, const double *restrict x, double *restrict y, int *restrict seen,
                                     const int *status, int k) {
  for (int i = 0; i < n; i++) {
    y[i] = sqrt(x[i]);
    seen[i] = status[k];
  }
}

int main(void) {
  enum { N = 5000 };
  static double x[N], y[N];
  static int seen[N];
  volatile int n = N, k = 0;
  for (int i = 0; i < N; i++) x[i] = i == 1234 ? -1 : i;
  errno = 0;
  roots(n, x, y, seen, &errno, k);
  int first = 0;
  while (first < N && seen[first] != EDOM) first++;
  printf("first error at %d\n", first);
}
