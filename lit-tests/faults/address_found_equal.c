// An address that is only compared, as an integer, with a number from outside escapes too: that number is then a pointer.
// A distance within the array does not let it escape.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='twin{{.*}} Passed Forwarded'
#include <stdint.h>
#include <stdlib.h>

#define SCALE(result)                                                                                                  \
  double *t = malloc(n * sizeof *t);                                                                                   \
  for (int i = 0; i < n; i++) t[i] = a[i] * 3;                                                                         \
  for (int i = 0; i < n; i++) out[i] += t[i];                                                                          \
  return result

// CHECK: distance Passed Forwarded
intptr_t distance(int n, double *restrict out, const double *a, int k) {
  SCALE((uintptr_t)(t + (k ? n : k / 2)) - (uintptr_t)t);
}

// CHECK: twin_compared Analysis Loops: {{.*}} 0 opaque
int twin_compared(int n, double *restrict out, const double *a, uintptr_t guess) { SCALE((uintptr_t)t == guess); }

// CHECK: twin_offset Analysis Loops: {{.*}} 0 opaque
intptr_t twin_offset(int n, double *restrict out, const double *a, int k) {
  SCALE((uintptr_t)t - (uintptr_t)(k ? t : a));
}
