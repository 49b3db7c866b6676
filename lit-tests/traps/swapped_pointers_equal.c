// RUN: %same_output %s

// Tiling this as a two-buffer stencil is wrong when cur and next are the same buffer or a row apart.
// Unrolling the swap by two must also handle odd step counts and return the right buffer.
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

__attribute__((noinline)) double *diffuse(int steps, int n, double *cur, double *next) {
  for (int t = 0; t < steps; t++) {
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        next[i * n + j] = 0.2 * (cur[i * n + j] + cur[(i - 1) * n + j + 1] + cur[(i + 1) * n + j - 1] +
                                 cur[i * n + j - 1] + cur[i * n + j + 1]);
    double *old = cur;
    cur = next;
    next = old;
  }
  return cur;
}

int main(void) {
  enum { N = 200, S = N * N };
  const int cases[][3] = {{10, N, S}, {7, N, S},  {10, N, 0}, {7, N, 0}, {6, N, N}, {1, N, 0},
                          {0, N, S},  {-1, N, S}, {3, 1, S},  {3, 0, 0}, {3, -2, S}};
  for (int k = 0; k < 11; k++) {
    double *a = fresh(2 * S, 58);
    double *result = diffuse(opaque(cases[k][0]), opaque(cases[k][1]), a, a + opaque(cases[k][2]));
    printf("%td ", result - a);
    show("a", a, 2 * S * sizeof *a);
    free(a);
  }
}
