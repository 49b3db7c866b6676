// RUN: %same_output %s

// Reading a[i * ld + j] as a[i][j] and interchanging is wrong once the column leaves 0..ld-1:
// it then names an element of a neighbouring row, which adds a dependence.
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

__attribute__((noinline)) void wide_rows(int n, int w, int ld, double *restrict a, const double *restrict x) {
  for (int j = 0; j < w; j++)
    for (int i = 0; i < n; i++) a[i * ld + j] = a[i * ld + j] * 0.5 + x[j];
}

__attribute__((noinline)) void shifted_read(int n, int w, int ld, int shift, double *a) {
  for (int j = 0; j < w; j++)
    for (int i = 0; i < n; i++) a[i * ld + j] = a[i * ld + j + shift] * 0.5 + 1.0;
}

int main(void) {
  enum { N = 220, LD = 200, S = (N + 4) * LD };
  const int cases[][3] = {{N, LD - 1, 1}, {N, LD, 0},      {N, LD, 1}, {N, LD, -1}, {N, LD + 1, 0},
                          {N, 2 * LD, 3}, {1, LD + 1, -1}, {0, LD, 1}, {N, -2, 1}};
  double *x = fresh(2 * LD, 2);
  for (int k = 0; k < 9; k++) {
    int n = opaque(cases[k][0]), w = opaque(cases[k][1]);
    double *a = fresh(S, 3);
    wide_rows(n, w, opaque(LD), a + LD, x);
    show("wide", a, S * sizeof *a);
    shifted_read(n, w, opaque(LD), opaque(cases[k][2]), a + LD);
    show("shifted", a, S * sizeof *a);
    free(a);
  }
  free(x);
}
