// No warning is given for a read whose value is never used, or for an access that an exit may spare.
// RUN: %sluice -O3 -g -c %s -o %t.o -Werror -mllvm -sluice-force -Rpass-analysis=sluice 2>&1 | FileCheck %s
// CHECK-COUNT-3: remark: loops in {{.*}} 0 opaque
#include <stdlib.h>

void border_is_computed_and_dropped(int n, const double *in, double *out) {
  double *t = malloc(n * sizeof *t), *u = malloc(n * sizeof *u);
  for (int i = 1; i < n; i++) t[i] = in[i];
  for (int i = 0; i < n; i++) u[i] = t[i] * 2;
  for (int i = 1; i < n; i++) out[i] = u[i] + 1;
  free(t);
  free(u);
}

void sets_bits_by_mask(int n, const unsigned *in, unsigned *out) {
  unsigned *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) t[i] = t[i] << 8 | (in[i] & 255);
  for (int i = 0; i < n; i++) out[i] = (unsigned char)t[n - 1 - i];
  free(t);
}

double *leaves_at_a_size(int n, int limit) {
  double *t = malloc(n * sizeof *t);
  for (int i = 0; i <= n; i++) {
    if (i >= limit) exit(0);
    t[i] = i;
  }
  return t;
}
