// The last rows of a periodic grid are made first. The others fuse with their users, and take turns in a few places.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin Passed {{Fused|Contracted}}'
// RUN: %same_output %s --enters=in_place,wrapped_twice,in_lanes
// RUN: %same_output %s -march=native
#define LARGE_SIZE 700, 700, 700 * 700
#include "../Inputs/kernels.h"

#define ROW(i) (((i) + n) % n * m)

// The second nest overwrites the first row, which the last one of the first nest reads.
// CHECK: in_place Passed Fused
// CHECK: in_place Passed Contracted: 't' {{.*}} became 4 rows
KERNEL(in_place) {
  if (n < 1) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = a[ROW(i - 1) + j] + a[ROW(i + 1) + j];
  FOR(i, 0, n)
    FOR(j, 0, m) a[i * m + j] += t[i * m + j];
  free(t);
}

// Two rows at each end are needed first and last.
// CHECK: wrapped_twice Passed Fused
// CHECK: wrapped_twice Passed Contracted: 't' {{.*}} became 9 rows
KERNEL(wrapped_twice) {
  if (n < 2) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = a[ROW(i - 1) + j] / (3 + a[ROW(i + 1) + j]);
  FOR(i, 0, n)
    FOR(j, 0, m) a[i * m + j] += t[ROW(i - 2) + j] - t[ROW(i + 2) + j];
  free(t);
}

// CHECK: in_lanes Passed Lanes
// CHECK: in_lanes Passed Contracted: 't' {{.*}} rows
KERNEL(in_lanes) {
  if (n < 1) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = a[ROW(i - 1) + j] + a[ROW(i + 1) + j];
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double x = t[i * m + j], y = 1;
      while (y < 40) y = y * 1.3 + x * x;
      a[i * m + j] = y;
    }
  free(t);
}

// The last row needs all others.
// CHECK: twin Missed FusionBlocked
KERNEL(twin) {
  if (n < 1) return;
  double *t = malloc(sizeof *t * n * m);
  FOR(i, 0, n)
    FOR(j, 0, m) t[i * m + j] = c[j] += a[i * m + j];
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = t[ROW(i - 1) + j];
  free(t);
}

RUN_KERNELS(in_place, wrapped_twice, in_lanes, twin)
