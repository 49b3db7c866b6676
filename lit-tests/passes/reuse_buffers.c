// RUN: %remarks %s -sluice-passes=reuse-buffers | FileCheck %s --implicit-check-not='twin Passed BufferReused'
// RUN: %same_output %s --enters -sluice-passes=reuse-buffers
#define LARGE_SIZE 400000, 1, 2 * 400000
#include "../Inputs/kernels.h"

// CHECK: shown Passed BufferReused
KERNEL(shown) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t), *u = malloc(2 * n * sizeof *u);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 0, n) a[i] = t[n - 1 - i];
  FOR(i, 0, 2 * n) u[i] = b[i] * 3;
  FOR(i, 0, n) b[i] = u[2 * (n - 1 - i)];
  free(t), free(u);
}

// The first array is still needed at the end.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  if (n < 4) return;
  double *t = malloc(n * sizeof *t), *u = malloc(2 * n * sizeof *u);
  FOR(i, 0, n) t[i] = a[i] * 2;
  FOR(i, 0, n) a[i] = t[n - 1 - i];
  FOR(i, 0, 2 * n) u[i] = b[i] * 3;
  FOR(i, 0, n) b[i] = u[2 * (n - 1 - i)] + t[i];
  free(t), free(u);
}

// A work array that cannot shrink is its own best storage.
// RUN: %sluice -O2 -g -c %s -o %t.o -mllvm -sluice-force -mllvm -sluice-only=work_array \
// RUN:   -mllvm -sluice-print-after=contract,reuse-buffers 2>&1 | FileCheck %s --check-prefix=HOME
// HOME: sdfg work_array after contract
// HOME: transient turned:
// HOME: sdfg work_array after reuse-buffers
// HOME-NOT: transient turned:
// HOME: array turned:
KERNEL(work_array) {
  static double turned[ELEMENTS];
  if (n > ELEMENTS) return;
  FOR(i, 0, n) turned[i] = a[i] / (b[i] * b[i] + 3);
  FOR(i, 0, n) a[i] = turned[n - 1 - i] * turned[i];
}

RUN_KERNELS(shown, twin, work_array)
