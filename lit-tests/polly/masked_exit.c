// The loops end at the first counter from m on that has bits 1 and 2 set. Sluice's own conditions know only masks of
// the lowest bits, and would take this for a test on data. With Polly's domain the loops are counted, so they fuse and
// the array between them goes.
// REQUIRES: polly
// RUN: %sluice -O2 -g -mllvm -sluice-only=shown -mllvm -sluice-print-after=dead-states -c %s -o %t 2>&1 | FileCheck %s --check-prefix=GRAPH
// RUN: %remarks %s | FileCheck %s --implicit-check-not="twin Passed {{.*}}removed 't'"
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// GRAPH: map i = {{.*}} (polly)
// GRAPH: map i.2 = {{.*}} (polly)
// CHECK: shown Passed Forwarded: removed 't'
KERNEL(shown) {
  if (m < 0 || m > MAX_SIZE) return;
  double *t = malloc((m + 8) * sizeof *t);
  for (int i = 0; i < m || (i & 6) != 6; i++) t[i] = a[i] * 2;
  for (int i = 0; i < m || (i & 6) != 6; i++) b[i] = t[i] + sqrt(c[(int)(c[i] * 9) & 7] + 1);
  free(t);
}

// Here the end does depend on data, and the second loop may stop elsewhere than the first.
KERNEL(twin) {
  if (m < 0 || m > MAX_SIZE) return;
  double *t = calloc(ELEMENTS, sizeof *t);
  for (int i = 0; i < m || ((int)(a[i] * 64) & 6) != 6; i++) t[i] = a[i] * 2;
  for (int i = 0; i < m || (i & 6) != 6; i++) b[i] = t[i] + 1;
  free(t);
}

RUN_KERNELS(shown, twin)
