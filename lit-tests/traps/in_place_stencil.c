// RUN: %same_output %s

// The sweep reads neighbours it has just updated, diagonal ones included, so rectangular tiles in space
// or time without skewing, interchange and parallel rows all change the result.
#include <stdio.h>
#include <stdlib.h>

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

__attribute__((noinline)) void relax(int steps, int n, double a[][n]) {
  for (int t = 0; t < steps; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] + a[i][j - 1] + a[i][j] + a[i][j + 1] +
                   a[i + 1][j - 1] + a[i + 1][j] + a[i + 1][j + 1]) /
                  9.0;
}

int main(void) {
  enum { N = 300 };
  const int cases[][2] = {{12, N}, {1, N}, {35, 67}, {5, 3}, {5, 2}, {5, 1}, {0, N}, {-1, N}};
  for (int k = 0; k < 8; k++) {
    int n = opaque(cases[k][1]);
    double *a = fresh(n * n, 57);
    relax(opaque(cases[k][0]), n, (double (*)[n])a);
    show("a", a, sizeof *a * n * n);
    free(a);
  }
}
