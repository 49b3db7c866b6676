// Loops in which a copy would be wrong, or of no use.
// RUN: %remarks %s | FileCheck %s --implicit-check-not=MatrixSliced
// RUN: %same_output %s
#include "Inputs/matrices.h"

// CHECK: gauss_seidel Missed MatrixKept: {{.*}} its rows depend on each other
SOLVER(gauss_seidel) {
  FOR(s, 0, steps) MULTIPLY(a, x, x);
}

// CHECK: scatter Missed MatrixKept: {{.*}} its rows depend on each other
SOLVER(scatter) {
  FOR(s, 0, steps)
    FOR(i, 0, a->n)
      FOR(k, a->start[i], a->start[i + 1]) y[a->column[k]] += a->value[k] * x[i];
}

// CHECK: one_sum Missed MatrixKept: {{.*}} its rows depend on each other
SOLVER(one_sum) {
  double sum = 0;
  FOR(s, 0, steps)
    FOR(i, 0, a->n) {
      FOR(k, a->start[i], a->start[i + 1]) sum += a->value[k] * x[a->column[k]];
      y[i] = sum;
    }
}

// CHECK: early_end Missed MatrixKept: {{.*}} a row may end in the middle of an entry
SOLVER(early_end) {
  FOR(s, 0, steps)
    FOR(i, 0, a->n) {
      double sum = 0;
      FOR(k, a->start[i], a->start[i + 1]) {
        sum += a->value[k] * x[a->column[k]];
        if (sum > 0.2) break;
      }
      y[i] = sum;
    }
}

static UNOPTIMIZED void scale(Matrix *a) {
  FOR(k, 0, a->start[a->n]) a->value[k] *= 0.99;
}

// CHECK: unknown_call Missed MatrixKept: {{.*}} the call of 'scale' at line [[@LINE+4]] may change it in each iteration
SOLVER(unknown_call) {
  FOR(s, 0, steps) {
    MULTIPLY(a, x, y);
    scale(a);
  }
}

static int flag;

// CHECK: other_thread Missed MatrixKept: {{.*}} another thread may change it
SOLVER(other_thread) {
  FOR(s, 0, steps) {
    MULTIPLY(a, x, y);
    __atomic_fetch_add(&flag, 1, __ATOMIC_ACQ_REL);
  }
}

// CHECK: seldom Missed MatrixKept: {{.*}} it is used only a few times
SOLVER(seldom) {
  FOR(s, 0, 4) {
    MULTIPLY(a, x, y);
    RELAX(a, x, y);
  }
}

RUN_SOLVERS(gauss_seidel, scatter, one_sum, early_end, unknown_call, other_thread, seldom)
