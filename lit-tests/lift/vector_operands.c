// A routine for all products gets versions for a single column and for a single row.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Version'
// RUN: %same_output %s %wide --enters=product,in_rows
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK-DAG: product Passed Lanes: if '{{.*}}' is 1: runs {{.*}} iterations of the loop over 'i'
// CHECK-DAG: product Passed Interchanged: if '{{.*}}' is 1:
// CHECK-DAG: product Passed RegisterTile: runs
__attribute__((noinline)) void product(int rows, int terms, int columns, double *a, double *b, double *c) {
  FOR(i, 0, rows)
    FOR(j, 0, columns) {
      double sum = 0;
      FOR(k, 0, terms) sum += a[i * terms + k] * b[k * columns + j];
      c[i * columns + j] = sum;
    }
}

typedef struct {
  int rows, columns;
  double **row;
} Matrix;

// CHECK-DAG: in_rows Passed Version: if '{{.*}}' is 1
__attribute__((noinline)) void in_rows(const Matrix *a, const Matrix *b, Matrix *c) {
  FOR(i, 0, a->rows)
    FOR(j, 0, b->columns) {
      double sum = 0;
      FOR(k, 0, b->rows) sum += a->row[i][k] * b->row[k][j];
      c->row[i][j] = sum;
    }
}

// A square matrix is no vector.
KERNEL(square_twin) {
  FOR(i, 0, n)
    FOR(j, 0, n)
      FOR(k, 0, n) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

static UNOPTIMIZED void both(int rows, int terms, int columns, double *a, double *b, double *c) {
  double *tables[3][MAX_SIZE];
  FOR(i, 0, MAX_SIZE) tables[0][i] = a + i * MAX_SIZE, tables[1][i] = b + i * MAX_SIZE, tables[2][i] = c + i * MAX_SIZE;
  product(rows, terms, columns, a, b, c);
  show(c[0]);
  in_rows(&(Matrix){rows, terms, tables[0]}, &(Matrix){terms, columns, tables[1]}, &(Matrix){rows, columns, tables[2]});
}

KERNEL(column) { both(n, m, 1, a, b, c); }
KERNEL(row) { both(1, n, m, a, b, c); }
KERNEL(two_columns) { both(n, m, 2, a, b, c); }

RUN_KERNELS(column, row, two_columns, square_twin)
