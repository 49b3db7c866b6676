// RUN: %remarks %s -fopenmp -sluice-parallel | FileCheck %s --implicit-check-not='twin{{.*}} Passed Threads'
// RUN: %same_output %s -fopenmp -sluice-parallel
#include "../Inputs/kernels.h"

// CHECK: shown Passed Threads: runs the loop over 'i' on threads; each has its own copy of
KERNEL(shown) {
  long sum = 5;
  int least = 1000;
  unsigned product = 1;
  FOR(i, 0, n * m) {
    int value = (int)(a[i] * 1000);
    sum -= value;
    least = value < least ? value : least;
    product *= 2u * (unsigned)value + 1;
  }
  show(sum), show(least), show(product);
}

// CHECK: count_bytes Passed Threads: runs the loop over 'i' on threads; each has its own copy of 'counts'
__attribute__((noinline)) void count_bytes(int size, const unsigned char *restrict bytes, int *restrict counts) {
  FOR(i, 0, size) counts[bytes[i]]++;
}

KERNEL(histogram) {
  int counts[256] = {0};
  count_bytes(8 * n * m, (unsigned char *)a, counts);
  FOR(i, 0, 256) b[i] = counts[i];
}

// The terms are whole numbers, so their order cannot show.
// CHECK: reassociated Passed Threads: {{.*}} its own copy of 'sum'
KERNEL(reassociated) {
#pragma clang fp reassociate(on)
  double sum = 0.5;
  FOR(i, 0, n * m) sum += (int)(a[i] * 100);
  show(sum);
}

// CHECK: twin Missed NoThreads: {{.*}} -ffast-math would let its terms be reordered
KERNEL(twin) {
  double sum = 0;
  FOR(i, 0, n * m) sum += a[i];
  show(sum);
}

// The partial sums are used.
KERNEL(twin_scan) {
  long sum = 0;
  FOR(i, 0, n * m) b[i] = sum += (int)(a[i] * 1000);
}

RUN_KERNELS(shown, histogram, reassociated, twin, twin_scan)
