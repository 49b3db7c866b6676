// A conditional read needs no mask if the original certainly touches its element, and only then.
// RUN: %sluice -O2 -S -emit-llvm %s -o - -march=x86-64-v3 -mllvm -sluice-force | FileCheck %s
// RUN: %same_output %s %wide --enters=choice,search
// RUN: %same_output %s -march=native
// RUN: %same_output %s -march=x86-64
// REQUIRES: x86_64
#define _DEFAULT_SOURCE
#include "../Inputs/kernels.h"

#include <sys/mman.h>
#include <unistd.h>

// Bytes have no masked load.
// CHECK-LABEL: define {{.*}}@choice(
// CHECK:       load <{{[0-9]+}} x i8>
__attribute__((noinline)) void choice(int n, const unsigned char *restrict now, unsigned char *restrict next) {
  FOR(x, 0, n) {
    int around = 0;
    FOR(dx, -1, 2)
      if (dx) around += now[(x + dx + n) % n];
    next[x] = around == 3 || (now[x] && around == 2);
  }
}

// Each search reads its key in its first step.
// CHECK-LABEL: define {{.*}}@search(
// CHECK:       fcmp {{.*}} <4 x double>
KERNEL(search) {
  FOR(i, 0, n) {
    int k = 0;
    while (k < m && c[k] < 3 * a[i]) k++;
    b[i] = k;
  }
}

// Only the first half of the arrays exists, and the data knows that.
// CHECK-LABEL: define {{.*}}@twin(
// CHECK:       llvm.masked.load
__attribute__((noinline)) void twin(int n, int m, const double *restrict flags, const double *restrict half,
                                    const int *restrict index, double *restrict out) {
  FOR(i, 0, n) {
    double x = flags[i];
    FOR(step, 0, m) x = (x + 1) / (2 + x * x);
    if (flags[i] > 0) x += half[i] + half[index[i]];
    out[i] = x;
  }
}

static UNOPTIMIZED double *before_hole(int count) {
  long page = sysconf(_SC_PAGESIZE), bytes = (count * sizeof(double) / page + 1) * page;
  char *block = mmap(NULL, bytes + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED || mprotect(block + bytes, page, PROT_NONE)) abort();
  return (double *)(block + bytes) - count;
}

UNOPTIMIZED void at_the_edge(int n, int m, double *a, double *b, double *c) {
  if (n < 0) return;
  double flags[MAX_SIZE], *half = memcpy(before_hole(n / 2), a, n / 2 * sizeof *a);
  int index[MAX_SIZE];
  FOR(i, 0, n) flags[i] = i < n / 2 ? a[i] : -1, index[i] = i < n / 2 ? i / 2 : i;
  twin(n, m, flags, half, index, b);
}

UNOPTIMIZED void on_bytes(int n, int m, double *a, double *b, double *c) {
  static unsigned char now[ELEMENTS], next[ELEMENTS];
  FOR(i, 0, n * m) now[i] = (unsigned char)(3 * a[i] + 1) % 3;
  choice(n * m, now, next);
  FOR(i, 0, n * m) b[i] = next[i];
}

RUN_KERNELS(on_bytes, search, at_the_edge)
