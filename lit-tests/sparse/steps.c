// A step that allocates its own vectors is fused, which pays at once, and its matrix is not copied.
// RUN: %remarks %s | FileCheck %s --implicit-check-not=MatrixSliced
// RUN: %same_output %s
#include "Inputs/matrices.h"

// CHECK: relax Passed {{.*}}'product'
__attribute__((noinline)) void relax(const Matrix *a, double *x, double *y) {
  double *product = malloc(a->n * sizeof *product), *change = malloc(a->n * sizeof *change);
  MULTIPLY(a, x, product);
  FOR(i, 0, a->n) change[i] = product[i] - x[i];
  FOR(i, 0, a->n) y[i] = x[i] + 0.125 * change[i];
  free(product), free(change);
}

SOLVER(steps_in_turn) {
  FOR(s, 0, steps) relax(a, s % 2 ? y : x, s % 2 ? x : y);
}

RUN_SOLVERS(steps_in_turn)
