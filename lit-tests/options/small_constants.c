// Where constant bounds show that the guard would always take the original code, the function is not touched.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='small Passed'

// CHECK: small Missed NoGain
void small(double a[40][40]) {
  for (int j = 0; j < 40; j++)
    for (int i = 1; i < 40; i++) a[i][j] += a[i - 1][j];
}

// CHECK: large Passed Interchanged
void large(double a[400][400]) {
  for (int j = 0; j < 400; j++)
    for (int i = 1; i < 400; i++) a[i][j] += a[i - 1][j];
}
