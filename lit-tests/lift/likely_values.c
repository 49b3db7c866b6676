// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin Passed Version' --implicit-check-not='rows Passed Version'
// RUN: %same_output %s --enters=strided,pooled,channels,general_strides
#define LARGE_SIZE 400, 402, 400 * 402
#include "../Inputs/kernels.h"

static UNOPTIMIZED int hidden(int value) { return value; }

// CHECK-DAG: strided Passed Version: if 'stride' is 1:
// CHECK-DAG: strided Passed Version: if 'stride' is 2:
KERNEL(strided) {
  int stride = hidden(1 + m % 3), taps = hidden(5);
  FOR(y, 0, n / 3)
    FOR(x, 0, m / 3) {
      double sum = 0;
      FOR(j, 0, taps)
        FOR(i, 0, taps) {
          int row = y * stride + j - 2, column = x * stride + i - 2;
          if (row >= 0 && row < n && column >= 0 && column < m) sum += a[row * m + column] * c[j * taps + i];
        }
      b[y * (m / 3) + x] = sum;
    }
}

// CHECK-DAG: pooled Passed Version: if 'side' is 2:
// CHECK-DAG: pooled Passed Version: if 'side' is 3:
KERNEL(pooled) {
  int side = hidden(2 + m % 3), high = n / side, wide = m / side;
  FOR(y, 0, high)
    FOR(x, 0, wide) {
      double most = -1;
      FOR(j, 0, side)
        FOR(i, 0, side) most = fmax(most, a[(y * side + j) * m + x * side + i]);
      b[y * wide + x] = most;
    }
}

// CHECK-DAG: channels Passed Version: if 'count' is 3:
// CHECK-DAG: channels Passed Version: if 'count' is 4:
KERNEL(channels) {
  int count = hidden(3 + m % 3);
  unsigned char *in = (unsigned char *)a, *out = (unsigned char *)b;
  FOR(y, 0, n)
    FOR(x, 1, m - 1)
      FOR(k, 0, count)
        out[(y * m + x) * count + k] = (in[(y * m + x - 1) * count + k] + in[(y * m + x + 1) * count + k]) / 2;
}

// CHECK-DAG: general_strides Passed Version: if 'across' is 1:
KERNEL(general_strides) {
  int down = hidden(m % 3 ? 1 : m), across = hidden(m % 3 ? n : 1);
  FOR(j, 0, m)
    FOR(i, 0, n) b[i * down + j * across] += a[i * down + j * across];
}

// The length of a row is no step.
// CHECK-DAG: rows Analysis Loops
KERNEL(rows) {
  unsigned char *in = (unsigned char *)a, *out = (unsigned char *)b;
  FOR(x, 0, m)
    FOR(y, 0, n) out[y * m + x] = in[y * m + x] + in[x * n + y];
}

// The stride is 1 only in the first row.
// CHECK-DAG: twin Analysis Loops
KERNEL(twin) {
  int stride = hidden(1);
  FOR(y, 0, n / 3) {
    FOR(x, 0, m / 3)
      FOR(j, 0, 3) b[y * m + x] += a[(y * stride + j) * m + x * stride];
    stride = 1 + (a[y] > 0);
  }
}

RUN_KERNELS(strided, pooled, channels, general_strides, rows, twin)
