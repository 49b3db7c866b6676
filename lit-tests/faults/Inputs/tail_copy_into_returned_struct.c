// Calls the function in the test of this name, on much work and on little, and prints the struct that it returns.
#include <stdio.h>

typedef struct {
  double low[4], high[4];
} Limits;
Limits integrate(const Limits *limits, long n, double *a);

int main(void) {
  enum { N = 300 };
  static double a[(N + 1) * N];
  for (int n = N; n; n /= 100) {
    for (int i = 0; i < (n + 1) * n; i++) a[i] = i % 7;
    Limits limits = integrate(&(Limits){{n, 2, 3, 4}, {5, 6, 7, 2 * n}}, n, a);
    printf("%g %g %g\n", limits.low[0], limits.high[3], a[n * n]);
  }
}
