/* A separable filter with a run-time number of taps and sums in double. It is called in place, so its
   input and output overlap, and the temporary between the two passes is what keeps that correct. */
#include <assert.h>

#include "kernel.h"

typedef struct {
  int taps;
  const float *weight;
} Filter;

KERNEL int blur(const float *image, int width, int height, const Filter *f, float *result) {
  assert(f->taps > 0);
  int narrow = width - f->taps + 1, low = height - f->taps + 1;
  if (narrow < 1 || low < 1) return -1;
  float *across = calloc((size_t)narrow * height, sizeof *across);
  if (!across) return -1;
  for (int y = 0; y < height; y++)
    for (int x = 0; x < narrow; x++) {
      double sum = 0;
      for (int k = 0; k < f->taps; k++) sum += image[y * width + x + k] * f->weight[k];
      across[y * narrow + x] = (float)sum;
    }
  for (int x = 0; x < narrow; x++)
    for (int y = 0; y < low; y++) {
      double sum = 0;
      for (int k = 0, at = y * narrow + x; k < f->taps; k++, at += narrow) sum += across[at] * f->weight[k];
      result[y * narrow + x] = (float)sum;
    }
  free(across);
  return 0;
}

static void run(Trial *trial, const int *size) {
  int width = size[0], height = size[1], status;
  Filter f = {size[2], random_floats(trial, size[2])};
  float *image = random_floats(trial, (size_t)width * height);
  TIMED(trial, status = blur(image, width, height, &f, image));
  result_value(trial, status);
  result_floats(trial, image, (size_t)width * height);
}

RUN_AT_SIZES(run, {1920, 1080, 11})
