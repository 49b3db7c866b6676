// The model weighs a rewrite against what LLVM makes of the original, shape by shape.
// RUN: %remarks %s -march=x86-64-v3 -sluice-skip=main | FileCheck %s --implicit-check-not='twin Passed'
// RUN: %sluice -O3 -g %s -o %t -mllvm -sluice-trace-guards -mllvm -sluice-only=product
// RUN: %t 100 100 100 2>&1 | count 0
// RUN: %t 1 1 100000 2>&1 | FileCheck %s --check-prefix=DECLINED
// RUN: %t 2 2 2 2>&1 | FileCheck %s --check-prefix=DECLINED
#include <stdlib.h>

// Much work is not enough: one sum leaves a register tile nearly empty.
// CHECK: product Passed RegisterTile
// DECLINED: there is too little work
__attribute__((noinline)) void product(int n, int m, int depth, const float *a, const float *b, float *c) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      float sum = 0;
      for (int k = 0; k < depth; k++) sum += a[i * depth + k] * b[k * m + j];
      c[i * m + j] = sum;
    }
}

// CHECK: fills_and_scales Passed
void fills_and_scales(int n, const float *in, float *out) {
  float *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) t[i] = in[i] + 1;
  for (int i = 0; i < n; i++) out[i] = 2 * t[i];
  free(t);
}

// Moved into the serial sum, the divisions would lose their vectors.
// CHECK: serial_sum_twin Analysis Loops: {{.*}} 0 opaque
float serial_sum_twin(const float *in) {
  float t[512], sum = 0;
  for (int i = 0; i < 512; i++) t[i] = 1 / (in[i] + 1) / (in[i] + 2) / (in[i] + 3) / (in[i] + 4) / (in[i] + 5);
  for (int i = 0; i < 512; i++) sum += t[i];
  return sum;
}

int main(int argc, char **argv) {
  int n = atoi(argv[1]), m = atoi(argv[2]), depth = atoi(argv[3]);
  product(n, m, depth, calloc(n * depth, sizeof(float)), calloc(depth * m, sizeof(float)),
          calloc(n * m, sizeof(float)));
}
