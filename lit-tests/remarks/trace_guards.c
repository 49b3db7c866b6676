// With -sluice-trace-guards, the program says once why a guard took the fallback.
// RUN: %sluice -O3 -g %s -o %t -mllvm -sluice-trace-guards -mllvm -sluice-skip=main
// RUN: %t 2>&1 | FileCheck %s --check-prefix=APART --implicit-check-not=sluice:
// RUN: %t same 2>&1 | FileCheck %s --check-prefix=SAME --implicit-check-not=sluice:
// RUN: %t tiny 2>&1 | FileCheck %s --check-prefix=TINY --implicit-check-not=sluice:
// RUN: %sluice -O3 -g %s -o %t.quiet && %t.quiet same 2>&1 | FileCheck %s --check-prefix=APART --implicit-check-not=sluice:
#include <stdio.h>

// SAME: sluice: {{.*}}trace_guards.c:{{[0-9]+}}: '{{in|out}}' overlaps '{{in|out}}'
// TINY: sluice: {{.*}}trace_guards.c:[[@LINE+2]]: there is too little work
__attribute__((noinline)) void columns(int n, const double *in, double *out) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) out[i * n + j] = in[i * n + j] + 1;
}

static double a[300 * 300], b[300 * 300];

// APART: done
int main(int argc, char **argv) {
  char mode = argc > 1 ? argv[1][0] : 0;
  for (int round = 0; round < 3; round++) columns(mode == 't' ? 3 : 200, a, mode == 's' ? a + 1 : b);
  puts("done");
}
