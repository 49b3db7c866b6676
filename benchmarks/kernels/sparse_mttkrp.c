/* The matricized-tensor times Khatri-Rao product on a COO tensor, one rank column at a time. */
#include "kernel.h"

KERNEL void mttkrp(int entries, int rank, const int *i, const int *j, const int *k, const double *value,
                   const double b[][rank], const double c[][rank], double a[restrict][rank]) {
  for (int r = 0; r < rank; r++)
    for (int e = 0; e < entries; e++) a[i[e]][r] += value[e] * b[j[e]][r] * c[k[e]][r];
}

static void run(Trial *trial, const int *size) {
  int entries = size[0], rank = size[1], side = size[2];
  int *index = zeroed(trial, 3 * (size_t)entries, sizeof *index);
  for (int e = 0; e < 3 * entries; e++) index[e] = random_below(trial, side);
  double *value = random_doubles(trial, entries);
  size_t cells = (size_t)side * rank;
  void *a = random_doubles(trial, cells), *b = random_doubles(trial, cells), *c = random_doubles(trial, cells);
  TIMED(trial, mttkrp(entries, rank, index, index + entries, index + 2 * entries, value, b, c, a));
  result_doubles(trial, a, cells);
}

RUN_AT_SIZES(run, {1000000, 32, 5000})
