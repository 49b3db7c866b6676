/* Times both builds of each kernel on a grid of shapes. Prints the name, three sizes, and the seconds of each build. */
#include "sweep.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ELEMENTS = 1 << 23, ROUNDS = 5, STEP = 4 };
/* Limits on one size, by the number of sizes, and on their product. */
static const int longest[] = {[2] = 1 << 16, [3] = 1 << 12};
static const long most_work = 1 << 21;

static float *a, *b, *c;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double seconds_of(const Kernel *kernel, int n, int m, int p) {
  long calls = 1 + 100000 / ((long)n * m * p + 20);
  double start = now();
  for (long call = 0; call < calls; call++) kernel->run(n, m, p, a, b, c);
  return (now() - start) / (double)calls;
}

static void compare(int kernel, int n, int m, int p) {
  double best[] = {1e9, 1e9};
  for (int round = 0; round < 2 * ROUNDS; round++) {
    double seconds = seconds_of(round % 2 ? &with_sluice[kernel] : &plain[kernel], n, m, p);
    if (seconds < best[round % 2]) best[round % 2] = seconds;
  }
  printf("%s %d %d %d %g %g\n", plain[kernel].name, n, m, p, best[0], best[1]);
}

int main(void) {
  a = malloc(3 * sizeof *a * ELEMENTS);
  if (!a) return 1;
  /* The offsets keep the arrays out of each other's sets in the cache. */
  b = a + ELEMENTS - 272, c = b + ELEMENTS - 272;
  for (int i = 0; i < 3 * ELEMENTS; i++) a[i] = (float)(i % 1009 * 613 % 1009) / 1009;
  for (int kernel = 0; plain[kernel].name; kernel++) {
    int most = longest[plain[kernel].sizes];
    for (int n = 1; n <= most; n *= STEP)
      for (int m = 1; m <= most; m *= STEP)
        for (int p = 1; p <= (plain[kernel].sizes == 3 ? most : 1) && (long)n * m * p <= most_work; p *= STEP)
          compare(kernel, n, m, p);
  }
  free(a);
}
