// A read of a transient that nothing has written gives a warning, and the whole function stays as it is.
// RUN: %sluice -O3 -g -c %s -o %t.with.o -Rpass=sluice 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %clang -O3 -g -gno-record-command-line -c %s -o %t.plain.o
// RUN: cmp %t.with.o %t.plain.o
// RUN: %sluice -O3 -g -c %s -o %t.o -Rpass=sluice -mllvm -sluice-warnings=false 2>&1 | FileCheck %s --check-prefix=OFF
#include <stdlib.h>

void pause_here(void);

// OFF-NOT: warning:
// OFF: remark:
void sums(int n, const double *in, double *out) {
  double *t = malloc(n * sizeof *t);
  for (int i = 1; i < n; i++) t[i] = in[i];
  // CHECK: unwritten.c:[[@LINE+1]]:{{.*}} warning: sluice: 't[i]' reads t[0] before anything writes there
  for (int i = 0; i < n; i++) out[i] = t[i] + 1;
  free(t);
  pause_here();
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) out[i * n + j] += 1;
}
