/* The solver as a user writes it. */
#include "sparse.h"

void solve(const Matrix *a, int steps, double *x, double *y) {
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < a->rows; i++) {
      double sum = 0;
      for (int k = a->start[i]; k < a->start[i + 1]; k++) sum += a->value[k] * x[a->column[k]];
      y[i] = sum;
    }
    for (int i = 0; i < a->rows; i++) x[i] = (x[i] + y[i]) / 2;
  }
}
