// RUN: %same_output %s

// Hoisting these allocations with the first iteration's size overflows them. realloc is not a fresh
// block either: it keeps the old contents and may move them.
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

__attribute__((noinline)) void growing(int n, int first, int growth, double *restrict out, const double *restrict a) {
  for (int i = 0; i < n; i++) {
    int len = first + i * growth;
    double *t = malloc(sizeof *t * len), *u = malloc(sizeof *u * len);
    for (int j = 0; j < len; j++) t[j] = a[i + j] * 2.0;
    for (int j = 0; j < len; j++) u[j] = t[len - 1 - j] + a[j];
    for (int j = 0; j < len; j++) out[j] += u[j] * t[j];
    free(u), free(t);
  }
}

__attribute__((noinline)) void appending(int n, int m, double *restrict out, const double *restrict a) {
  double *history = NULL;
  for (int i = 0; i < n; i++) {
    history = realloc(history, sizeof *history * (i + 1) * m);
    for (int j = 0; j < m; j++) history[i * m + j] = a[i * m + j] * 0.5;
    for (int j = 0; j < m; j++) out[i * m + j] += history[i * m + j] - history[i / 2 * m + j];
  }
  free(history);
}

int main(void) {
  enum { N = 250, S = N * N };
  const int cases[][3] = {{N, N, 0}, {N, 1, 3}, {N, N, -1}, {1, 1, 5}, {0, N, 1}, {-2, N, 1}};
  double *a = fresh(S, 32), *out = fresh(S, 33);
  for (int k = 0; k < 6; k++) {
    int n = opaque(cases[k][0]), first = opaque(cases[k][1]);
    growing(n, first, opaque(cases[k][2]), out, a);
    appending(n, first, out, a);
    show("out", out, S * sizeof *out);
  }
  free(a);
  free(out);
}
