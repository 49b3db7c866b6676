// This logf is the program's own logger, and has no more than its name in common with the logarithm.
// Its calls are no arithmetic: they must all be made, in order, and the build must not fail.
// RUN: %same_output %s -std=c11 -fno-crash-diagnostics -Wno-incompatible-library-redeclaration
#include <stdarg.h>
#include <stdio.h>

void logf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vprintf(format, arguments);
  va_end(arguments);
}

__attribute__((noinline)) void column_sums(int n, int m, double *a) {
  for (int j = 0; j < m; j++) {
    for (int i = 1; i < n; i++) a[i * m + j] += a[(i - 1) * m + j];
    logf("column %d of %d: %g after %d rows\n", j, m, a[(n - 1) * m + j], n);
  }
}

int main(void) {
  enum { N = 300, M = 20 };
  static double a[N * M];
  volatile int n = N, m = M;
  for (int i = 0; i < N * M; i++) a[i] = i % 7;
  column_sums(n, m, a);
}
