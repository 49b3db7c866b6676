// RUN: %remarks %s | FileCheck %s
// RUN: %same_output %s --enters=padded,offset,cut
#include "../Inputs/kernels.h"

#define TWO_STAGES(t, u)                                                                                               \
  FOR(y, 1, n - 1)                                                                                                     \
    FOR(x, 0, m) t[y * m + x] = a[(y - 1) * m + x] / a[(y + 1) * m + x];                                               \
  FOR(y, 1, n - 1)                                                                                                     \
    FOR(x, 0, m) u[y * m + x] = t[(y - 1) * m + x] / (3 + t[(y + 1) * m + x]);                                         \
  FOR(y, 1, n - 1)                                                                                                     \
    FOR(x, 0, m) b[y * m + x] = u[(y - 1) * m + x] + u[y * m + x] + u[(y + 1) * m + x]

// CHECK-COUNT-2: padded Passed {{Contracted|Forwarded}}
KERNEL(padded) {
  if (n < 0 || m < 0) return;
  double *t = calloc(n * m + 1, sizeof *t), *u = malloc(((n + 2) * m + 4096) * sizeof *u);
  memset(u, 0, ((n + 2) * m + 4096) * sizeof *u);
  TWO_STAGES(t, u);
  free(t), free(u);
}

// CHECK-COUNT-2: offset Passed {{Contracted|Forwarded}}
KERNEL(offset) {
  if (n < 0 || m < 0) return;
  double *first = calloc(n * m + 8, sizeof *a), *second = calloc((n + 2) * m + 2, sizeof *a);
  double *t = first + 8, *u = second + m + 1;
  TWO_STAGES(t, u);
  free(first), free(second);
}

// CHECK: cut Passed Contracted: 't.2'
KERNEL(cut) {
  if (n < 0 || m < 0) return;
  double *t = calloc(2 * n * m + 16, sizeof *t), *u = t + n * m + 16;
  TWO_STAGES(t, u);
  free(t);
}

// The second array begins inside the first, which only the guard can tell.
KERNEL(twin) {
  if (n < 0 || m < 0) return;
  double *t = calloc(2 * n * m + 16, sizeof *t), *u = t + (n * m >> 1);
  TWO_STAGES(t, u);
  free(t);
}

RUN_KERNELS(padded, offset, cut, twin)
