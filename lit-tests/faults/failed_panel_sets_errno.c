// The product calls nothing, so it leaves errno alone. If there is no memory for a packed panel the original loops
// run, but the malloc that failed must not leave ENOMEM behind.
// RUN: %same_output %s -Wl,--wrap=malloc
#include <errno.h>
#include <stdio.h>

static volatile int is_exhausted;
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) { return is_exhausted ? errno = ENOMEM, NULL : __real_malloc(size); }

__attribute__((noinline)) void product(int n, double *restrict c, const double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  enum { N = 200 };
  static double a[N * N], b[N * N], c[N * N];
  volatile int n = N, *error = &errno;
  for (int i = 0; i < N * N; i++) a[i] = i % 7, b[i] = i % 5;
  is_exhausted = 1;
  *error = EINTR;
  product(n, c, a, b);
  int after = *error;
  is_exhausted = 0;
  printf("%g, errno %s\n", c[N * N - 1], after == EINTR ? "kept" : "changed");
}
