// RUN: %same_output %s

// Interchange would give unit stride or keep a value in a register, but every nest here can carry a
// (<,>) dependence: a fixed one, one whose sign is a parameter, and one on a loop absent from subscripts.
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

enum { N = 256 };

__attribute__((noinline)) void fixed_distance(int n, double a[][N]) {
  for (int j = 1; j < n; j++)
    for (int i = 0; i < n - 1; i++) a[i][j] = a[i + 1][j - 1] * 0.5 + a[i][j];
}

__attribute__((noinline)) void runtime_distance(int n, int d, double a[][N]) {
  for (int j = 1; j < n; j++)
    for (int i = 2; i < n - 2; i++) a[i][j] = a[i + d][j - 1] * 0.25 + a[i][j];
}

__attribute__((noinline)) void repeated_sweep(int n, double a[][N]) {
  for (int t = 0; t < n; t++)
    for (int i = 0; i < n - 1; i++) a[i][0] = a[i + 1][0] * 0.99 + 0.125;
}

int main(void) {
  const int cases[][2] = {{N, -1}, {N, 0}, {N, 1}, {N - 3, 2}, {2, 1}, {1, 1}, {0, 1}, {-5, 1}};
  for (int k = 0; k < 8; k++) {
    double (*a)[N] = (double (*)[N])fresh(N * N, 10);
    int n = opaque(cases[k][0]);
    runtime_distance(n, opaque(cases[k][1]), a);
    show("runtime", a, N * sizeof *a);
    fixed_distance(n, a);
    repeated_sweep(n, a);
    show("fixed", a, N * sizeof *a);
    free(a);
  }
}
