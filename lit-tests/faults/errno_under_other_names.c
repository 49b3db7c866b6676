// errno is memory like any other: a byte of it, or an entry of a table of pointers, may be read in a loop that sets it.
// RUN: %same_output %s --enters=by_byte,by_row,by_index
#include <errno.h>
#include <math.h>
#include <stdio.h>

enum { N = 5000 };
static double x[N], y[N];
static int seen[N], zeros[N], *places[N];

#define KERNEL(name, parameter, read)                                                                                  \
  __attribute__((noinline)) void name(int n, const double *restrict x, double *restrict y, int *restrict seen,         \
                                      parameter) {                                                                     \
    for (int i = 0; i < n; i++) y[i] = sqrt(x[i]), seen[i] = (read);                                                   \
  }

KERNEL(by_byte, const unsigned char *end, end[-4])
KERNEL(by_row, int *const *rows, *rows[i])
KERNEL(by_index, const int *status, status[zeros[i]])

static __attribute__((optnone)) void report(void) {
  int first = 0;
  while (first < N && !seen[first]) first++;
  printf("%d\n", first);
  errno = 0;
}

__attribute__((optnone)) int main(void) {
  static int other;
  for (int round = 0; round < 2; round++) {
    int *status = round ? &errno : &other;
    for (int i = 0; i < N; i++) x[i] = i == 1234 ? -1 : i, places[i] = status;
    report();
    by_byte(N, x, y, seen, (unsigned char *)(status + 1));
    report();
    by_row(N, x, y, seen, places);
    report();
    by_index(N, x, y, seen, status);
    report();
  }
}
