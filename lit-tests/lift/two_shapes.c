// One nest takes the units as a list, and the other as a grid. Each finds its own shape in a state of its own.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s %wide --enters=train
// REQUIRES: x86_64
#define LARGE_SIZE 40, 24, 16 * 16 * 24
#include "../Inputs/kernels.h"

// CHECK: train Passed Lanes
__attribute__((noinline)) void train(int samples, int side, int m, const double *x, double *w) {
  FOR(s, 0, samples) {
    int best = 0;
    double least = INFINITY;
    FOR(u, 0, side * side) {
      double square = 0;
      FOR(k, 0, m) square += (x[s * m + k] - w[u * m + k]) * (x[s * m + k] - w[u * m + k]);
      if (square < least) least = square, best = u;
    }
    FOR(u, 0, side * side) {
      int dx = u % side - best % side, dy = u / side - best / side;
      FOR(k, 0, m) w[u * m + k] += (x[s * m + k] - w[u * m + k]) / (9 + dx * dx + dy * dy);
    }
  }
}

UNOPTIMIZED KERNEL(map) { train(n, n % 6 + (m > 24 ? 3 : 12), m, a, b); }

RUN_KERNELS(map)
