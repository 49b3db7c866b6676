// Tables of rows that follow from their first entry, tables of tables, and a few planes in a local array.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin Passed Forwarded'
// RUN: %same_output %s --enters=from_last,from_first,cube,planes
#define LARGE_SIZE 600, 600, 400000
#include "../Inputs/kernels.h"

#define BEGIN                                                                                                          \
  if (n < 3 || m < 1) return;                                                                                          \
  double **t = malloc(n * sizeof *t), *block = calloc((size_t)(n + 1) * m, sizeof *block);
#define WORK                                                                                                           \
  FOR(i, 0, n)                                                                                                         \
    FOR(j, 0, m) t[i][j] = a[i * m + j] * 2;                                                                           \
  FOR(i, 1, n)                                                                                                         \
    FOR(j, 0, m) b[i * m + j] = t[i][j] - t[i - 1][j];                                                                 \
  free(block), free(t);

// CHECK: from_last Passed Forwarded
KERNEL(from_last) {
  BEGIN
  t[0] = block;
  FOR(i, 1, n) t[i] = t[i - 1] + m;
  WORK
}

// CHECK: from_first Passed Forwarded
KERNEL(from_first) {
  BEGIN
  t[0] = block;
  FOR(i, 1, n) t[i] = t[0] + i * m;
  WORK
}

// The first entry does not follow the formula of the others: it is the second again.
KERNEL(odd_seed_twin) {
  BEGIN
  t[0] = block + m;
  FOR(i, 1, n) t[i] = block + i * m;
  WORK
}

// Each row comes from the last but one.
KERNEL(two_seeds_twin) {
  BEGIN
  t[0] = t[1] = block;
  FOR(i, 2, n) t[i] = t[i - 2] + m;
  WORK
}

KERNEL(late_seed_twin) {
  BEGIN
  t[0] = block;
  FOR(i, 1, n) t[i] = t[i - 1] + m;
  t[0] = t[2];
  WORK
}

#define CUBE(CHANGE)                                                                                                   \
  int side = n / 30 + 2;                                                                                               \
  if (m < 1) return;                                                                                                   \
  double ***t = malloc(side * sizeof *t);                                                                              \
  FOR(z, 0, side) {                                                                                                    \
    t[z] = malloc(side * sizeof **t);                                                                                  \
    FOR(y, 0, side) t[z][y] = malloc(m * sizeof ***t);                                                                 \
  }                                                                                                                    \
  FOR(z, 0, side)                                                                                                      \
    FOR(y, 0, side)                                                                                                    \
      FOR(x, 0, m) t[z][y][x] = a[(z * side + y) * m + x] * 2;                                                         \
  CHANGE;                                                                                                              \
  FOR(z, 1, side)                                                                                                      \
    FOR(y, 0, side)                                                                                                    \
      FOR(x, 0, m) b[(z * side + y) * m + x] = t[z][y][x] - t[z - 1][y][x];                                            \
  FOR(z, 0, side) {                                                                                                    \
    FOR(y, 0, side) free(t[z][y]);                                                                                     \
    free(t[z]);                                                                                                        \
  }                                                                                                                    \
  free(t);

// CHECK: cube Passed Forwarded
KERNEL(cube){CUBE()}

KERNEL(swapped_planes_twin) {
  CUBE(double **first = t[0]; t[0] = t[1]; t[1] = first)
}

KERNEL(swapped_rows_twin) { CUBE(double *first = t[0][0]; t[0][0] = t[1][1]; t[1][1] = first) }

// CHECK: planes Passed Forwarded
KERNEL(planes) {
  if (n < 1 || m < 1) return;
  double *t[3];
  FOR(k, 0, 3) t[k] = malloc((size_t)n * m * sizeof **t);
  FOR(k, 0, 3)
    FOR(i, 0, n)
      FOR(j, 0, m) t[k][i * m + j] = a[i * m + j] * (k + 2);
  FOR(i, 1, n)
    FOR(j, 0, m) b[i * m + j] = t[0][i * m + j] * t[1][(i - 1) * m + j] - t[2][i * m + j];
  FOR(k, 0, 3) free(t[k]);
}

RUN_KERNELS(from_last, from_first, odd_seed_twin, two_seeds_twin, late_seed_twin, cube, swapped_planes_twin,
            swapped_rows_twin, planes)
