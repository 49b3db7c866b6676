// -fno-builtin-malloc tells the compiler that `malloc` is no function of its own to call, as -fno-builtin does for all
// of them. This one must not be entered while its lock is held, so the product cannot have a panel on the heap.
// RUN: %same_output %s -fno-builtin-malloc -Wl,--wrap=malloc
#include <stdio.h>

static volatile int is_locked, entered_while_locked;
void *__real_malloc(size_t size);
void *__wrap_malloc(size_t size) {
  entered_while_locked += is_locked;
  return __real_malloc(size);
}

__attribute__((noinline)) void product(int n, double *restrict c, const double *restrict a, const double *restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(void) {
  enum { N = 200 };
  static double a[N * N], b[N * N], c[N * N];
  volatile int n = N;
  for (int i = 0; i < N * N; i++) a[i] = i % 7, b[i] = i % 5;
  is_locked = 1;
  product(n, c, a, b);
  is_locked = 0;
  printf("%g, %d calls under the lock\n", c[N * N - 1], entered_while_locked);
}
