// By its counter alone, the second loop runs one element past the end of t. It never gets there, since
// it leaves at the sentinel in values[n]. A warning about its bounds is false, and breaks this build.
// RUN: %same_output %s -Werror
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void print_weighted_sum(int n, const int *values) {
  double *t = malloc(n * sizeof *t), sum = 0;
  for (int i = 0; i < n; i++) t[i] = i * 0.5;
  for (int i = 0; i <= n; i++) {
    if (values[i] < 0) {
      printf("%g\n", sum);
      free(t);
      exit(0);
    }
    sum += t[i] * values[i];
  }
  free(t);
}

int main(void) {
  static int values[] = {3, 1, 4, 1, 5, 9, 2, 6, -1};
  volatile int n = 8;
  print_weighted_sum(n, values);
  return 1;
}
