// RUN: %same_output %s

// Each pair of loops has equal bounds, but plain fusion is wrong: the second loop reads a row not yet
// produced, overwrites a pivot the first still needs, or reads a cell before its final value.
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

__attribute__((noinline)) void reads_ahead(int n, double *restrict t, double *restrict b, const double *restrict a) {
  for (int i = 0; i < n - 1; i++)
    for (int j = 0; j < n; j++) t[i * n + j] = a[i * n + j] * 3.0;
  for (int i = 0; i < n - 1; i++)
    for (int j = 0; j < n; j++) b[i * n + j] = t[i * n + j] - t[(i + 1) * n + j];
}

__attribute__((noinline)) void overwrites_pivot(int count, int pivot, double *a) {
  if (count <= 0) return;
  double *t = malloc(sizeof *t * count);
  for (int i = 0; i < count; i++) t[i] = a[i] - a[pivot];
  for (int i = 0; i < count; i++) a[i] = t[i] * 0.5;
  free(t);
}

__attribute__((noinline)) void reads_total(int count, double *restrict total, double *restrict a) {
  for (int i = 0; i < count; i++) *total += a[i];
  for (int i = 0; i < count; i++) a[i] -= *total;
}

int main(void) {
  enum { N = 240, S = N * N };
  const int sizes[] = {N, 2, 1, 0, -1};
  for (int k = 0; k < 5; k++) {
    int n = opaque(sizes[k]), count = n * abs(n);
    double *a = fresh(S, 11), *b = fresh(S, 12), *t = fresh(S, 13), total = 0;
    reads_ahead(n, t, b, a);
    show("ahead", b, S * sizeof *b);
    overwrites_pivot(count, count - 1, a);
    overwrites_pivot(count, count / 3, a);
    reads_total(count, &total, a);
    show("pivot", a, S * sizeof *a);
    free(a), free(b), free(t);
  }
}
