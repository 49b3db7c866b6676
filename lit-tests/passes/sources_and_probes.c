// A statement that drives or records one point in each step moves with the tile that holds the point.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin Passed TimeTile'
// RUN: %same_output %s -march=native --enters=driven,best_match
// REQUIRES: x86_64
#define LARGE_SIZE 1500, 1500, 1500 * 1500
#include "../Inputs/kernels.h"

#define STEPS(AFTER)                                                                                                   \
  FOR(step, 0, m / 64) {                                                                                               \
    FOR(i, 0, n - 1)                                                                                                   \
      FOR(j, 0, m) b[i * m + j] -= (a[(i + 1) * m + j] - a[i * m + j]) / 2;                                            \
    FOR(i, 1, n)                                                                                                       \
      FOR(j, 0, m) a[i * m + j] -= (b[i * m + j] - b[(i - 1) * m + j]) / 2;                                            \
    AFTER;                                                                                                             \
  }

// CHECK-DAG: driven Passed TimeTile
KERNEL(driven) {
  if (n < 2) return;
  int row = n / 2, column = m / 2, watched = n / 3;
  STEPS(a[row * m + column] += step; c[step] = a[watched * m + column])
}

// The first row needs the last one of the same step.
// CHECK-DAG: coupled_twin Analysis
KERNEL(coupled_twin) {
  if (n < 2) return;
  STEPS(a[m / 2] += a[(n - 1) * m + m / 2])
}

// A sum that is only offered to a search is computed for several places at once.
// CHECK-DAG: best_match Passed {{Lanes|RegisterTile}}
KERNEL(best_match) {
  int side = m / 100 + 2, best_y = -1, best_x = -1;
  double least = INFINITY;
  FOR(y, 0, n / 4 - side)
    FOR(x, 0, m / 4 - side) {
      double sum = 0;
      FOR(j, 0, side)
        FOR(i, 0, side) sum += fabs(a[(y + j) * m + x + i] - b[j * side + i]);
      if (sum < least) least = sum, best_y = y, best_x = x;
    }
  show(best_y * 1000 + best_x);
}

RUN_KERNELS(driven, coupled_twin, best_match)
