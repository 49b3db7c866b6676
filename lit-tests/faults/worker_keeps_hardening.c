// A loop that moves into a worker function is still the program's code. It must keep the hardening that the build
// asked for, which lives in attributes of the function that it came from.
// REQUIRES: x86-registered-target
// RUN: %sluice --target=x86_64-linux-gnu -O3 -fstack-protector-all -mspeculative-load-hardening \
// RUN:   -mllvm -sluice-parallel -S -emit-llvm %s -o - | FileCheck %s -DWANTED='speculative_load_hardening sspreq'
// RUN: %sluice --target=x86_64-linux-gnu -O3 -fsanitize=safe-stack -mllvm -sluice-parallel -S -emit-llvm %s -o - \
// RUN:   | FileCheck %s -DWANTED=safestack
void product(int n, float *restrict c, const float *restrict a, const float *restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// CHECK: define internal {{.*}}@product.threads({{.*}} #[[WORKER:[0-9]+]]
// CHECK: attributes #[[WORKER]] = {{.*}}[[WANTED]]
