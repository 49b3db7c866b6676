// The call has fixed arguments and the name of a math function, so it looks fit to be made once,
// before the loop. But C11 has no exp10: this one is the program's own, and counts its calls.
// RUN: %same_output %s -std=c11
#include <stdio.h>

long calls;

__attribute__((noinline)) double exp10(double x) {
  double power = 1;
  calls++;
  while (x-- >= 1) power *= 10;
  return power;
}

__attribute__((noinline)) void rescale(int n, double digits, const double *restrict a, double *restrict b) {
  for (int i = 0; i < n; i++) b[i] = a[i] / exp10(digits);
}

int main(void) {
  enum { N = 1000 };
  static double a[N], b[N];
  volatile int n = N;
  volatile double digits = 2;
  for (int i = 0; i < N; i++) a[i] = i;
  rescale(n, digits, a, b);
  printf("%g after %ld calls\n", b[N - 1], calls);
}
