// Remarks of each kind stand at the user's line, and reach the optimization record under their names.
// RUN: %sluice -O3 -g -c %s -o %t.o -fsave-optimization-record -foptimization-record-file=%t.yaml \
// RUN:   -foptimization-record-passes=sluice -Rpass=sluice -Rpass-missed=sluice -Rpass-analysis=sluice 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=RECORD < %t.yaml

void observe(double *);

// RECORD: --- !Passed
// RECORD-NEXT: Pass: sluice
// RECORD-NEXT: Name: Interchanged
void columns(int n, const double *in, double *out) {
  // CHECK: record.c:[[@LINE+1]]:3: remark: made the loop over 'j' the innermost [-Rpass=sluice]
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) out[i * n + j] = in[i * n + j] + 1;
  // CHECK: remark: loops in 'columns': 2 exact, {{.*}} [-Rpass-analysis=sluice]
  // RECORD: Name: Loops
}

// RECORD: Name: OpaqueCall
void watched(int n, double *a) {
  // CHECK: record.c:[[@LINE+1]]:3: remark: {{.*}} call with unknown effects ('observe') at line [[@LINE+4]]; define the
  for (int t = 0; t < n; t++) {
    for (int i = 0; i < n; i++)
      for (int j = 0; j < n; j++) a[i * n + j] += 1;
    observe(a);
  }
}

// RECORD: Name: FunctionSkipped
// CHECK: remark: 'opted_out' left alone: it is annotated sluice.off
__attribute__((annotate("sluice.off"))) void opted_out(int n, double *a) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) a[i * n + j] += 1;
}
