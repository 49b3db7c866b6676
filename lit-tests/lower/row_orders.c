// The guard sorts the rows of two tables, in whichever order they lie, and finds the one pair that overlaps.
// RUN: %same_output %s
// RUN: %sluice -O2 -g %s -o %t -mllvm -sluice-trace-guards -mllvm -sluice-force -mllvm -sluice-only=transposed_product
// RUN: %t apart 2>&1 | FileCheck %s --check-prefix=APART
#include <stdio.h>

enum { N = 61 };
static double memory[2 * N * N];

__attribute__((noinline)) void transposed_product(int n, double **in, double **out) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) out[i][j] += in[k][i] * in[k][j] / 256;
}

// APART-NOT: sluice:
// APART:     done
__attribute__((optnone, noinline)) int main(int argc, char **argv) {
  double *rows[2 * N];
  // The steps give rising, falling and scattered rows, which interleave the two tables in different ways.
  static const int steps[] = {1, 3, 11, 59, 63, 2 * N - 1};
  for (int s = 0; s < 6; s++)
    for (int clash = -1, step = steps[s]; clash < (argc > 1 ? 0 : N); clash += 20) {
      for (int i = 0; i < 2 * N; i++) rows[i] = memory + i * step % (2 * N) * N;
      if (clash >= 0) rows[N + clash] = rows[(clash * 7 + step) % (2 * N)];
      for (int i = 0; i < 2 * N * N; i++) memory[i] = i % 13 / 16.0;
      transposed_product(N, rows, rows + N);
      double sum = 0;
      for (int i = 0; i < 2 * N * N; i++) sum += memory[i] * (i % 7);
      printf("%a\n", sum);
    }
  puts("done");
}
