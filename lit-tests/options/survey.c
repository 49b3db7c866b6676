// Code that computes nothing on arrays is not even lifted, so it gets no remark. Integer kernels are.
// RUN: %remarks %s | FileCheck %s --implicit-check-not=lengths
#include <stdlib.h>

int lengths(const char *a, const char *b) {
  int count = 0;
  while (*a++) count++;
  while (*b++) count++;
  return count;
}

// CHECK: total Passed Forwarded
int total(int n, const int *a) {
  int *t = malloc(n * sizeof *t), sum = 0;
  for (int i = 0; i < n; i++) t[i] = a[i] + 1;
  for (int i = 0; i < n; i++) sum += t[i];
  free(t);
  return sum;
}

// CHECK: on_the_stack Passed Forwarded
void on_the_stack(const int *a, int *b) {
  int t[4096];
  for (int i = 0; i < 4096; i++) t[i] = a[i] + 1;
  for (int i = 0; i < 4096; i++) b[i] = t[i] * 3;
}

// CHECK: columns Passed Interchanged
int columns(int n, const int *a) {
  int sum = 0;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) sum += a[i * n + j];
  return sum;
}
