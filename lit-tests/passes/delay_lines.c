// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed DelayLine'
// RUN: %same_output %s --enters
#include "../Inputs/kernels.h"

// CHECK: shown Passed DelayLine: 'c' is not shifted in each iteration of the loop over 'i'
KERNEL(shown) {
  FOR(i, 0, n * 20) {
    for (int k = m - 1; k > 0; k--) c[k] = c[k - 1];
    c[0] = a[i];
    double sum = 0;
    FOR(k, 0, m) sum += c[k] * a[k];
    b[i] = sum;
  }
}

// The values move down, and the sum sees them as they were before.
// CHECK: moved_last Passed DelayLine
KERNEL(moved_last) {
  FOR(i, 0, n * m) {
    double sum = a[i];
    FOR(k, 0, 40) sum += c[k] * c[k + 40];
    b[i] = sum;
    memmove(c, c + 1, 39 * sizeof *c);
    c[39] = a[i] / 3;
  }
}

// Nothing enters in some iterations, so the first element is there twice.
// CHECK: twin_gaps Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_gaps) {
  FOR(i, 0, n * 20) {
    for (int k = 39; k > 0; k--) c[k] = c[k - 1];
    if (a[i] > 0) c[0] = a[i];
    double sum = 0;
    FOR(k, 0, 40) sum += c[k] * k;
    b[i] = sum;
  }
}

// Upward, the loop spreads the first element.
// CHECK: twin_spreads Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_spreads) {
  FOR(i, 0, n * 20) {
    FOR(k, 1, m) c[k] = c[k - 1];
    c[0] = a[i];
    double sum = 0;
    FOR(k, 0, m) sum += c[k] * k;
    b[i] = sum;
  }
}

// Only a part of the line moves in some iterations.
// CHECK: twin_grows Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_grows) {
  FOR(i, 0, n) {
    for (int k = i; k > 0; k--) c[k] = c[k - 1];
    c[0] = a[i];
    double sum = 0;
    FOR(k, 0, n) sum += c[k] * k;
    b[i] = sum;
  }
}

RUN_KERNELS(shown, moved_last, twin_gaps, twin_spreads, twin_grows)
