// RUN: %sluice -O3 -g -mllvm -sluice-trace-guards %s -o %t
// RUN: %t 140 0 2>&1 | count 0
// RUN: %t 140 1 2>&1 | FileCheck %s --check-prefix OVERLAP --implicit-check-not=sluice:
// RUN: %t 2 0 2>&1 | FileCheck %s --check-prefix SMALL --implicit-check-not=sluice:
#include "../Inputs/kernels.h"

// Each guard speaks once, although the kernel runs twice.
// OVERLAP: sluice: {{.*}}guard.c:{{[0-9]+}}: '{{a|b}}' overlaps '{{a|b}}'
// SMALL: sluice: {{.*}}guard.c:{{[0-9]+}}: there is too little work
KERNEL(columns) {
  FOR(j, 0, m)
    FOR(i, 0, n) b[i * m + j] += a[i * m + j];
}

int main(int count, char **words) {
  static double memory[2 * ELEMENTS];
  int size = atoi(words[1]), overlaps = atoi(words[2]);
  columns(size, size, memory, memory + (overlaps ? 1 : ELEMENTS), NULL);
  columns(size, size, memory, memory + (overlaps ? 1 : ELEMENTS), NULL);
}
