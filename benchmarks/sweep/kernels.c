/* The kernels of the sweep over shapes. They are compiled twice, and BUILD names their table. */
#include "sweep.h"

#include <stdlib.h>

#define FOR(i, from, to) for (int i = (from); i < (to); i++)
#define KERNEL(name) static void name(int n, int m, int p, const float *a, const float *b, float *c)

KERNEL(product) {
  FOR(i, 0, n)
  FOR(j, 0, m) {
    float sum = 0;
    FOR(k, 0, p) sum += a[i * p + k] * b[k * m + j];
    c[i * m + j] = sum;
  }
}

KERNEL(row_updates) {
  FOR(i, 0, n)
  FOR(k, 0, p)
  FOR(j, 0, m) c[i * m + j] += a[i * p + k] * b[k * m + j];
}

KERNEL(nearest) {
  FOR(i, 0, n) {
    float least = 1e30F;
    FOR(j, 0, m) {
      float sum = 0;
      FOR(k, 0, p) sum += (a[i * p + k] - b[j * p + k]) * (a[i * p + k] - b[j * p + k]);
      if (sum < least) least = sum;
    }
    c[i] = least;
  }
}

KERNEL(filter) {
  FOR(i, 0, n)
  FOR(j, 0, m) {
    float sum = 0;
    FOR(k, 0, p) sum += b[k] * a[i * (m + p) + j + k];
    c[i * m + j] = sum;
  }
}

KERNEL(row_dots) {
  (void)p;
  FOR(i, 0, n) {
    float sum = 0;
    FOR(j, 0, m) sum += a[i * m + j] * b[j];
    c[i] = sum;
  }
}

KERNEL(column_sums) {
  (void)p;
  FOR(j, 0, m) {
    float sum = b[j];
    FOR(i, 0, n) sum += a[i * m + j];
    c[j] = sum;
  }
}

KERNEL(recurrences) {
  (void)p;
  FOR(i, 0, n) {
    float last = b[i];
    FOR(j, 0, m) c[i * m + j] = last = (a[i * m + j] + last) / (2 + last);
  }
}

KERNEL(transpose) {
  (void)p, (void)b;
  FOR(i, 0, n)
  FOR(j, 0, m) c[j * n + i] = a[i * m + j];
}

KERNEL(two_passes) {
  (void)p, (void)b;
  float *across = malloc(sizeof *across * (n + 2) * m);
  FOR(i, 0, n + 2)
  FOR(j, 0, m) across[i * m + j] = a[i * (m + 2) + j] + a[i * (m + 2) + j + 1] + a[i * (m + 2) + j + 2];
  FOR(i, 0, n)
  FOR(j, 0, m) c[i * m + j] = across[i * m + j] + across[(i + 1) * m + j] + across[(i + 2) * m + j];
  free(across);
}

#define ENTRY(name, sizes) {#name, name, sizes}
const Kernel BUILD[] = {
    ENTRY(product, 3),     ENTRY(row_updates, 3), ENTRY(nearest, 3),   ENTRY(filter, 3),     ENTRY(row_dots, 2),
    ENTRY(column_sums, 2), ENTRY(recurrences, 2), ENTRY(transpose, 2), ENTRY(two_passes, 2), {0}};
