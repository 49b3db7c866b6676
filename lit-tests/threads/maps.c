// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: shown Passed Threads: runs the loop over 'i' on threads{{$}}
KERNEL(shown) {
  FOR(i, 0, n)
    FOR(j, 0, m) b[i * m + j] = a[i * m + j] * 2 + c[j];
}

// Rows differ in length, so threads take further parts as they finish.
// CHECK: triangle Passed Threads: runs the loop over 'i' on threads
KERNEL(triangle) {
  FOR(i, 0, n)
    FOR(j, 0, i) b[i * n + j] = a[i * n + j] + 1;
}

// Only the last iteration's value is used afterwards.
// CHECK: last_value Passed Threads
KERNEL(last_value) {
  double last = -1;
  FOR(i, 0, n * m) b[i] = last = a[i] * 3;
  show(last);
}

// The first iteration sets its variables by other statements than the rest, and must still run as a whole.
// CHECK: edges Passed Threads
KERNEL(edges) {
  FOR(i, 0, n) b[i] = (i > 0 ? a[i - 1] : 0) - (i + 1 < n ? a[i + 1] : 0) < a[i] ? (i > 0 ? a[i - 1] : 0) : a[i];
}

// CHECK: twin Missed NoThreads: the loop over 'i' stays on one thread, for the dependence on 'b'
KERNEL(twin) {
  FOR(i, 1, n * m) b[i] = b[i - 1] * 0.5 + a[i];
}

KERNEL(twin_search) {
  FOR(i, 0, n * m) {
    if (a[i] > 0.74) break;
    b[i] = a[i];
  }
}

// A line that another pass has cut into strips is shared by the strip.
// CHECK: strips_of_a_line Passed Threads: runs the loop over 'i_strip' on threads
KERNEL(strips_of_a_line) {
  int count = n * m;
  if (count < 3) return;
  double *t = malloc(count * sizeof *t);
  FOR(i, 0, count) t[i] = 1 / (2 + a[i]) / (3 + a[i]);
  FOR(i, 1, count - 1) b[i] = t[i - 1] + t[i] + t[i + 1];
  free(t);
}

RUN_KERNELS(shown, triangle, last_value, edges, strips_of_a_line, twin, twin_search)
