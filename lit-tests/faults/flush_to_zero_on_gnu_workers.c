// The program turns on flush-to-zero after its first large loop. GNU's runtime does not pass the caller's mode to
// workers that already exist, so their rows keep subnormal values, and the result depends on the number of threads.
// REQUIRES: x86_64, openmp
// RUN: env OMP_NUM_THREADS=4 %same_output %s --enters=decay -fdenormal-fp-math=dynamic -sluice-parallel -lgomp
// RUN: env OMP_NUM_THREADS=4 %same_output %s --enters=decay -fdenormal-fp-math=dynamic -sluice-parallel -fopenmp
#include <stdio.h>
#include <string.h>
#include <xmmintrin.h>

enum { N = 2048 };
static float a[N * N], b[N * N];

__attribute__((noinline)) void decay(int n, const float *restrict a, float *restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) b[i * n + j] = (a[i * n + j] + b[i * n + j - 1]) * 0.125f;
}

int main(void) {
  volatile int n = N;
  for (int round = 0; round < 4; round++) decay(n, a, b);
  for (int i = 0; i < N; i++) a[i * N + 1] = 0x1p-125f;
  _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
  decay(n, a, b);
  int subnormal = 0;
  for (int i = 0; i < N; i++) subnormal += memcmp(&b[i * N + 1], &(float){0}, sizeof(float)) != 0;
  printf("%d subnormal results\n", subnormal);
}
