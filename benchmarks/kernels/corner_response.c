/* Harris corner response as separate stages over flat images: gradients, products, box sums, score. */
#include "kernel.h"

#define AT(image, y, x) image[(y) * width + (x)]
#define INTERIOR(margin)                                                                                               \
  for (int y = margin; y < height - margin; y++)                                                                       \
    for (int x = margin; x < width - margin; x++)
#define BOX_AT(p)                                                                                                      \
  (AT(p, y - 1, x - 1) + AT(p, y - 1, x) + AT(p, y - 1, x + 1) + AT(p, y, x - 1) + AT(p, y, x) + AT(p, y, x + 1) +     \
   AT(p, y + 1, x - 1) + AT(p, y + 1, x) + AT(p, y + 1, x + 1))

KERNEL void corners(int height, int width, const float *image, float *score) {
  size_t bytes = (size_t)height * width * sizeof(float);
  float *gx = malloc(bytes), *gy = malloc(bytes), *xx = malloc(bytes), *yy = malloc(bytes);
  float *xy = malloc(bytes), *sxx = malloc(bytes), *syy = malloc(bytes), *sxy = malloc(bytes);
  INTERIOR(1) AT(gx, y, x) = AT(image, y, x + 1) - AT(image, y, x - 1);
  INTERIOR(1) AT(gy, y, x) = AT(image, y + 1, x) - AT(image, y - 1, x);
  INTERIOR(1) AT(xx, y, x) = AT(gx, y, x) * AT(gx, y, x);
  INTERIOR(1) AT(yy, y, x) = AT(gy, y, x) * AT(gy, y, x);
  INTERIOR(1) AT(xy, y, x) = AT(gx, y, x) * AT(gy, y, x);
  INTERIOR(2) AT(sxx, y, x) = BOX_AT(xx);
  INTERIOR(2) AT(syy, y, x) = BOX_AT(yy);
  INTERIOR(2) AT(sxy, y, x) = BOX_AT(xy);
  INTERIOR(2) {
    float a = AT(sxx, y, x), b = AT(syy, y, x), c = AT(sxy, y, x), trace = a + b;
    AT(score, y, x) = a * b - c * c - 0.04f * trace * trace;
  }
  free(gx), free(gy), free(xx), free(yy), free(xy), free(sxx), free(syy), free(sxy);
}

static void run(Trial *trial, const int *size) {
  int height = size[0], width = size[1];
  size_t pixels = (size_t)height * width;
  float *image = random_floats(trial, pixels), *score = random_floats(trial, pixels);
  TIMED(trial, corners(height, width, image, score));
  result_floats(trial, score, pixels);
}

RUN_AT_SIZES(run, {750, 1000}, {1500, 2000})
