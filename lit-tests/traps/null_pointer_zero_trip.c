// RUN: %same_output %s

// Hoisting *scale, or loading the data pointers to build an overlap guard, is wrong ahead of the trip
// count tests: the pointers are null whenever the loop or branch that uses them does not run.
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

struct grid {
  int ld;
  double *data;
};

__attribute__((noinline)) void scale_grid(int n, int m, struct grid *dst, const struct grid *src, const double *scale) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) dst->data[i * dst->ld + j] = src->data[i * src->ld + j] * *scale;
}

__attribute__((noinline)) void optional_bias(int n, int from, double *restrict a, const double *restrict bias) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) {
      a[i * n + j] *= 0.5;
      if (j >= from) a[i * n + j] += *bias;
    }
}

int main(void) {
  enum { N = 200, S = N * N };
  const int cases[][2] = {{N, N}, {1, 1}, {0, N}, {N, 0}, {0, 0}, {-1, N}, {N, -1}, {-N, -N}};
  struct grid x = {opaque(N), fresh(S, 37)}, y = {opaque(N), fresh(S, 38)};
  double factor = 1.25;
  for (int k = 0; k < 8; k++) {
    int n = opaque(cases[k][0]), m = opaque(cases[k][1]), live = opaque(n > 0 && m > 0);
    scale_grid(n, m, live ? &y : NULL, live ? &x : NULL, live ? &factor : NULL);
    optional_bias(n, opaque(live ? n / 2 : N), n > 0 ? y.data : NULL, live ? &factor : NULL);
    show("y", y.data, S * sizeof(double));
  }
  free(x.data);
  free(y.data);
}
