// calloc fails if its product overflows, and so rejects negative sizes. As signed numbers two of them have a small
// positive product, so an allocation that is made anew from that product succeeds where the original returns null.
// RUN: %same_output %s --enters
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) double *new_grid(int rows, int columns, int n, double *restrict a) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) a[i * n + j] += a[(i - 1) * n + j];
  double *grid = calloc(rows, columns * sizeof *grid);
  if (!grid) return NULL;
  for (int j = 0; j < columns; j++)
    for (int i = 0; i < rows; i++) grid[i * columns + j] += a[i * n + j];
  return grid;
}

int main(void) {
  enum { N = 300 };
  static double a[N * N];
  volatile int n = N, sizes[][2] = {{200, 100}, {-3, 4}, {-3, -4}};
  for (int k = 0; k < 3; k++) {
    double *volatile grid = new_grid(sizes[k][0], sizes[k][1], n, a);
    printf("%d x %d: %s\n", sizes[k][0], sizes[k][1], grid ? "allocated" : "refused");
    free(grid);
  }
}
