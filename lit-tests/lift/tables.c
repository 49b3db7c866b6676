// A table of rows that the function builds for itself is no obstacle to removing the rows.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed Forwarded'
// RUN: %same_output %s
#include "../Inputs/kernels.h"

#define FILL                                                                                                           \
  FOR(i, 0, n)                                                                                                         \
    FOR(j, 0, m) t[i][j] = a[i * m + j] * 2;
#define USE                                                                                                            \
  FOR(i, 1, n)                                                                                                         \
    FOR(j, 0, m) b[i * m + j] = t[i][j] - t[i - 1][j];
#define TABLE                                                                                                          \
  if (n < 2 || m < 1) return;                                                                                          \
  double **t = malloc(n * sizeof *t);

// CHECK: own_rows Passed Forwarded
KERNEL(own_rows) {
  TABLE
  FOR(i, 0, n) t[i] = malloc(m * sizeof **t);
  FILL USE FOR(i, 0, n) free(t[i]);
  free(t);
}

// CHECK: one_block Passed Forwarded
KERNEL(one_block) {
  TABLE
  double *block = malloc(n * m * sizeof *block);
  FOR(i, 0, n) t[i] = block + i * m;
  FILL USE free(block);
  free(t);
}

// Two rows trade places after they have been filled.
KERNEL(twin_swapped) {
  TABLE
  FOR(i, 0, n) t[i] = malloc(m * sizeof **t);
  FILL double *first = t[0];
  t[0] = t[n - 1];
  t[n - 1] = first;
  USE FOR(i, 0, n) free(t[i]);
  free(t);
}

static UNOPTIMIZED void show_row(double **table) { show(table[1][0]); }

// The table is seen elsewhere.
KERNEL(twin_escaping) {
  TABLE
  FOR(i, 0, n) t[i] = malloc(m * sizeof **t);
  FILL USE show_row(t);
  FOR(i, 0, n) free(t[i]);
  free(t);
}

// All entries name one row, so each pass of the first nest overwrites the last.
KERNEL(one_row) {
  TABLE
  double *row = malloc(m * sizeof *row);
  FOR(i, 0, n) t[i] = row;
  FILL USE free(row);
  free(t);
}

// The last iteration's allocation is used after its loop.
KERNEL(last_instance) {
  if (n < 1 || m < 1) return;
  double *row;
  for (int i = 0;; i++) {
    row = malloc(m * sizeof *row);
    FOR(j, 0, m) row[j] = a[i * m + j];
    if (i == n - 1) break;
    free(row);
  }
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = row[j];
  free(row);
}

RUN_KERNELS(own_rows, one_block, twin_swapped, twin_escaping, one_row, last_instance)
