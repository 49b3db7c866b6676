// Index arrays with empty rows, duplicates and no order, and one that the loop itself writes.
// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s
#include "../Inputs/kernels.h"

int start[MAX_SIZE + 1], column[4 * MAX_SIZE];

// A quarter of the rows are empty, and the columns repeat in no order.
static UNOPTIMIZED void make_matrix(int n) {
  FOR(i, 0, n) start[i + 1] = start[i] + i * 7 % 4;
  FOR(k, 0, 4 * n) column[k] = k * k * 5 % n;
}

// CHECK: residual Analysis Loops: {{.*}} 0 opaque
KERNEL(residual) {
  if (n < 1) return;
  make_matrix(n);
  double *product = malloc(n * sizeof *product);
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, start[i], start[i + 1]) sum += c[k] * a[column[k]];
    product[i] = sum;
  }
  FOR(i, 0, n) b[i] -= product[i];
  free(product);
}

// CHECK: scatter_rows Analysis Loops: {{.*}} 0 opaque
KERNEL(scatter_rows) {
  make_matrix(n);
  FOR(j, 0, m)
    FOR(k, 0, n) b[column[k] * m + j] += c[k] * a[k * m + j];
}

// CHECK: scatter_then_read Analysis Loops: {{.*}} 0 opaque
KERNEL(scatter_then_read) {
  if (n < 1) return;
  make_matrix(n);
  double *t = calloc(n, sizeof *t);
  FOR(k, 0, n) t[column[k]] = a[k];
  FOR(i, 0, n) b[i] = t[i];
  free(t);
}

// CHECK: moving_indices Analysis Loops: {{.*}} 0 opaque
KERNEL(moving_indices) {
  make_matrix(n);
  FOR(j, 0, m)
    FOR(k, 0, n) {
      b[column[k] * m + j] += a[k * m + j];
      column[k] = column[n - 1 - k];
    }
}

RUN_KERNELS(residual, scatter_rows, scatter_then_read, moving_indices)
