// RUN: %same_output %s

// Only part of each calloc block is overwritten before all of it is read, so demoting calloc to malloc,
// or hoisting it out of the round loop without clearing it again, exposes stale data.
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

__attribute__((noinline)) void padded(int n, int rounds, double *restrict out, const double *restrict a) {
  for (int r = 0; r < rounds; r++) {
    double *t = calloc((size_t)n * n, sizeof *t);
    for (int i = r; i < n - r; i++)
      for (int j = r; j < n - r; j++) t[i * n + j] = a[i * n + j] + r;
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) out[i * n + j] += t[i * n + j];
    free(t);
  }
}

// Leaves non-zero bytes in the blocks the allocator hands out next.
static void dirty_heap(size_t count) {
  for (int k = 0; k < 3; k++) {
    double *volatile p = fresh(count + 1, 25);
    free(p);
  }
}

int main(void) {
  enum { N = 200, S = N * N };
  const int cases[][2] = {{N, 1}, {N, 2}, {N, 6}, {40, 5}, {1, 3}, {0, 2}, {N, 0}, {N, -1}};
  double *a = fresh(S, 26), *out = fresh(S, 27);
  for (int k = 0; k < 8; k++) {
    int n = opaque(cases[k][0]);
    dirty_heap((size_t)n * n);
    padded(n, opaque(cases[k][1]), out, a);
    show("out", out, S * sizeof *out);
  }
  free(a);
  free(out);
}
