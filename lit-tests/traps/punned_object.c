// One object is read and written as two types of different sizes. Their tags say that they do not alias, but LLVM sees
// the common address first, and so must Sluice.
// RUN: %same_output %s
#include <stdio.h>

static union {
  long long wide;
  int narrow;
} cell = {0x1234567};

__attribute__((noinline)) static long long step(int n, double *a) {
  const int *narrow = &cell.narrow;
  long long *wide = &cell.wide;
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) a[i * n + j] += a[(i - 1) * n + j];
  long long next = (*narrow >> 2) ^ 35512;
  *wide = next;
  for (int i = 0; i < n; i++) a[i] += (double)next;
  return next;
}

int main(void) {
  static double a[100 * 100];
  static volatile int n = 100;
  long long next = step(n, a);
  printf("%lld %lld %g\n", next, cell.wide, a[1]);
}
