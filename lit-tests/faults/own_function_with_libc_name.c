// The htonl of POSIX touches no memory, so equal calls can be merged and unused ones dropped. This
// program is plain C11 and has an htonl of its own, which counts the words that pass through it.
// RUN: %same_output %s --enters -std=c11
#include <stdint.h>
#include <stdio.h>

long words;

__attribute__((noinline)) uint32_t htonl(uint32_t word) {
  words++;
  return word >> 24 | (word >> 8 & 0xff00) | (word & 0xff00) << 8 | word << 24;
}

__attribute__((noinline)) void column_sums(int n, int m, double *a, uint32_t *header) {
  header[0] = htonl(n);
  header[1] = htonl(m);
  header[2] = htonl(n);
  for (int j = 0; j < m; j++)
    for (int i = 1; i < n; i++) a[i * m + j] += a[(i - 1) * m + j];
}

int main(void) {
  enum { N = 300 };
  static double a[N * N];
  uint32_t header[3];
  volatile int n = N;
  for (int i = 0; i < N * N; i++) a[i] = 1;
  column_sums(n, n, a, header);
  printf("%g %x after %ld words\n", a[N * N - 1], (unsigned)header[2], words);
}
