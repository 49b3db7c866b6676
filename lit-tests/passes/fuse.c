// RUN: %remarks %s -sluice-passes=fuse,contract | FileCheck %s --implicit-check-not='twin Passed Fused'
// RUN: %same_output %s --enters -sluice-passes=fuse,contract
#include "../Inputs/kernels.h"

// CHECK: shown Passed Fused
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 0, n) b[i] = t[i] + 1;
  free(t);
}

// The first iteration of the consumer needs the last of the producer.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 0, n) b[i] = t[n - 1 - i] + 1;
  free(t);
}

// CHECK: stages Passed Fused: {{.*}} in strips of 1024
// CHECK: stages Passed Fused: {{.*}} in strips of 1024
KERNEL(stages) {
  int count = n * m;
  if (count < 9) return;
  double *t = malloc(count * sizeof *t), *u = malloc(count * sizeof *u);
  FOR(i, 0, count) t[i] = 1 / (2 + a[i]) / (3 + a[i]);
  FOR(i, 1, count - 1) u[i] = t[i - 1] / (2 + t[i + 1]);
  FOR(i, 3, count - 2) b[i] = u[i - 2] + u[i] + u[i + 1] + t[i];
  free(t), free(u);
}

// A strip that repeats the end of the one before would read what that has overwritten.
// CHECK-NOT: in_place Passed Fused: {{.*}} in strips
KERNEL(in_place) {
  int count = n * m;
  if (count < 9) return;
  double *t = malloc(count * sizeof *t);
  FOR(i, 0, count) t[i] = 1 / (2 + a[i]) / (3 + a[i]);
  FOR(i, 1, count - 1) a[i] = t[i - 1] + t[i] + t[i + 1];
  free(t);
}

RUN_KERNELS(shown, twin, stages, in_place)
