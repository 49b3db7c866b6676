// Small factors and shifts keep the hash a quasi-affine function of the counter, so it can serve as a
// subscript. But the unsigned products wrap around, and may not be computed as free of overflow.
// RUN: %same_output %s
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) void dither(int n, const float *restrict noise, float *restrict out) {
  float *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) {
    uint64_t h = (uint64_t)i * 1000003 >> 1;
    h = h * 999983 >> 1;
    h = h * 1000033 >> 1;
    h = h * 999979 >> 1;
    t[i] = noise[h % 251];
  }
  for (int i = 0; i < n; i++) out[i] += t[i];
  free(t);
}

int main(void) {
  enum { N = 10000 };
  static float noise[251], out[N];
  volatile int n = N;
  for (int i = 0; i < 251; i++) noise[i] = i;
  dither(n, noise, out);
  double sum = 0;
  for (int i = 0; i < N; i++) sum += out[i];
  printf("%g %g %.0f\n", out[1], out[N - 1], sum);
}
