// Where constant bounds show that the guard would always take the original code, the function is not touched.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='small Passed'

// CHECK: small Missed NoGain
void small(double a[4][4]) {
  for (int j = 0; j < 4; j++)
    for (int i = 1; i < 4; i++) a[i][j] += a[i - 1][j];
}

// CHECK: large Passed Interchanged
void large(double a[400][400]) {
  for (int j = 0; j < 400; j++)
    for (int i = 1; i < 400; i++) a[i][j] += a[i - 1][j];
}
