// posix_memalign takes any size. C11's aligned_alloc may refuse one that is no multiple of the alignment, as the one
// that this program links does, so the first cannot be replaced by the second.
// RUN: %same_output %s --enters -Wl,--wrap=aligned_alloc
#include <stdio.h>
#include <stdlib.h>

void *__real_aligned_alloc(size_t alignment, size_t size);
void *__wrap_aligned_alloc(size_t alignment, size_t size) {
  return size % alignment ? NULL : __real_aligned_alloc(alignment, size);
}

__attribute__((noinline)) double *column_sums(int n, int m, const double *a) {
  void *memory;
  if (posix_memalign(&memory, 64, m * sizeof(double))) return NULL;
  double *sums = memory;
  for (int j = 0; j < m; j++) {
    sums[j] = 0;
    for (int i = 0; i < n; i++) sums[j] += a[i * m + j];
  }
  return sums;
}

int main(void) {
  enum { N = 300, M = 301 };
  static double a[N * M];
  volatile int n = N, m = M;
  for (int i = 0; i < N * M; i++) a[i] = i % 11;
  double *sums = column_sums(n, m, a);
  if (sums)
    printf("%g %g\n", sums[0], sums[M - 1]);
  else
    puts("out of memory");
  free(sums);
}
