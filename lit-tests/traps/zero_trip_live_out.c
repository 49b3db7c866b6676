// RUN: %same_output %s

// Replacing live-out scalars by their closed forms is wrong when a loop never runs, and flattening to
// n * m iterations is wrong when both bounds are negative.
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

__attribute__((noinline)) double scale(int n, int m, double *restrict b, const double *restrict a, int *restrict ends) {
  double last = -1.5;
  int i, j = -77;
  for (i = 0; i < n; i++)
    for (j = 0; j < m; j++) {
      last = a[i * m + j] * 3.0;
      b[i * m + j] = last;
    }
  ends[0] = i;
  ends[1] = j;
  return last;
}

__attribute__((noinline)) void bump(int n, int m, double *b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) b[i * m + j] += 1.0;
}

int main(void) {
  enum { N = 200, S = N * N };
  const int cases[][2] = {{N, N}, {1, 1}, {N, 1}, {0, N}, {N, 0}, {0, 0}, {-3, N}, {N, -3}, {-N, -N}};
  double *a = fresh(2 * S, 14), *b = fresh(S, 15);
  for (int k = 0; k < 9; k++) {
    int n = opaque(cases[k][0]), m = opaque(cases[k][1]), ends[2];
    double last = scale(n, m, b, a + S, ends);
    bump(n, m, b);
    printf("%a %d %d ", last, ends[0], ends[1]);
    show("b", b, S * sizeof *b);
  }
  free(a);
  free(b);
}
