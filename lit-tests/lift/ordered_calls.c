// Calls that draw a random number or print a result keep their order, while the work between them runs in lanes.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %same_output %s %wide --enters=draws,prints,both,orbits,picture
// RUN: %same_output %s -D_FORTIFY_SOURCE=2
// RUN: %remarks %s -march=x86-64-v3 -DOWN_STREAMS | FileCheck %s --check-prefix=STREAMS --implicit-check-not='prints Passed'
// RUN: %same_output %s %wide -DOWN_STREAMS
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

static double row_sum(int m, const double *row, const double *x) {
  double sum = 0;
  FOR(j, 0, m) sum += row[j] * x[j];
  return sum;
}

// CHECK: draws Passed Lanes
// STREAMS: draws Passed Lanes
KERNEL(draws) {
  FOR(i, 0, n) b[i] = row_sum(m, a + i * m, c) + drand48();
}

// CHECK: prints Passed Lanes
__attribute__((noinline)) void prints(FILE *out, int n, int m, const double *a, const double *c) {
  FOR(i, 0, n) fprintf(out, "%d %a\n", i, row_sum(m, a + i * m, c));
}

// A call under a condition, an unused result, and an error between the calls.
// CHECK: both Passed Lanes
KERNEL(both) {
  FOR(i, 0, n) {
    double sum = row_sum(m, a + i * m, c);
    (void)rand();
    if (sum > 0.06 * m) printf("%a %d\n", sum, rand() % 100);
    b[i] = log(sum - 0.05 * m);
  }
}

// No array tells the items apart.
// CHECK: orbits Passed {{Lanes|RegisterTile}}
KERNEL(orbits) {
  FOR(i, 0, n) {
    double x = 0.5, rate = 2.5 + 0.01 * i;
    FOR(t, 0, m) x = rate * x * (1 - x);
    printf("%a\n", x);
  }
}

// The result is a count, or picks a text.
// CHECK: picture Passed Lanes
KERNEL(picture) {
  FOR(i, 0, n) {
    double x = 0, y = 0, re = -1.5 + 0.01 * i;
    int steps = 0;
    for (; steps < m && x * x + y * y < 4; steps++) {
      double next = x * x - y * y + re;
      y = 2 * x * y + 0.2, x = next;
    }
    putchar('a' + steps % 26);
    printf(steps < m ? "." : "#");
  }
}

// The only call has no operand that changes. It must still be made in its turn, and not at all without rows.
KERNEL(first_row) {
  FOR(i, 0, n) {
    double sum = row_sum(m, a + i * m, c);
    if (i == 0) sum += rand() % 8;
    b[i] = sum;
  }
}

// The line must appear before the work that it announces.
KERNEL(progress_twin) {
  FOR(i, 0, n) {
    printf("row %d\n", i);
    b[i] = row_sum(m, a + i * m, c);
  }
}

// The call reads what the loop writes.
KERNEL(text_twin) {
  char *text = (char *)b;
  FOR(i, 0, n) {
    double sum = row_sum(m, a + i * m, c);
    text[i] = sum > 0.06 * m ? '+' : '-', text[i + 1] = 0;
    printf("%s %a\n", text, sum);
  }
}

KERNEL(seed_twin) {
  FOR(i, 0, n) {
    srand(i);
    b[i] = row_sum(m, a + i * m, c) + rand();
  }
}

UNOPTIMIZED KERNEL(to_stream) {
#ifdef OWN_STREAMS
  // Each line lands in the rows that are yet to be summed.
  FILE *out = fmemopen(a + (m > 0 ? 2 * m : 0), 9000, "w");
  setbuf(out, NULL);
  prints(out, n, m, a, c);
  fclose(out);
#else
  prints(stdout, n, m, a, c);
#endif
}

RUN_KERNELS(draws, to_stream, both, orbits, picture, first_row, draws, progress_twin, text_twin, seed_twin)
