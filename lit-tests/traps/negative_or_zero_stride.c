// RUN: %same_output %s

// Assuming positive strides is wrong: zero or opposite strides make iterations share an element, and
// a negative stride turns an overlap test on [first, last] inside out.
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

__attribute__((noinline)) void blend(int n, long rs, long cs, double *restrict a, const double *restrict x) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i * rs + j * cs] = a[i * rs + j * cs] * 0.999 + x[i * n + j];
}

__attribute__((noinline)) void staged(int count, long s, double *dst, const double *src) {
  if (count <= 0) return;
  double *t = malloc(sizeof *t * count);
  for (int i = 0; i < count; i++) t[i] = src[i * s] * 0.5;
  for (int i = 0; i < count; i++) dst[i * s] = t[i] + 1.0;
  free(t);
}

int main(void) {
  enum { N = 160, S = N * N };
  const int cases[][5] = {{N, N, 1, 1, -S}, {N, -N, -1, -1, -7}, {N, 0, 0, 0, 0},   {N, 1, 1, -1, 7}, {N, -1, 1, 1, 7},
                          {N, N, 0, 0, 1},  {1, 0, 0, -1, 1},    {0, -1, -1, 0, 0}, {-3, N, 1, -1, 0}};
  double *x = fresh(S, 4);
  for (int k = 0; k < 9; k++) {
    const int *c = cases[k];
    double *a = fresh(2 * S + 32, 5), *mid = a + S + 16;
    blend(opaque(c[0]), opaque(c[1]), opaque(c[2]), mid, x);
    show("blend", a, (2 * S + 32) * sizeof *a);
    staged(opaque(c[0] * N), opaque(c[3]), mid + c[4], mid);
    show("staged", a, (2 * S + 32) * sizeof *a);
    free(a);
  }
  free(x);
}
