// One statement reads a ring buffer at many constant offsets. The exact bounds of all those wrapped reads take minutes
// to find; printing the graph must settle for less, as compiling does.
// RUN: timeout 60 %sluice -O3 -g -c %s -o %t.o -mllvm -sluice-print-after=flatten 2>&1 | FileCheck %s
// RUN: rm -rf %t && timeout 60 %sluice -O3 -g -c %s -o %t.o -mllvm -sluice-report=%t
#define TAP(k) ring[(voice + t + (k) * (k)) & 1023]
#define FOUR(k) TAP(k) + TAP(k + 1) + TAP(k + 2) + TAP(k + 3)
#define SIXTEEN(k) FOUR(k) + FOUR(k + 4) + FOUR(k + 8) + FOUR(k + 12)

void reverberate(int voices, int n, const float *restrict ring, float *restrict out) {
  for (int voice = 0; voice < voices; voice++)
    for (int t = 0; t < n; t++) out[voice * n + t] = SIXTEEN(0) + SIXTEEN(16);
}

// CHECK: map voice = 0:voices {{.*}}reads ring[?]
