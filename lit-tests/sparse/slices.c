// Each kind of slice runs, in the default build, and gives the same bits.
// RUN: %remarks %s | FileCheck %s --implicit-check-not='Missed MatrixKept'
// RUN: %same_output %s --enters
// RUN: %same_output %s -march=native
// RUN: %sluice -O2 -mllvm -sluice-trace-entries %s -o %t && %t 2>&1 >/dev/null | FileCheck %s --check-prefix=RUNS
// RUN: %remarks %s -sluice-sparse-bytes=0 | FileCheck %s --check-prefix=OFF --implicit-check-not=Matrix
// RUN: %remarks %s -sluice-passes=fuse | FileCheck %s --check-prefix=OFF --implicit-check-not=Matrix
// RUN: %remarks %s -sluice-passes=sparse -sluice-sparse-bytes=4096 | FileCheck %s --check-prefix=CAPPED
#include "Inputs/matrices.h"

// CHECK: solve Passed MatrixSliced: {{.*}} 'a->value', 'a->column' {{.*}} up to 12 bytes for each entry
// CAPPED: solve Passed MatrixSliced: {{.*}} or 4096 bytes
// OFF: solve Analysis Loops
// RUNS-DAG: solve: bands run
// RUNS-DAG: solve: blocks run
// RUNS-DAG: solve: wide blocks run
// RUNS-DAG: solve: squares run
// RUNS-DAG: solve: lists run
// RUNS-DAG: solve: single rows run
SOLVER(solve) {
  FOR(s, 0, steps) {
    MULTIPLY(a, x, y);
    RELAX(a, x, y);
  }
}

RUN_SOLVERS(solve)
