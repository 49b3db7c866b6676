// RUN: %same_output %s

// The first fill of t looks dead because a later loop stores to t too, but that store is conditional,
// strided or shorter, so some of the first values are still read.
#include <stdio.h>
#include <stdlib.h>

static int opaque(int v) {
  volatile int x = v;
  return x;
}
static void show(const char *tag, const void *p, size_t bytes) {
  unsigned long long h = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++) h = (h ^ ((const unsigned char *)p)[i]) * 1099511628211u;
  printf("%s %016llx\n", tag, h);
}
static double *fresh(size_t count, unsigned s) {
  double *p = malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++) p[i] = ((s = s * 1664525u + 1013904223u) >> 8) / 16777259.0;
  return p;
}

__attribute__((noinline)) void masked(int n, double limit, double *restrict out, const double *restrict a) {
  double *t = malloc(sizeof *t * n * n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) t[i * n + j] = a[i * n + j] + 2.0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (a[j * n + i] > limit) t[i * n + j] = a[i * n + j] * 5.0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) out[i * n + j] += t[i * n + j];
  free(t);
}

__attribute__((noinline)) void partial(int count, int end, int step, double *restrict out, const double *restrict a) {
  double *t = malloc(sizeof *t * count);
  for (int i = 0; i < count; i++) t[i] = a[i] - 4.0;
  for (int i = 0; i < end; i += step) t[i] = a[i] * 7.0;
  for (int i = 0; i < count; i++) out[i] += t[i];
  free(t);
}

int main(void) {
  enum { N = 220, S = N * N };
  const int cases[][4] = {{N, -1, S, 1},   {N, 50, S, 2},  {N, 1, S - 1, 1},
                          {N, 200, -1, 1}, {1, 200, 0, 1}, {0, 0, 0, 1}};
  double *a = fresh(S, 23), *out = fresh(S, 24);
  for (int k = 0; k < 6; k++) {
    int n = opaque(cases[k][0]);
    masked(n, opaque(cases[k][1]) / 100.0, out, a);
    partial(n * n, opaque(cases[k][2]), opaque(cases[k][3]), out, a);
    show("out", out, S * sizeof *out);
  }
  free(a);
  free(out);
}
