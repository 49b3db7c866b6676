// The points of a clustering run in lanes, each with its own search. The sums that the result picks stay in order, and
// need no inspector, since the result is one of the candidates.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Lanes: {{.*}} over '"'i'"
// RUN: %same_output %s --enters=assign,by_rows %wide
// RUN: %same_output %s -march=native
#include "../Inputs/kernels.h"

#define ASSIGN(name, first, centres)                                                                                   \
  KERNEL(name) {                                                                                                       \
    int features = m / 4, clusters = m / 8;                                                                            \
    FOR(i, 0, n) {                                                                                                     \
      int best = first;                                                                                                \
      double least = 1e30;                                                                                             \
      FOR(j, 0, clusters) {                                                                                            \
        double distance = 0;                                                                                           \
        FOR(f, 0, features) distance += fabs(a[i * features + f] - centres[j * features + f]);                         \
        if (distance < least) least = distance, best = j;                                                              \
      }                                                                                                                \
      FOR(f, 0, features) b[best * features + f] += a[i * features + f];                                               \
    }                                                                                                                  \
  }

// CHECK: assign Passed Lanes: {{.*}} over 'i'
ASSIGN(assign, 0, c)

// Each point moves a centre before the next one looks.
// CHECK: online_twin Analysis Loops: {{.*}} 0 opaque
ASSIGN(online_twin, 0, b)

// With no candidate, the result lies far from their range.
ASSIGN(far_default, (int)(900 * fabs(c[0])) % 500, c)

// CHECK: by_rows Passed Lanes: {{.*}} over 'i'
__attribute__((noinline)) void by_rows(int n, int clusters, int features, double **points, double **centres,
                                       double **sums) {
  FOR(i, 0, n) {
    int best = 0;
    double least = 1e30;
    FOR(j, 0, clusters) {
      double distance = 0;
      FOR(f, 0, features) distance += fabs(points[i][f] - centres[j][f]);
      if (distance < least) least = distance, best = j;
    }
    FOR(f, 0, features) sums[best][f] += points[i][f];
  }
}

// Where the arrays overlap, a sum is a point or a centre. In the second call, only one row of them is.
UNOPTIMIZED void with_tables(int n, int m, double *a, double *b, double *c) {
  static _Alignas(4096) double *points[MAX_SIZE], *centres[MAX_SIZE], *sums[MAX_SIZE];
  FOR(i, 0, MAX_SIZE) points[i] = a + i * 40, centres[i] = c + i * 40, sums[i] = b + i * 40;
  by_rows(n, m / 8, m / 4, points, centres, sums);
  sums[1] = points[n > 0 ? n - 1 : 0] + 1;
  by_rows(n, m / 8, m / 4, points, centres, sums);
}

RUN_KERNELS(assign, online_twin, far_default, with_tables)
