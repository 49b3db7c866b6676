// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s --enters=box -march=native
// REQUIRES: x86_64
#define LARGE_SIZE 300, 300, 300 * 300
#include "../Inputs/kernels.h"

// Vectors go across the windows. That gains where their rows are short, and not where LLVM's vectors along them are full.
// CHECK: distances Passed RegisterTile
// CHECK: distances Analysis ExpectedGain: {{.*}} {{0\.[0-9]}} at 256
void distances(int n, int m, int rows, int columns, const unsigned char *image, const unsigned char *patch,
               int *restrict sums) {
  FOR(y, 0, n)
    FOR(x, 0, m) {
      int sum = 0;
      FOR(j, 0, rows)
        FOR(i, 0, columns) sum += abs(image[(y + j) * 1024 + x + i] - patch[j * columns + i]);
      sums[y * m + x] = sum;
    }
}

// The last tile of each row has full vectors, a partial one and empty ones.
// CHECK: box Passed RegisterTile
KERNEL(box) {
  const unsigned char *image = (const unsigned char *)a;
  int radius = n % 3 + 2;
  FOR(y, radius, n - radius)
    FOR(x, radius, m - radius) {
      int sum = 0;
      FOR(j, -radius, radius + 1)
        FOR(i, -radius, radius + 1) sum += image[(y + j) * m + x + i];
      b[y * m + x] = sum;
    }
}

RUN_KERNELS(box)
