// RUN: %same_output %s

// Interchanging or fusing across a goto or break changes which elements are written before the exit.
// The scan's bound also far exceeds its buffer, so loading ahead up to that bound crashes.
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

__attribute__((noinline)) int until_large(int n, double limit, double *a) {
  int i = 0, j = 0;
  for (j = 0; j < n; j++)
    for (i = 0; i < n; i++) {
      if (a[i * n + j] > limit) goto stop;
      a[i * n + j] *= 0.5;
    }
  return -1;
stop:
  return i * n + j;
}

__attribute__((noinline)) void scale_then_prefix(int count, double limit, double *restrict a, double *restrict b) {
  for (int i = 0; i < count; i++) a[i] *= 1.5;
  for (int i = 0; i < count; i++) {
    if (a[i] > limit) break;
    b[i] += a[i];
  }
}

__attribute__((noinline)) int scan(int bound, double *restrict b, const double *restrict a) {
  int i = 0;
  for (; i < bound && a[i] >= 0; i++) b[i] -= a[i];
  return i;
}

int main(void) {
  enum { N = 240, S = N * N, FAR = 1 << 30 };
  const int cases[][3] = {{N, 2000, S}, {N, 999, FAR}, {N, -1, FAR}, {1, 0, 1}, {0, 0, 0}, {-1, 0, -1}};
  for (int k = 0; k < 6; k++) {
    double *a = fresh(S, 48), *b = fresh(S, 49), limit = opaque(cases[k][1]) / 1000.0;
    int n = opaque(cases[k][0]), where = until_large(n, limit, a);
    scale_then_prefix(n * N, limit, a, b);
    a[S - 1] = -1.0;
    printf("%d %d ", where, scan(opaque(cases[k][2]), b, a));
    show("a", a, S * sizeof *a);
    show("b", b, S * sizeof *b);
    free(a), free(b);
  }
}
