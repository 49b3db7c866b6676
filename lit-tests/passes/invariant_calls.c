// RUN: %remarks %s -sluice-passes=invariant-calls | FileCheck %s --implicit-check-not='twin Passed InvariantCall'
// RUN: %same_output %s --enters -sluice-passes=invariant-calls
#include "../Inputs/kernels.h"

// With m = 0 the call sets errno, but only if the loop runs.
// CHECK: shown Passed InvariantCall: calls log once
KERNEL(shown) {
  FOR(i, 0, n) b[i] = a[i] / log(m);
}

// The argument changes.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n) b[i] = a[i] / log(m + i);
}

RUN_KERNELS(shown, twin)
