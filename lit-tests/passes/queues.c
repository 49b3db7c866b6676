// What one nest lists for another with the same condition needs no list.
// RUN: %remarks %s | FileCheck %s --implicit-check-not="twin_{{.*}} Passed {{.*}}'list'"
// RUN: %same_output %s %wide --enters=shown
#include "../Inputs/kernels.h"

#define FILL_LIST                                                                                                      \
  long count = n > 0 ? (long)n * m : 0, in = 0, out = 0;                                                               \
  double *list = malloc(count * sizeof *list);                                                                         \
  for (long i = 0; i < count; i++)                                                                                     \
    if (a[i] > 0.25) list[in++] = b[i] / (2 + a[i])

// CHECK: shown Passed {{.*}}'list'
KERNEL(shown) {
  FILL_LIST;
  for (long i = 0; i < count; i++)
    if (a[i] > 0.25) b[i] = list[out++];
  free(list);
}

// CHECK: twin_other_test Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_other_test) {
  FILL_LIST;
  for (long i = 0; i < count; i++)
    if (a[i] > 0.5) c[i] = list[out++];
  free(list);
}

// CHECK: twin_changed_test Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_changed_test) {
  FILL_LIST;
  for (long i = 0; i < count; i += 3) a[i] = 0;
  for (long i = 0; i < count; i++)
    if (a[i] > 0.25) c[i] = list[out++];
  free(list);
}

// CHECK: twin_other_range Analysis Loops: {{.*}} 0 opaque
KERNEL(twin_other_range) {
  FILL_LIST;
  for (long i = 9; i < count; i++)
    if (a[i] > 0.25) c[i] = list[out++];
  free(list);
}

UNOPTIMIZED void twins(int n, int m, double *a, double *b, double *c) {
  static double own[ELEMENTS];
  memcpy(own, a, sizeof own);
  shown(n, m, own, b, c), twin_other_test(n, m, own, b, c), twin_other_range(n, m, own, b, c);
  twin_changed_test(n, m, own, b, c);
}

RUN_KERNELS(twins)
