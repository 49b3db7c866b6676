// On s390x the caller extends each int argument to 64 bits. A generated call of the thread runtime must say which
// extension it wants, as clang's calls do.
// REQUIRES: systemz-registered-target
// RUN: %sluice --target=s390x-linux-gnu -march=z14 -O3 %if llvm-22 %{ -mllvm -argext-abi-check %} \
// RUN:   -mllvm -sluice-parallel -S %s -o %t.s
// RUN: %sluice --target=s390x-linux-gnu -O3 -mllvm -sluice-parallel -S -emit-llvm %s -o - | FileCheck %s
void product(int n, float *restrict c, const float *restrict a, const float *restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

// CHECK: call void @GOMP_parallel({{.*}}, i32 zeroext {{.*}}, i32 zeroext 0)
