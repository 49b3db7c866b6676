// RUN: %remarks %s -sluice-passes=updates,histograms | FileCheck %s --implicit-check-not='twin Passed Histogram'
// RUN: %same_output %s -fno-strict-aliasing --enters=levels,weighted -sluice-passes=updates,histograms
// RUN: %same_output %s -fno-strict-aliasing --enters=levels %wide
// RUN: %same_output %s -fno-strict-aliasing -march=native
#include "../Inputs/kernels.h"

#include <stdint.h>

#define BYTES const uint8_t *bytes = (const uint8_t *)a

// CHECK: levels Passed Histogram
KERNEL(levels) {
  BYTES;
  FOR(i, 0, n * m) ((unsigned *)b)[bytes[i]]++;
}

// Rows of wider samples, a part of which count, by weights that can cancel.
// CHECK: weighted Passed Histogram
KERNEL(weighted) {
  const uint16_t *samples = (const uint16_t *)a;
  uint64_t *counts = (uint64_t *)b + 5;
  for (size_t y = 0; (int)y < n; y++)
    FOR(x, 0, m)
      if (samples[y * m + x] % 3) counts[samples[y * m + x] >> 10] += x - m / 2;
}

// The order of a floating-point sum shows.
// CHECK: real_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(real_twin) {
  BYTES;
  FOR(y, 0, n)
    FOR(x, 0, m) b[bytes[y * m + x]] += c[x];
}

// Each sample needs its counter's value so far.
// CHECK: rank_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(rank_twin) {
  BYTES;
  FOR(i, 0, n * m) ((unsigned *)c)[i] = ((unsigned *)b)[bytes[i]]++;
}

// A signed byte may pick a counter before the first.
// CHECK: signed_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(signed_twin) {
  FOR(i, 0, n * m) ((unsigned *)b + 128)[((const signed char *)a)[i]]++;
}

RUN_KERNELS(levels, weighted, real_twin, rank_twin, signed_twin)
