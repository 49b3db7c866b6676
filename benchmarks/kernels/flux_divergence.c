/* A finite-volume loop chain. For each direction: face averages, face fluxes, then their difference. */
#include "kernel.h"

enum { FIELDS = 5, GHOST = 2 };
#define FACE(f, z, y, x, dz, dy, dx)                                                                                   \
  (7.0 / 12 *                                                                                                          \
       (u[f][(z) + GHOST - (dz)][(y) + GHOST - (dy)][(x) + GHOST - (dx)] +                                             \
        u[f][(z) + GHOST][(y) + GHOST][(x) + GHOST]) -                                                                 \
   1.0 / 12 *                                                                                                          \
       (u[f][(z) + GHOST - 2 * (dz)][(y) + GHOST - 2 * (dy)][(x) + GHOST - 2 * (dx)] +                                 \
        u[f][(z) + GHOST + (dz)][(y) + GHOST + (dy)][(x) + GHOST + (dx)]))
#define CELLS(dz, dy, dx)                                                                                              \
  for (int z = 0; z < n + (dz); z++)                                                                                   \
    for (int y = 0; y < n + (dy); y++)                                                                                 \
      for (int x = 0; x < n + (dx); x++)

#define DIRECTION(speed, dz, dy, dx)                                                                                   \
  {                                                                                                                    \
    double (*face)[n + 1][n + 1][n + 1] = malloc(FIELDS * sizeof *face);                                               \
    double (*flux)[n + 1][n + 1][n + 1] = malloc(FIELDS * sizeof *flux);                                               \
    for (int f = 0; f < FIELDS; f++) CELLS(dz, dy, dx) face[f][z][y][x] = FACE(f, z, y, x, dz, dy, dx);                \
    for (int f = 0; f < FIELDS; f++) CELLS(dz, dy, dx) flux[f][z][y][x] = face[f][z][y][x] * face[speed][z][y][x];     \
    for (int f = 0; f < FIELDS; f++)                                                                                   \
      CELLS(0, 0, 0) out[f][z][y][x] += flux[f][z + dz][y + dy][x + dx] - flux[f][z][y][x];                            \
    free(face), free(flux);                                                                                            \
  }

KERNEL void divergence(int n, const double u[][n + 2 * GHOST][n + 2 * GHOST][n + 2 * GHOST], double out[][n][n][n]) {
  DIRECTION(1, 0, 0, 1)
  DIRECTION(2, 0, 1, 0)
  DIRECTION(3, 1, 0, 0)
}

static void run(Trial *trial, const int *size) {
  size_t n = size[0], padded = n + 2 * GHOST;
  void *u = random_doubles(trial, FIELDS * padded * padded * padded), *out = random_doubles(trial, FIELDS * n * n * n);
  TIMED(trial, divergence(n, u, out));
  result_doubles(trial, out, FIELDS * n * n * n);
}

RUN_AT_SIZES(run, {48}, {96})
