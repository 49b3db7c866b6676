// LLVM cannot test an array that data indexes for overlap, so the original is scalar even where gathers are cheap.
// RUN: %remarks %s -march=znver4 | FileCheck %s
// REQUIRES: x86_64

// CHECK: donors {{.*}}expected gains{{.*}} {{[2-9]}}.{{[0-9]}} at 256
void donors(int n, const double *flow, const double *volume, const double *density, double *flux) {
  for (int i = 1; i < n - 2; i++) {
    int donor = flow[i] > 0 ? i : i + 1, upwind = flow[i] > 0 ? i - 1 : i + 2;
    flux[i] = flow[i] / volume[donor] * (density[donor] - density[upwind]) / (1 + density[upwind] / volume[upwind]);
  }
}
