// What is wrong only for some sizes or some data gives no warning.
// RUN: %sluice -O3 -g -c %s -o %t.o -Werror -mllvm -sluice-force -Rpass-analysis=sluice 2>&1 | FileCheck %s
// CHECK-COUNT-5: remark: loops in {{.*}} 0 opaque
#include <stdlib.h>
#include <string.h>

double *other_bound(int n, int m) {
  double *a = malloc(n * sizeof *a);
  for (int i = 0; i <= m; i++) a[i] = i;
  return a;
}

double *under_a_condition(int n, const int *wanted) {
  double *a = malloc(n * sizeof *a);
  for (int i = 0; i <= n; i++)
    if (wanted[i]) a[i] = i;
  return a;
}

double *stops_early(int n, const double *in) {
  double *a = malloc(n * sizeof *a);
  for (int i = 0; i <= n; i++) {
    if (in[i] < 0) break;
    a[i] = in[i];
  }
  return a;
}

void maybe_written(int n, const int *order, double *out) {
  double *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) t[order[i]] = i;
  for (int i = 0; i < n; i++) out[i] = t[i] + 1;
  free(t);
}

void copies_a_border(int n, double *out) {
  double *t = malloc(n * sizeof *t);
  for (int i = 1; i < n; i++) t[i] = i;
  memcpy(out, t, n * sizeof *t);
  free(t);
}
