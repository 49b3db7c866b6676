// RUN: %same_output %s

// Widening these counters to 64 bits and treating them as affine is wrong: each one wraps in mid-loop.
#include <stdint.h>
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

__attribute__((noinline)) void byte_cursor(int n, int m, uint8_t start, double *restrict a, const double *restrict x) {
  for (int i = 0; i < n; i++) {
    uint8_t k = start;
    for (int j = 0; j < m; j++, k++) a[i * 256 + k] = a[i * 256 + k] * 0.5 + x[j];
  }
}

__attribute__((noinline)) void short_cursor(int n, int m, short start, double *a) {
  short s = start;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++, s++) a[i * m + j] += s;
}

__attribute__((noinline)) void unsigned_range(int n, unsigned lo, unsigned hi, double *a) {
  for (int i = 0; i < n; i++)
    for (unsigned u = lo; u != hi; u++) a[i * 300 + (u - lo)] += u;
}

int main(void) {
  enum { N = 200, S = (N + 2) * 300 };
  const int cases[][3] = {{N, 150, 0}, {N, 256, 0}, {N, 256, 1}, {N, 300, -100}, {1, 2, -1}, {0, 9, -1}, {-1, 0, 0}};
  double *x = fresh(300, 6);
  for (int k = 0; k < 7; k++) {
    int n = opaque(cases[k][0]), m = opaque(cases[k][1]), start = opaque(cases[k][2]);
    double *a = fresh(S, 7);
    byte_cursor(n, m, (uint8_t)start, a, x);
    short_cursor(n, m, (short)start, a);
    unsigned_range(n, start, start + m, a);
    show("wrap", a, S * sizeof *a);
    free(a);
  }
  free(x);
}
