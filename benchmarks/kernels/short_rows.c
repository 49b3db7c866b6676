/* A perfect nest over contiguous rows that are too short to vectorize one at a time. */
#include "kernel.h"

KERNEL void accumulate(int rows, int columns, float gain, const float *in, float *out) {
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) out[i * columns + j] += gain * in[i * columns + j];
}

static void run(Trial *trial, const int *size) {
  int rows = size[0], columns = size[1];
  float *in = random_floats(trial, (size_t)rows * columns), *out = random_floats(trial, (size_t)rows * columns);
  TIMED(trial, for (int r = 0; r < 5000; r++) accumulate(rows, columns, r % 2 ? 0.3f : -0.29f, in, out));
  result_floats(trial, out, (size_t)rows * columns);
}

RUN_AT_SIZES(run, {4000, 3})
