// RUN: %same_output %s

// Floating-point addition is not associative: interchanging the total, fusing two sums into one
// accumulator, or accumulating a dot product directly in c all change the rounding.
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

__attribute__((noinline)) double column_total(int n, const double *a) {
  double s = 0;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) s += a[i * n + j];
  return s;
}

__attribute__((noinline)) double two_passes(int count, const double *a, const double *b) {
  double s = 0;
  for (int i = 0; i < count; i++) s += a[i];
  for (int i = 0; i < count; i++) s += b[i];
  return s;
}

__attribute__((noinline)) void multiply_add(int n, double *restrict c, const double *restrict a,
                                            const double *restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      double dot = 0;
      for (int k = 0; k < n; k++) dot += a[i * n + k] * b[k * n + j];
      c[i * n + j] += dot;
    }
}

int main(void) {
  enum { N = 180, S = N * N };
  const int sizes[] = {N, 33, 1, 0, -1};
  double *a = fresh(S, 18), *b = fresh(S, 19), *c = fresh(S, 20);
  for (int i = 0; i < S; i++) a[i] = (a[i] - 0.5) * (i % 7 ? 1.0 : 1e9);
  for (int k = 0; k < 5; k++) {
    int n = opaque(sizes[k]);
    printf("%a %a ", column_total(n, a), two_passes(n * N, a, b));
    multiply_add(n, c, a, b);
    show("c", c, S * sizeof *c);
  }
  free(a), free(b), free(c);
}
