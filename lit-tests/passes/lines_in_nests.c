// Two loops over the same long arrays fuse. Deep in a nest they walk short lines, which are in the cache already.
// RUN: %remarks %s -sluice-passes=fuse | FileCheck %s --implicit-check-not='deep Passed Fused'
void unknown(void);

static inline void both(int n, double *restrict a, double *restrict b, const double *restrict c) {
  for (int i = 0; i < n; i++) a[i] = a[i] + c[i];
  for (int i = 0; i < n; i++) b[i] = b[i] * a[i];
}

// CHECK: shallow Passed Fused
void shallow(int n, int steps, double *restrict a, double *restrict b, const double *restrict c) {
  for (int step = 0; step < steps; step++) unknown(), both(n, a, b, c);
}

// CHECK: deep Analysis Loops: {{.*}} 2 exact
void deep(int n, int steps, double *restrict a, double *restrict b, const double *restrict c) {
  for (int row = 0; row < steps; row++)
    for (int column = 0; column < steps; column++) unknown(), both(n, a, b, c);
}
