// The guard sorts rows by itself. It finds the one pair that overlaps in any order of the rows, and passes without one.
// RUN: %same_output %s --enters
// RUN: %sluice -O3 -c %s -o %t.o && llvm-nm -u %t.o | FileCheck %s --implicit-check-not=qsort
// CHECK: malloc
#include <stdio.h>

enum { ROWS = 37, COLUMNS = 4000 };
static double cells[ROWS * COLUMNS];

__attribute__((noinline)) void column_sums(int n, int m, double **row) {
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++) row[i][j] += row[i - 1][j] * 0.5;
}

__attribute__((optnone)) int main(void) {
  double *row[ROWS];
  for (int step = 1; step < ROWS; step += 5)
    for (int moved = 0; moved < ROWS; moved += 3) {
      for (int i = 0; i < ROWS * COLUMNS; i++) cells[i] = i % 13;
      for (int i = 0; i < ROWS; i++) row[i] = cells + i * step % ROWS * COLUMNS;
      if (moved) row[moved] -= 1;
      column_sums(ROWS, COLUMNS, row);
      double sum = 0;
      for (int i = 0; i < ROWS * COLUMNS; i++) sum += cells[i];
      printf("%a\n", sum);
    }
}
