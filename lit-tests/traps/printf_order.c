// RUN: %same_output %s

// The memory dependences allow fusing the two nests and interchanging the second, but both print, and
// either change reorders the lines.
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

__attribute__((noinline)) void traced(int n, int every, double *restrict out, const double *restrict a) {
  if (n <= 0) return;
  double *t = malloc(sizeof *t * n * n);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      t[i * n + j] = a[i * n + j] * 3.0;
      if ((i * n + j) % every == 1) printf("made %d %d %a\n", i, j, t[i * n + j]);
    }
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      out[i * n + j] += t[i * n + j];
      if ((i * n + j) % every == 1) printf("used %d %d %a\n", i, j, out[i * n + j]);
    }
  free(t);
}

int main(void) {
  enum { N = 200, S = N * N };
  const int cases[][2] = {{N, 1}, {N, 4973}, {2, 2}, {1, 2}, {0, 2}, {-1, 2}};
  double *a = fresh(S, 46), *out = fresh(S, 47);
  for (int k = 0; k < 6; k++) {
    traced(opaque(cases[k][0]), opaque(cases[k][1]), out, a);
    show("out", out, S * sizeof *out);
  }
  free(a);
  free(out);
}
