/* Interpolation and fluxes around one call of pow, which keeps the whole loop scalar. */
#include <math.h>

#include "kernel.h"

#define FACE(field)                                                                                                    \
  (-row[field][x] / 12 + 7 * row[field][x + 1] / 12 + 7 * row[field][x + 2] / 12 - row[field][x + 3] / 12)

KERNEL void fluxes(int height, int width, const double *state, double *flux) {
  int plane = height * (width + 3);
  for (int y = 0; y < height; y++) {
    const double *first = state + y * (width + 3),
                 *row[] = {first, first + plane, first + 2 * plane, first + 3 * plane};
    double *out = flux + y * width;
    for (int x = 0; x < width; x++) {
      double density = FACE(0) + 2, u = FACE(1) / density, w = FACE(2) / density, heat = (FACE(3) + 2) / density;
      double pressure = pow(density * heat, 1.4), momentum = density * u * u;
      out[x] = density * u;
      out[height * width + x] = momentum + pressure;
      out[2 * height * width + x] = density * u * w;
      out[3 * height * width + x] = density * u * heat;
    }
  }
}

static void run(Trial *trial, const int *size) {
  int height = size[0], width = size[1];
  double *state = random_doubles(trial, 4 * (size_t)height * (width + 3));
  double *flux = random_doubles(trial, 4 * (size_t)height * width);
  TIMED(trial, for (int r = 0; r < 25; r++) fluxes(height, width, state, flux));
  result_doubles(trial, flux, 4 * (size_t)height * width);
}

RUN_AT_SIZES(run, {200, 400})
