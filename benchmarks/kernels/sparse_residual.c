/* One Jacobi step on a CSR matrix: a sparse product, then three dense loops through temporaries. */
#include "kernel.h"

KERNEL double relax(int n, const int *row_start, const int *column, const double *value, const double *diagonal,
                    const double *b, const double *x, double *restrict x_next) {
  double norm = 0;
  double *product = malloc(n * sizeof *product), *residual = malloc(n * sizeof *residual);
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int k = row_start[i]; k < row_start[i + 1]; k++) sum += value[k] * x[column[k]];
    product[i] = sum;
  }
  for (int i = 0; i < n; i++) residual[i] = b[i] - product[i];
  for (int i = 0; i < n; i++) x_next[i] = x[i] + residual[i] / diagonal[i];
  for (int i = 0; i < n; i++) norm += residual[i] * residual[i];
  free(product), free(residual);
  return norm;
}

static void run(Trial *trial, const int *size) {
  int n = size[0], entries = 0;
  int *row_start = zeroed(trial, n + 1, sizeof(int)), *column = zeroed(trial, 5 * (size_t)n, sizeof(int));
  for (int i = 0; i < n; i++) {
    int neighbours[] = {i - 1000, i - 1, i, i + 1, i + 1000};
    for (int k = 0; k < 5 && i % 997 != 5; k++)
      if (neighbours[k] >= 0 && neighbours[k] < n) column[entries++] = neighbours[k];
    row_start[i + 1] = entries;
  }
  double *value = random_doubles(trial, entries), *diagonal = random_doubles(trial, n), *b = random_doubles(trial, n);
  double *even = random_doubles(trial, n), *odd = random_doubles(trial, n), *x[] = {even, odd}, norm = 0;
  for (int i = 0; i < n; i++) diagonal[i] += 6;
  TIMED(trial,
        for (int s = 0; s < 4; s++) norm += relax(n, row_start, column, value, diagonal, b, x[s % 2], x[1 - s % 2]));
  result_value(trial, norm);
  result_doubles(trial, x[0], n);
}

RUN_AT_SIZES(run, {1000000})
