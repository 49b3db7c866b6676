// LLVM is kept from gathering bytes one by one into vectors, only to store them.
// RUN: %sluice -O3 -march=x86-64-v3 -Rpass=loop-vectorize -Rpass=sluice -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not='vectorized loop'
// REQUIRES: x86_64

typedef struct {
  unsigned char r, g, b;
} Pixel;

// CHECK: remark: {{.*}}tile
void turn(long n, long m, const Pixel *in, Pixel *out) {
  for (long y = 0; y < n; y++)
    for (long x = 0; x < m; x++) out[x * n + n - 1 - y] = in[y * m + x];
}
