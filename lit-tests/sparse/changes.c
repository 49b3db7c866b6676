// Each of these changes its matrix after the copy has been made, and the next product must see that.
// RUN: %same_output %s --enters
// RUN: %same_output %s -fno-strict-aliasing -sluice-only='^(all_values|all_columns|row_start|overlaps)$'
// RUN: %remarks %s | FileCheck %s
#include "Inputs/matrices.h"

#define CHANGING(name, change)                                                                                         \
  SOLVER(name) {                                                                                                       \
    int entries = a->start[a->n];                                                                                      \
    FOR(s, 0, steps) {                                                                                                 \
      MULTIPLY(a, x, y);                                                                                               \
      RELAX(a, x, y);                                                                                                  \
      if (entries && (s == 1 || s == 70)) change;                                                                      \
    }                                                                                                                  \
  }

static UNOPTIMIZED void unknown(Matrix *a) { a->column[0] = a->n - 1, a->value[0] = 0.75; }

static UNOPTIMIZED Matrix *same(Matrix *a) { return a; }

static void rebuild(Matrix *a) {
  size_t entries = a->start[a->n];
  free(a->value);
  a->value = calloc(entries + 1, sizeof(double));
}

// CHECK: one_value Passed MatrixSliced
CHANGING(one_value, a->value[entries - 1] += 1)
// CHECK: all_values Passed MatrixSliced
CHANGING(all_values, FOR(k, 0, entries) a->value[k] *= 0.9)
// CHECK: picked_values Passed MatrixSliced
CHANGING(picked_values, FOR(k, 0, entries) a->value[a->column[k] % entries] = 0.01)
// CHECK: one_column Passed MatrixSliced
CHANGING(one_column, a->column[entries / 2] = 0)
// CHECK: all_columns Passed MatrixSliced
CHANGING(all_columns, FOR(k, 0, entries) a->column[k] /= 2)
// CHECK: row_start Passed MatrixSliced
CHANGING(row_start, a->start[a->n / 2] = a->start[a->n / 2 + 1])
// CHECK: fewer_rows Passed MatrixSliced
CHANGING(fewer_rows, a->n -= a->n > 9)
// CHECK: bytes Passed MatrixSliced
CHANGING(bytes, memset(a->value, 0, entries / 2 * sizeof(double)))
// CHECK: unknown_call Passed MatrixSliced
CHANGING(unknown_call, unknown(same(a)))
// CHECK: counted_output Passed MatrixSliced
CHANGING(counted_output, printf("%n", &a->column[entries - 1]))
// CHECK: new_block Passed MatrixSliced
CHANGING(new_block, rebuild(a))

// One product makes the values of another.
// CHECK-COUNT-2: made_by_product Passed MatrixSliced
SOLVER(made_by_product) {
  Matrix b = make_matrix(BANDED, a->n);
  FOR(s, 0, steps) {
    double *result = s == 60 || s == 2 ? b.value : y;
    MULTIPLY(a, x, result);
    MULTIPLY(&b, y, x);
  }
}

// Vectors lie between the rows, and one store does not.
// CHECK: in_rows Passed MatrixSliced
SOLVER(in_rows) {
  int n = a->n;
  double *block = calloc(a->start[n] + n + 1, sizeof *block), **rows = malloc((n + 1) * sizeof *rows);
  double *between = block + a->start[n / 2];
  FOR(i, 0, n) {
    rows[i] = block + a->start[i] + (i >= n / 2 ? n : 0);
    memcpy(rows[i], a->value + a->start[i], (a->start[i + 1] - a->start[i]) * sizeof *block);
  }
  FOR(s, 0, steps) {
    FOR(i, 0, n) {
      double sum = 0;
      FOR(k, 0, a->start[i + 1] - a->start[i]) sum += rows[i][k] * x[a->column[a->start[i] + k]];
      between[i] = sum;
    }
    RELAX(a, x, between);
    between[s == 2 || s == 70 ? n : 0] = 0.5;
  }
  free(block), free(rows);
}

// The vectors lie in the values, or in each other.
// CHECK: overlaps Passed MatrixSliced
SOLVER(overlaps) {
  double *inside = a->start[a->n] >= a->n ? a->value : y;
  FOR(s, 0, steps) {
    double *result = s == 1 || s == 80 ? inside : s == 2 || s == 90 ? x : y;
    MULTIPLY(a, x, result);
    RELAX(a, x, y);
  }
}

RUN_SOLVERS(one_value, all_values, picked_values, one_column, all_columns, row_start, fewer_rows, bytes, unknown_call,
            counted_output, new_block, made_by_product, in_rows, overlaps)
