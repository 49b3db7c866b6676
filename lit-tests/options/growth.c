// LLVM must compile what Sluice generates. Once a function has grown by its share, its other regions stay.
// RUN: %remarks %s | FileCheck %s
// CHECK-DAG: many Passed RegisterTile
// CHECK-DAG: many Missed BudgetSpent

void unknown(void);

#define FOUR_TIMES(code) code code code code
#define FOR(i) for (int i = 0; i < n; i++)

void many(int n, const double *a, const double *b, double *c) {
  FOUR_TIMES(FOUR_TIMES(FOUR_TIMES(FOR(i) FOR(j) FOR(k) c[i * n + j] += a[i * n + k] * b[k * n + j]; unknown();)))
}
