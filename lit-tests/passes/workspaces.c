// RUN: %remarks %s -sluice-passes=workspaces | FileCheck %s --implicit-check-not='twin Passed Workspace'
// RUN: %same_output %s --enters -sluice-passes=workspaces,contract
// RUN: %same_output %s
#include "../Inputs/kernels.h"

// Each step fills less of the workspace, so its last values come from all steps.
// CHECK: shown Passed Workspace: {{.*}}'c'
KERNEL(shown) {
  FOR(t, 0, m)
    FOR(i, 0, n - t) {
      c[i * n] = b[i];
      FOR(j, 1, n) c[i * n + j] = a[j * n + i] / (2 + c[i * n + j - 1] * c[i * n + j - 1]);
      for (int j = n - 2; j >= 0; j--) a[j * n + i] = c[i * n + j] + 0.25 * a[(j + 1) * n + i];
    }
}

// A row starts from what the step before has left.
// CHECK: carried_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(carried_twin) {
  FOR(t, 0, m)
    FOR(i, 0, n) {
      FOR(j, 1, n) c[i * n + j] = a[i * n + j];
      FOR(j, 0, n) a[i * n + j] = 0.5 * c[i * n + j];
      c[i * n] = b[t];
    }
}

// An old value can show through a write that does not happen.
// CHECK: conditional_twin Analysis Loops: {{.*}} 0 opaque
KERNEL(conditional_twin) {
  FOR(t, 0, m)
    FOR(i, 0, n) {
      FOR(j, 0, n)
        if (a[i * n + j] > 0) c[i * n + j] = a[i * n + j];
      FOR(j, 0, n) a[i * n + j] = c[i * n + n - 1 - j] - b[t];
    }
}

RUN_KERNELS(shown, carried_twin, conditional_twin)
