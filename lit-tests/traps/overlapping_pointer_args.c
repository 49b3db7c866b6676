// RUN: %same_output %s

// Fusing the two nests and dropping t is wrong when dst starts inside src, even on its last element.
// Turning the forward copy into memmove is wrong for the same arguments.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int opaque(int v) {
  volatile int x = v;
  return x;
}
static void show(const char *tag, const void *p, size_t bytes) {
  unsigned long long h = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++) h = (h ^ ((const unsigned char *)p)[i]) * 1099511628211u;
  printf("%s %016llx\n", tag, h);
}
static double *fresh(size_t count, unsigned s) {
  double *p = malloc(count * sizeof *p);
  for (size_t i = 0; i < count; i++) p[i] = ((s = s * 1664525u + 1013904223u) >> 8) / 16777259.0;
  return p;
}

__attribute__((noinline)) void scale_then_shift(int n, int m, double *dst, const double *src) {
  if (n <= 0 || m <= 0) return;
  double *t = malloc(sizeof *t * n * m);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) t[i * m + j] = src[i * m + j] * 0.75;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) dst[i * m + j] = t[i * m + j] + 1.0;
  free(t);
}

__attribute__((noinline)) void forward_copy(int count, double *dst, const double *src) {
  for (int i = 0; i < count; i++) dst[i] = src[i];
}

int main(void) {
  enum { N = 200, M = 170, S = N * M };
  const int rows[] = {N, 1, 0, -4}, offsets[] = {S, -S, 0, 1, -1, M, S - 1, 1 - S};
  for (int r = 0; r < 4; r++)
    for (int k = 0; k < (r ? 4 : 8); k++) {
      double *buf = fresh(3 * S, 1), *src = buf + S, *dst = src + opaque(offsets[k]);
      scale_then_shift(opaque(rows[r]), opaque(M), dst, src);
      show("scale", dst, S * sizeof *dst);
      forward_copy(opaque(rows[r] * M), dst, src);
      show("copy", dst, S * sizeof *dst);
      free(buf);
    }
}
