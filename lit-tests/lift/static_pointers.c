// Static pointers that only hold blocks of their own need no check of overlap.
// RUN: %sluice -O2 -g %s -o %t -mllvm -sluice-trace-guards -mllvm -sluice-skip=main && %t 2>&1 | FileCheck %s
// RUN: %sluice -O2 -S -emit-llvm %s -o - -mllvm -sluice-skip=main | FileCheck %s --check-prefix=IR
// RUN: %same_output %s --enters=owned
#include <stdio.h>
#include <stdlib.h>

static int n;
static double *in, *out, *first, *second, *shifted;

#define COLUMNS(name, to, from)                                                                                        \
  __attribute__((noinline)) void name(void) {                                                                          \
    for (int j = 0; j < n; j++)                                                                                        \
      for (int i = 0; i < n; i++) to[i * n + j] = from[i * n + j] + j;                                                 \
  }

// IR-LABEL: define {{.*}} @owned
// IR-NOT: ptrtoint
// IR: {{^}}}
COLUMNS(owned, out, in)

// CHECK-NOT: 'in'
// CHECK: 'first{{.*}}' overlaps 'shifted
COLUMNS(shifted_twin, shifted, first)

// IR-LABEL: define {{.*}} @same_block_twin
// IR: ptrtoint
COLUMNS(same_block_twin, second, first)

int main(int argc, char **argv) {
  n = 99 + argc;
  in = calloc(n * n, sizeof *in), out = calloc(n * n, sizeof *out);
  first = second = calloc(n * n + 1, sizeof *first);
  shifted = first + 1;
  owned(), shifted_twin(), same_block_twin();
  printf("%g %g\n", out[n * n - 1], first[n * n - 1]);
}
