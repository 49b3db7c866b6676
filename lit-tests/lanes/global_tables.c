// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s --enters=shown -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

int order[512];
double levels[257];

static inline float slope(int hash, float x, float y) {
  switch (hash & 3) {
  case 0: return x + y;
  case 1: return y - x;
  case 2: return x - y;
  default: return -x - y;
  }
}

// The size of the table bounds its subscripts, and nothing lies past the cases of the switch: no data is read ahead.
// CHECK: shown Passed
// CHECK-NOT: shown Missed
// CHECK: shown Analysis Loops: {{.*}} 3 generated anew
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(j, 0, m) {
      float sum = 0, scale = 0.37f;
      FOR(octave, 0, m / 16) {
        float x = (float)j * scale, y = (float)i * scale;
        int hash = order[order[(int)x & 255] + ((int)y & 255)];
        sum = sum / 2 + slope(hash, x - (float)(int)x, y - (float)(int)y) / (scale + 1);
        scale *= 2;
      }
      b[i * m + j] = sum;
    }
}

// The output may be the table itself.
__attribute__((noinline)) void look_up(int n, const double *from, double *to) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, 0, n) sum += levels[(int)(fabs(from[i] * from[k]) * 256)] / (k + 1);
    to[i] = sum;
  }
}

KERNEL(twin) {
  FOR(k, 0, 257) levels[k] = k;
  FOR(k, 0, 512) order[k] = k * 37 % 256;
  look_up(n, a, levels + 3);
  FOR(k, 0, 257) b[k] = levels[k];
}

RUN_KERNELS(twin, shown)
