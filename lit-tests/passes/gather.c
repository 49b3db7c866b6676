// A filter that scatters its inputs is tiled as one that gathers them, with the terms of each sum in their order.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed Gathered'
// RUN: %same_output %s %wide --enters=line,plane
// RUN: %same_output %s -march=native
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// CHECK-DAG: line Passed Gathered
// CHECK-DAG: line Passed RegisterTile
KERNEL(line) {
  FOR(i, 0, n * 100)
    FOR(k, 0, m) c[i + k] += a[i] * b[k];
}

// CHECK-DAG: plane Passed Gathered
KERNEL(plane) {
  FOR(y, 0, n)
    FOR(x, 0, m)
      FOR(j, 0, 5)
        FOR(i, 0, 5) c[(y + j) * (m + 4) + x + i] += a[y * m + x] * b[j * 5 + i];
}

// Each input is an earlier output.
// CHECK-DAG: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  FOR(i, 0, n)
    FOR(k, 0, m) c[i + k] += c[i] * b[k] / 64;
}

RUN_KERNELS(line, plane, twin)
