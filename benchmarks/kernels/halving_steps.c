/* A while loop whose exit depends on the data fills a temporary by columns; a second nest reads it. */
#include "kernel.h"

KERNEL void normalize(int rows, int columns, double limit, const double in[][columns], double out[][columns]) {
  int (*halvings)[columns] = malloc(rows * sizeof *halvings);
  for (int j = 0; j < columns; j++)
    for (int i = 0; i < rows; i++) {
      int steps = 0;
      double value = in[i][j];
      while (value > limit) value *= 0.5, steps++;
      halvings[i][j] = steps;
    }
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) out[i][j] = in[i][j] + halvings[i][j];
  free(halvings);
}

static void run(Trial *trial, const int *size) {
  int rows = size[0], columns = size[1];
  size_t cells = (size_t)rows * columns;
  double *in = random_doubles(trial, cells), *out = random_doubles(trial, cells);
  for (size_t k = 0; k < cells; k += 101) in[k] *= 40;
  TIMED(trial, normalize(rows, columns, 1.0, (void *)in, (void *)out));
  result_doubles(trial, out, cells);
}

RUN_AT_SIZES(run, {3000, 3100})
