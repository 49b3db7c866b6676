// RUN: %same_output %s

// The inner cycle has two entries, so it is not a natural loop. Treating it as straight-line code, or as
// a loop entered only at the top, is wrong, and so is fusing its neighbours across it.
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

__attribute__((noinline)) void two_entries(int n, int m, int mask, double *restrict out, const double *restrict a) {
  if (n <= 0 || m <= 0) return;
  double *t = malloc(sizeof *t * n * m);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) t[i * m + j] = a[i * m + j] * 2.0;
  for (int i = 0; i < n; i++) {
    int j = 0;
    if (i & mask) goto second;
  first:
    t[i * m + j] += out[i * m + j];
    if (++j >= m) continue;
  second:
    t[i * m + j] *= 0.75;
    if (++j < m) goto first;
  }
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) out[i * m + j] = t[i * m + j] - 0.125;
  free(t);
}

int main(void) {
  enum { N = 230, M = 201, S = N * M };
  const int cases[][3] = {{N, M, 0}, {N, M, 1}, {N, M - 1, 6}, {N, 1, 1}, {1, M, 1}, {0, M, 1}, {N, -1, 1}};
  double *a = fresh(S, 50), *out = fresh(S, 51);
  for (int k = 0; k < 7; k++) {
    two_entries(opaque(cases[k][0]), opaque(cases[k][1]), opaque(cases[k][2]), out, a);
    show("out", out, S * sizeof *out);
  }
  free(a);
  free(out);
}
