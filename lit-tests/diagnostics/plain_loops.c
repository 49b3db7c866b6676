// A loop that computes nothing is still checked against the allocation of its function.
// RUN: %sluice -O2 -g -c %s -o %t.o 2>&1 | FileCheck %s
#include <stdlib.h>

char **names(int n, char *name) {
  char **all = malloc(n * sizeof *all);
  // CHECK: plain_loops.c:[[@LINE+1]]:{{.*}} warning: sluice: 'all[i]' needs
  for (int i = 0; i <= n; i++) all[i] = name;
  return all;
}
