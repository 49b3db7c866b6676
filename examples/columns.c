/* The program of docs/tutorial.md: running sums down the columns of a table, scaled by each row's weight. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void progress(int done, int all) {
  if (getenv("VERBOSE")) fprintf(stderr, "%d of %d\n", done, all);
}

__attribute__((noinline)) void integrate(int n, const double *in, const double *weight, double *out) {
  double *sums = malloc(sizeof *sums * n * n);
  for (int x = 0; x < n; x++) {
    sums[x] = in[x];
    for (int y = 1; y < n; y++) sums[y * n + x] = sums[(y - 1) * n + x] + in[y * n + x];
    progress(x, n);
  }
  for (int row = 0; row < n; row++)
    for (int column = 0; column < n; column++) out[row * n + column] = sums[row * n + column] * weight[row];
  free(sums);
}

int main(int argc, char **argv) {
  int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1500;
  if (n < 1 || n > 20000) return 2;
  double *in = malloc(sizeof *in * n * n), *out = malloc(sizeof *out * n * n), total = 0;
  if (!in || !out) abort();
  for (int i = 0; i < n * n; i++) out[i] = in[i] = i % 17;
  clock_t start = clock();
  for (int round = 0; round < 20; round++) integrate(n, in, in, out);
  double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;
  for (int i = 0; i < n * n; i++) total += out[i];
  printf("total %.0f\nseconds %.3f\n", total, seconds);
  free(in);
  free(out);
}
