// RUN: %same_output %s

// An 8-deep nest and a 40-statement body can make exact dependence analysis and scheduling blow up.
// Giving up is fine; assuming independence is not, since the order of loops and statements matters.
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

__attribute__((noinline)) void deep(int n, int m, double *a) {
  for (int p = 0; p < n; p++)
    for (int q = 0; q < m; q++)
      for (int r = 0; r <= p; r++)
        for (int s = q; s < m; s++)
          for (int t = 0; t < n; t++)
            for (int u = 0; u < m; u++)
              for (int v = t; v < n; v++)
                for (int w = 0; w < 30 * m; w++)
                  a[97 * p + 31 * r + 7 * t + 3 * v + w] += 1e-3 * a[89 * q + 29 * s + 5 * u + w + 1] - 1e-4;
}

#define ONE(k) a[(k) % 7][i][j] = a[((k) + 3) % 7][i + (k) % 3 - 1][j + (k) % 5 - 2] * 0.5 + 0.01 * (k);
#define FIVE(k) ONE(k) ONE(k + 1) ONE(k + 2) ONE(k + 3) ONE(k + 4)
enum { N = 160 };

__attribute__((noinline)) void long_body(int n, double a[][N][N]) {
  for (int i = 1; i < n - 1; i++)
    for (int j = 2; j < n - 2; j++) {
      FIVE(0) FIVE(5) FIVE(10) FIVE(15) FIVE(20) FIVE(25) FIVE(30) FIVE(35)
    }
}

int main(void) {
  const int cases[][3] = {{4, 5, N}, {1, 1, 5}, {0, 3, 1}, {3, 0, 0}, {-1, -1, -1}};
  for (int k = 0; k < 5; k++) {
    double *a = fresh(7 * N * N, 59);
    deep(opaque(cases[k][0]), opaque(cases[k][1]), a);
    show("deep", a, 1000 * sizeof *a);
    long_body(opaque(cases[k][2]), (double (*)[N][N])a);
    show("long", a, 7 * N * N * sizeof *a);
    free(a);
  }
}
