// Passing the floating-point mode to the workers takes the target's own instructions, and no call of the math library.
// REQUIRES: x86-registered-target, aarch64-registered-target, riscv-registered-target, powerpc-registered-target
// DEFINE: %{compile} = %sluice -O2 -mllvm -sluice-parallel -S %s -o -
// RUN: %{compile} --target=i686-linux-gnu -msse2 | FileCheck %s -DSETS=ldmxcsr --implicit-check-not=feset
// RUN: %{compile} --target=x86_64-apple-macos | FileCheck %s -DSETS=ldmxcsr --implicit-check-not=feset
// RUN: %{compile} --target=aarch64-linux-gnu | FileCheck %s -DSETS=FPCR, --implicit-check-not=feset
// RUN: %{compile} --target=powerpc64le-linux-gnu | FileCheck %s -DSETS=mtfsf --implicit-check-not=feset
// LLVM 19 has no such instructions for RISC-V.
// RUN: %{compile} --target=riscv64-linux-gnu > %t.s && FileCheck %s --check-prefix=FORKS --implicit-check-not=feset < %t.s
// RUN: %if llvm-22 %{ FileCheck %s -DSETS=fscsr < %t.s %}

// FORKS: GOMP_parallel
// CHECK: decay.mode:
// CHECK: [[SETS]]
void decay(int n, const float *restrict a, float *restrict b) {
  for (int i = 0; i < n; i++)
    for (int j = 1; j < n; j++) b[i * n + j] = (a[i * n + j] + b[i * n + j - 1]) * 0.125f;
}
