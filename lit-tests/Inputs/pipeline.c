/* Two functions that Sluice rewrites, for tests of when it does. */
#include <stdlib.h>

#ifndef ATTRIBUTES
#define ATTRIBUTES
#endif

ATTRIBUTES void blur(int n, const float *in, float *out) {
  float *doubled = malloc(n * sizeof *doubled);
  for (int i = 0; i < n; i++) doubled[i] = 2 * in[i];
  for (int i = 1; i < n; i++) out[i] = doubled[i - 1] + doubled[i];
  free(doubled);
}

void scale_columns(int n, double *a) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) a[i * n + j] *= a[(i - 1) * n + j];
}
