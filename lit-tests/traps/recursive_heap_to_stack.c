// RUN: %same_output %s

// A constant 2 KB block looks safe on the stack, but 6000 live frames need 12 MB, also when the
// recursion is indirect. One shared static block is wrong too: t is read after the inner call.
#include <stdio.h>
#include <stdlib.h>

static int opaque(int v) {
  volatile int x = v;
  return x;
}
static double *fresh(size_t count, unsigned s) {
  double *p = malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++) p[i] = ((s = s * 1664525u + 1013904223u) >> 8) / 16777259.0;
  return p;
}

enum { M = 256 };
typedef double step(int, int, const double *);
step *volatile next_step;

__attribute__((noinline)) double direct(int depth, int m, const double *a) {
  if (depth <= 0) return 1.0;
  double *t = malloc(M * sizeof *t);
  for (int j = 0; j < m; j++) t[j] = a[j] + depth;
  double s = direct(depth - 1, m, a) * 0.5;
  for (int j = 0; j < m; j++) s += t[j];
  free(t);
  return s;
}

__attribute__((noinline)) double indirect(int depth, int m, const double *a) {
  if (depth <= 0) return 2.0;
  double *t = malloc(M * sizeof *t);
  for (int j = 0; j < m; j++) t[j] = a[j] * depth;
  double s = next_step(depth - 1, m, a) * 0.5;
  for (int j = 0; j < m; j++) s += t[j];
  free(t);
  return s;
}

int main(void) {
  const int depths[] = {-1, 0, 1, 10, 6000};
  double *a = fresh(M, 34);
  next_step = indirect;
  for (int k = 0; k < 5; k++) {
    int depth = opaque(depths[k]), m = opaque(k < 4 ? M : 150);
    printf("%a %a\n", direct(depth, m, a), indirect(depth, m, a));
  }
  free(a);
}
