// RUN: %same_output %s

// Assuming malloc succeeds is wrong: an absurd request must reach the fallback, not the stack or a null
// store. The private block may legally be elided, so both of its paths give the same result.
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

void *volatile observed;

__attribute__((noinline)) void with_fallback(int count, size_t bytes, double *restrict out, const double *restrict a) {
  double *t = malloc(bytes);
  if (!t) {
    for (int i = 0; i < count; i++) out[i] += a[count - 1 - i] * 3.0;
    return;
  }
  for (int i = 0; i < count; i++) t[i] = a[i] * 3.0;
  for (int i = 0; i < count; i++) out[i] += t[count - 1 - i];
  free(t);
}

__attribute__((noinline)) int rows_until_failure(int n, int bad, size_t absurd, double *restrict out,
                                                 const double *restrict a) {
  for (int i = 0; i < n; i++) {
    double *t = malloc(i == bad ? absurd : n * sizeof *t);
    observed = t;
    if (!t) return i;
    for (int j = 0; j < n; j++) t[j] = a[i * n + j] * 0.5;
    for (int j = 0; j < n; j++) out[i * n + j] += t[j];
    free(t);
  }
  return -1;
}

int main(void) {
  enum { N = 200, S = N * N };
  volatile size_t absurd = (size_t)1 << 60;
  const int cases[][2] = {{N, -1}, {N, 120}, {N, 0}, {1, 0}, {0, 0}, {-1, 0}};
  double *a = fresh(S, 35), *out = fresh(S, 36);
  for (int k = 0; k < 6; k++) {
    int n = opaque(cases[k][0]);
    with_fallback(n * N, k ? absurd : S * sizeof *a, out, a);
    printf("%d ", rows_until_failure(n, opaque(cases[k][1]), absurd, out, a));
    show("out", out, S * sizeof *out);
  }
  free(a);
  free(out);
}
