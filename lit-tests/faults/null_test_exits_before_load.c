// format->stride never changes, so the guard would like to load it once. But the loop first tests
// whether the image is loaded, and ends the program if not. Both of its pointers are then null.
// RUN: %same_output %s
#include <stdio.h>
#include <stdlib.h>

struct format {
  unsigned stride;
};
struct image {
  const struct format *format;
  const double *pixels;
};

__attribute__((noinline)) void row_sums(int n, int m, const struct image *image, double *restrict sums) {
  unsigned row = 0;
  for (int i = 0; i < n; i++, row += image->format->stride) {
    if (!image->pixels) {
      puts("not loaded");
      exit(0);
    }
    for (int j = 0; j < m; j++) sums[i] += image->pixels[row + j];
  }
}

int main(void) {
  enum { N = 300 };
  static double a[N * N], sums[N];
  static struct format dense = {N};
  static struct image images[] = {{&dense, a}, {NULL, NULL}};
  volatile int n = N;
  for (int i = 0; i < N * N; i++) a[i] = 1;
  for (volatile int k = 0; k < 2; k++) {
    row_sums(n, n, &images[k], sums);
    printf("%g\n", sums[N - 1]);
  }
  return 1;
}
