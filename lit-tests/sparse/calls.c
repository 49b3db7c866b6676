// The loop may call helpers, print and take the time. Two products with one matrix share its copy.
// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s --enters=helpers,outer_loop
#include "Inputs/matrices.h"

#include <time.h>

__attribute__((noinline)) void multiply(const Matrix *a, const double *x, double *y) { MULTIPLY(a, x, y); }

__attribute__((noinline)) void blend(int n, double weight, const double *x, double *y) {
  FOR(i, 0, n) y[i] = weight * x[i] + 0.5 * y[i];
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec;
}

// CHECK-COUNT-2: helpers Passed MatrixSliced
SOLVER(helpers) {
  for (int s = 0;; s++) {
    double begun = now();
    multiply(a, x, y);
    blend(a->n, 0.25, y, x);
    printf("%d%% %d\n", s, now() >= begun);
    if (s >= steps) return;
    multiply(a, x, y);
    blend(a->n, -0.125, y, x);
  }
}

static void few_steps(const Matrix *a, double *x, double *y) {
  FOR(s, 0, 3) {
    multiply(a, x, y);
    blend(a->n, 0.25, y, x);
  }
}

// CHECK: outer_loop Passed MatrixSliced
SOLVER(outer_loop) {
  FOR(round, 0, steps / 2) few_steps(a, x, y);
}

RUN_SOLVERS(helpers, outer_loop)
