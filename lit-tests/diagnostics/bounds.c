// An access that leaves its array whenever it runs gives a warning with both sizes.
// RUN: %sluice -O3 -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %sluice -O3 -g -c %s -o %t.o -Werror -mllvm -sluice-warnings=false
#include <stdlib.h>
#include <string.h>

double *one_too_many(int n) {
  double *a = malloc(n * sizeof *a);
  // CHECK: bounds.c:[[@LINE+1]]:{{.*}} warning: sluice: 'a[i]' needs 8*n + 8 bytes, but 'a' has 8*n bytes
  for (int i = 0; i <= n; i++) a[i] = i;
  return a;
}

void one_row_too_many(long n, long m, const float *in, float *out) {
  float *t = malloc(n * m * sizeof *t);
  for (long i = 0; i <= n; i++)
    // CHECK: bounds.c:[[@LINE+1]]:{{.*}} warning: sluice: 't[i, j]' needs {{.*}} + 4*m bytes, but 't' has 4*{{n\*m|m\*n}} bytes
    for (long j = 0; j < m; j++) t[i * m + j] = in[j];
  for (long i = 0; i < n; i++)
    for (long j = 0; j < m; j++) out[i * m + j] = t[i * m + j];
  free(t);
}

void before_the_start(int n, const double *in, double *out) {
  double t[n];
  for (int i = 0; i < n; i++) t[i] = in[i];
  // CHECK: bounds.c:[[@LINE+1]]:{{.*}} warning: sluice: 't[i - 1]' begins at byte -8, before the 8*n bytes of 't'
  for (int i = 0; i < n; i++) out[i] = t[i] - t[i - 1];
}

void copy_too_long(long n, const float *in, double *out) {
  float *t = malloc(n * sizeof *t);
  for (long i = 0; i < n; i++) t[i] = in[i] * 2;
  // CHECK: bounds.c:[[@LINE+1]]:{{.*}} warning: sluice: the copy needs 8*n bytes of its source, but 't' has 4*n bytes
  memcpy(out, t, n * sizeof *out);
  free(t);
}
