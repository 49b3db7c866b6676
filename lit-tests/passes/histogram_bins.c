// Counters whose subscripts are clamped, tested or several.
// RUN: %remarks %s -sluice-passes=updates,histograms | FileCheck %s --implicit-check-not='twin Passed Histogram'
// RUN: %same_output %s -fno-strict-aliasing --enters=clamped,tested,pairs,channels -sluice-passes=updates,histograms
// RUN: %same_output %s -fno-strict-aliasing -march=native
#define LARGE_SIZE 1000, 400, 400000
#include "../Inputs/kernels.h"

#include <stdint.h>

static UNOPTIMIZED int hidden(int value) { return value; }

// CHECK: clamped Passed Histogram
KERNEL(clamped) {
  FOR(i, 0, n * m) {
    int bin = ((const int *)a)[i] / 10000000;
    if (bin > 99) bin = 99;
    if (bin < 0) bin = 0;
    ((int *)b)[bin]++;
  }
}

// One size asks for more bins than the copies have.
// CHECK: tested Passed Histogram
KERNEL(tested) {
  int bins = hidden(m == 64 ? 5000 : m / 4);
  FOR(i, 0, n * m) {
    int bin = (int)(a[i] * 2 * bins);
    if (bin >= 0 && bin < bins) ((long *)b)[bin]++;
  }
}

// CHECK: pairs Passed Histogram
KERNEL(pairs) {
  const uint8_t *image = (const uint8_t *)a;
  FOR(y, 1, n)
    FOR(x, 0, m) ((unsigned (*)[16])b)[image[y * m + x] >> 4][image[(y - 1) * m + x] >> 4]++;
}

typedef struct {
  unsigned red[256], green[256], blue[256];
} Channels;

// CHECK: channels Passed Histogram
KERNEL(channels) {
  const uint8_t *pixel = (const uint8_t *)a;
  Channels *counts = (Channels *)b;
  FOR(i, 0, n * m) counts->red[pixel[3 * i]]++, counts->green[pixel[3 * i + 1]]++, counts->blue[pixel[3 * i + 2]]++;
}

// Nothing keeps the subscript from being negative.
// CHECK: half_clamped_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(half_clamped_twin) {
  FOR(i, 0, n * m) {
    int bin = (int)(a[i] * 400);
    ((int *)b + 200)[bin > 99 ? 99 : bin]++;
  }
}

// The test is of another value.
// CHECK: other_test_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(other_test_twin) {
  FOR(i, 0, n * m) {
    int bin = (int)(a[i] * 400), other = (int)(c[i] * 400);
    if (other >= 0 && other < 100) ((int *)b + 200)[bin]++;
  }
}

RUN_KERNELS(clamped, tested, pairs, channels, half_clamped_twin, other_test_twin)
