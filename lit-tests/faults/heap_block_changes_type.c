// Doubles and longs cannot alias, so t seems free to be computed where it is used. But one heap block
// holds first the doubles and then the longs, and t is what keeps the old values.
// RUN: %same_output %s
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void to_fixed_point(int n, const double *from, long *to) {
  double *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) t[i] = from[i] * 256;
  for (int i = 0; i < n; i++) to[i] = (long)t[n - 1 - i];
  free(t);
}

int main(void) {
  volatile int size = 100000;
  int n = size;
  void *volatile block = malloc(n * sizeof(double));
  double *reals = block;
  for (int i = 0; i < n; i++) reals[i] = i + 0.5;
  to_fixed_point(n, block, block);
  long *fixed = block, sum = 0;
  for (int i = 0; i < n; i++) sum += fixed[i] % 1009;
  printf("%ld %ld %ld\n", fixed[0], fixed[n - 1], sum);
  free(block);
}
