// The address of t is only subtracted from another, which looks like a mere measurement. But the
// stored difference is a relative pointer, and the caller reads t through it.
// RUN: %same_output %s
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct link {
  uintptr_t offset;
};

__attribute__((noinline)) void scale(int n, double *restrict out, const double *restrict a, struct link *link) {
  double *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) t[i] = a[i] * 3;
  for (int i = 0; i < n; i++) out[i] += t[i];
  link->offset = (uintptr_t)t - (uintptr_t)link;
}

int main(void) {
  enum { N = 10000 };
  static double a[N], out[N];
  static struct link link;
  volatile int n = N;
  for (int i = 0; i < N; i++) a[i] = i + 1;
  scale(n, out, a, &link);
  double *kept = (double *)((uintptr_t)&link + link.offset);
  printf("%g %g %g\n", out[N - 1], kept[5], kept[N - 1]);
  free(kept);
}
