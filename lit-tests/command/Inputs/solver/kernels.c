#include <stdio.h>

void sum_columns(int n, const double *in, double *out) {
  for (int x = 0; x < n; x++) /* </pre><img src=x> &amp; */
    for (int y = 1; y < n; y++) out[y * n + x] = out[(y - 1) * n + x] / 2 + in[y * n + x];
}

double scramble(int n, const double *in, FILE *log) {
  double total = 0;
  for (int i = 0; i < n * n; i++) {
    for (int step = 0; step < 40; step++) total = total / 3 + in[i];
    if (total < 0) fflush(log);
  }
  return total;
}
