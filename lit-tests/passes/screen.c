// A search skips the strips that hold no record. Ties, zeros and NaN come out as they did.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin_{{.*}} Passed RareWrite'
// RUN: %same_output %s %wide --enters=greatest,by_index,last_of_equals,residual
// RUN: %same_output %s
// REQUIRES: x86_64
#define LARGE_SIZE 500, 600, 500 * 600
#include "../Inputs/kernels.h"

// CHECK: greatest Passed RareWrite: tests whole strips
KERNEL(greatest) {
  double most = -1;
  int place = 0;
  FOR(i, 0, n * m)
    if (a[i] > most) most = a[i], place = i;
  b[0] = most, b[1] = place;
}

// CHECK: by_index Passed RareWrite: tests whole strips
KERNEL(by_index) {
  long least = 0;
  for (long i = 1; i < (long)n * m; i++)
    if (a[i] < a[least]) least = i;
  b[2] = (double)least;
  FOR(i, 0, n) c[i] /= 3;
}

// A NaN replaces the record, and the next number replaces that.
// CHECK: last_of_equals Passed RareWrite: tests whole strips
KERNEL(last_of_equals) {
  double most = -1;
  FOR(i, 0, n * m) most = most > a[i] ? most : a[i];
  b[3] = most;
}

// CHECK: residual Passed RareWrite: tests whole strips
KERNEL(residual) {
  double most = -1;
  FOR(i, 1, n)
    FOR(j, 1, m) {
      b[i * m + j] = 0.5 * (a[i * m + j - 1] + a[(i - 1) * m + j]);
      if (most < fabs(b[i * m + j] - a[i * m + j])) most = fabs(b[i * m + j] - a[i * m + j]);
    }
  c[0] = most;
}

// With an old record, the test would read elements that the original does not.
// CHECK: twin_reads Analysis Loops
KERNEL(twin_reads) {
  double most = -1;
  FOR(i, 0, n * m)
    if (a[i] > most && b[i] > 0) most = a[i];
  c[0] = most;
}

// This changes in every other iteration.
// CHECK: twin_tracks Analysis Loops
KERNEL(twin_tracks) {
  double level = 0;
  FOR(i, 0, n * m) level = a[i] > level ? level + 0.01 : level;
  c[0] = level;
}

UNOPTIMIZED void odd_values(int n, int m, double *a, double *b, double *c) {
  static const double values[] = {-0.5, -0.0, 0.0, NAN, -0.0, 0.0, -0.5};
  FOR(first, 0, 7) {
    FOR(i, 0, n * m) a[i] = i % 997 == 5 ? values[(first + i / 997) % 7] : -0.75;
    greatest(n, m, a, b, c), by_index(n, m, a, b, c), last_of_equals(n, m, a, b, c);
    FOR(i, 0, 4) show(b[i] == b[i] ? b[i] : 9);
  }
}

RUN_KERNELS(greatest, by_index, last_of_equals, residual, twin_reads, twin_tracks, odd_values)
