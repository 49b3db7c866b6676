// A mask wraps a subscript around like a remainder, if the size is a power of two. The guard tests that.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed IndexSetSplit'
// RUN: %same_output %s %wide --enters=by_size,by_bits
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK: by_size Passed IndexSetSplit
// CHECK: by_size Analysis Loops: {{.*}} 2 exact
KERNEL(by_size) {
  FOR(y, 0, n)
    FOR(x, 0, m) b[y * m + x] = a[y * m + ((x - 1) & (m - 1))] + a[y * m + ((x + 2) & (m - 1))] - a[y * m + x];
}

// CHECK: by_bits Passed IndexSetSplit
// CHECK: by_bits Analysis Loops: {{.*}} 2 exact
__attribute__((noinline)) void by_bits(int bits, const double *a, double *b) {
  unsigned side = 1u << bits, mask = side - 1;
  for (unsigned y = 0; y < side; y++)
    for (unsigned x = 0; x < side; x++)
      b[y << bits | x] = a[y << bits | ((x - 1) & mask)] + a[((y + 1) & mask) << bits | x] - a[y << bits | x];
}

// The low part may reach into the high one, and the subscript may wrap more than once.
__attribute__((noinline)) void any_width(int bits, int n, int m, const double *a, double *b) {
  FOR(y, 0, n)
    FOR(x, 0, m) b[y << bits | x] += a[y << bits | ((x + 1) & ((1 << bits) - 1))];
}

// The data makes the mask.
KERNEL(twin) {
  FOR(y, 0, n)
    FOR(x, 0, m) b[y * m + x] = a[y * m + ((x + 1) & (int)(c[x] * c[x] * 8))];
}

UNOPTIMIZED KERNEL(all) {
  FOR(bits, 0, 8) by_bits(bits, a, b), any_width(bits, n, m, b, c);
}

RUN_KERNELS(by_size, all, twin)
