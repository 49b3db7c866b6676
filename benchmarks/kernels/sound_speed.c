/* An equation of state with bounds in globals. Its sqrt may set errno, which stops LLVM from vectorizing. */
#include <math.h>

#include "kernel.h"

/* Marked as used, so that the compiler treats them as it would globals that other files can reach. */
__attribute__((used)) static int grid_rows, grid_columns;

KERNEL void ideal_gas(const double *density, const double *energy, double *pressure, double *speed) {
  for (int i = 0; i < grid_rows; i++)
    for (int j = 0; j < grid_columns; j++) {
      int k = i * grid_columns + j;
      pressure[k] = 0.4 * density[k] * energy[k];
      speed[k] = sqrt(1.4 * pressure[k] / density[k]);
    }
}

static void run(Trial *trial, const int *size) {
  grid_rows = size[0], grid_columns = size[1];
  int cells = grid_rows * grid_columns;
  double *density = random_doubles(trial, cells), *energy = random_doubles(trial, cells);
  double *pressure = random_doubles(trial, cells), *speed = random_doubles(trial, cells);
  TIMED(trial, for (int r = 0; r < 1000; r++) ideal_gas(density, energy, pressure, speed));
  result_doubles(trial, speed, cells);
}

RUN_AT_SIZES(run, {100, 120})
