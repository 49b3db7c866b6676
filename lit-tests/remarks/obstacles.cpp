// Remarks use the source's names, name the obstacle that is there, and skip no nest. Asking changes no byte.
// RUN: %remarks %s | FileCheck %s --implicit-check-not=llvm. --implicit-check-not="'_Z" \
// RUN:   --implicit-check-not="', which nothing reads"
// RUN: %sluicexx -O3 -c %s -o %t.quiet.o && %sluicexx -O3 -c %s -o %t.asked.o -Rpass-missed=sluice 2> /dev/null
// RUN: cmp %t.quiet.o %t.asked.o
#include <iterator>
#include <vector>

#define COLUMNS(statement)                                                                                             \
  for (int j = 0; j < n; j++)                                                                                          \
    for (int i = 0; i < n; i++) statement

namespace grid {
float field[512][512];
}

extern "C" {
// CHECK: in_namespace Missed InterchangeBlocked: {{.*}} 'field'
void in_namespace() {
  for (int j = 1; j < 512; j++)
    for (int i = 0; i < 511; i++) grid::field[i][j] += grid::field[i + 1][j - 1];
}

// CHECK: by_iterator Analysis Update: 'values.data'
// CHECK: by_iterator Analysis Loops: {{.*}} 0 opaque
void by_iterator(int n, std::vector<float> &values) { COLUMNS(std::next(values.begin(), i * n)[j] *= 2); }

// CHECK: zero_fill Passed DeadDataflow: {{.*}} 'squares.data' here, whose values are never used
void zero_fill(int n, const float *x, float *y) {
  std::vector<float> squares(n);
  for (int i = 0; i < n; i++) squares[i] = x[i] * x[i];
  for (int i = 0; i < n; i++) y[i] = squares[i] + 1;
}

__attribute__((noinline)) void kept_out(float *cell) { *cell /= 2; }
__attribute__((weak)) void replaceable(float *cell) { *cell /= 3; }
void elsewhere(float *);

// CHECK: calls_noinline Missed OpaqueCall: {{.*}} noinline function ('kept_out') {{.*}} remove that attribute
void calls_noinline(int n, float *a) { COLUMNS(kept_out(a + i * n + j)); }

// CHECK: calls_weak Missed OpaqueCall: {{.*}} the linker may replace
void calls_weak(int n, float *a) { COLUMNS(replaceable(a + i * n + j)); }

// CHECK: calls_declared Missed OpaqueCall: {{.*}}('elsewhere') {{.*}} define the callee in this file
void calls_declared(int n, float *a) { COLUMNS(elsewhere(a + i * n + j)); }

// CHECK: calls_assembly Missed OpaqueCall: {{.*}} inline assembly
void calls_assembly(int n, float *a) { COLUMNS(asm volatile("" : "+m"(a[i * n + j]))); }

// CHECK: reads_clock Missed UnsupportedInstruction: {{.*}}('readcyclecounter')
void reads_clock(int n, float *a) { COLUMNS(a[i * n + j] += __builtin_readcyclecounter()); }

// CHECK: always_overlaps Missed GuardFails: {{.*}} overlaps
void always_overlaps(int n, char *memory) {
  COLUMNS(((float *)memory)[i * n + j] += ((unsigned char *)memory)[i * n + j]);
}
}
