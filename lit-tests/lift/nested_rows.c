// RUN: %remarks %s -sluice-force | FileCheck %s
// RUN: %same_output %s --enters=shown -sluice-force
#include "../Inputs/kernels.h"

// CHECK: shown Passed TimeTile
// CHECK: shown Analysis Loops: {{.*}} 4 exact
__attribute__((noinline)) void shown(int steps, int n, int m, double ****grids) {
  FOR(t, 0, steps)
    FOR(z, 1, n - 1)
      FOR(y, 1, n - 1)
        FOR(x, 0, m) grids[(t + 1) % 2][z][y][x] = grids[t % 2][z - 1][y + 1][x] - grids[t % 2][z + 1][y - 1][x] / 2;
}

// Bytes may be those of a pointer that is yet to be followed.
// CHECK: twin Missed UnknownOverlap: {{.*}} may overwrite the pointers
__attribute__((noinline)) void twin(int n, int m, char ***bytes) {
  FOR(x, 0, m)
    FOR(z, 0, n)
      FOR(y, 0, n) bytes[z][y][x] += x;
}

// The second run has one row in two places.
UNOPTIMIZED KERNEL(all) {
  enum { SIDE = 9 };
  double *rows[2][SIDE][SIDE], **planes[2][SIDE], ***grids[] = {planes[0], planes[1]};
  FOR(k, 0, 2 * SIDE * SIDE) rows[k % 2][k / 2 % SIDE][k / 2 / SIDE] = (k % 2 ? a : b) + k / 2 * MAX_SIZE;
  FOR(k, 0, 2 * SIDE) planes[k % 2][k / 2] = rows[k % 2][k / 2];
  shown(n, SIDE, m, grids);
  rows[0][4][4] = rows[1][2][6];
  shown(n, SIDE, m, grids);
}

RUN_KERNELS(all)
