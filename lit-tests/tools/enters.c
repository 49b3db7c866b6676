// With --enters, a run test fails unless the program gets past a guard.
// RUN: %same_output %s --enters -DSIZE=300
// RUN: %same_output %s --enters=columns -DSIZE=300
// RUN: not %same_output %s --enters -DSIZE=3 2>&1 | FileCheck %s --check-prefix=SMALL
// RUN: not %same_output %s --enters=columns,other -DSIZE=300 2>&1 | FileCheck %s --check-prefix=NAMED
// RUN: not %same_output %s --enters -DSIZE=300 -sluice-skip=columns 2>&1 | FileCheck %s --check-prefix=NONE
#include <stdio.h>

// SMALL: there is too little work
// SMALL: never runs the new code of columns
// NAMED: never runs the new code of other
// NONE: rewrites no function
__attribute__((noinline)) void columns(int n, double *a) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) a[i * n + j] += a[(i - 1) * n + j] + 1;
}

int main(void) {
  static double a[SIZE * SIZE];
  volatile int n = SIZE;
  columns(n, a);
  printf("%g\n", a[SIZE * SIZE - 1]);
}
