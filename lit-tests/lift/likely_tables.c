// A table of offsets that its file never writes is taken to keep its values. The guard notices if another file does.
// RUN: %clang -O2 -DOTHER_FILE -c %s -o %t.other.o
// RUN: %same_output %s %t.other.o --enters=spread %wide
// RUN: %sluice -O2 -g %wide -Rpass=sluice -mllvm -sluice-trace-guards %s %t.other.o -o %t 2>&1 | FileCheck %s
// RUN: %t 2>&1 >/dev/null | FileCheck %s --check-prefix=TRACE
#ifdef OTHER_FILE
extern int across[];

int *exposed(void) { return across; }
#else
#include <stdio.h>

enum { SIDE = 200 };

int down[] = {-1, 0, 0, 1}, across[] = {0, -1, 1, 0};
int *exposed(void);

// CHECK: whose neighbours are fixed
// TRACE: a table of offsets has changed
__attribute__((noinline)) void spread(int n, int m, const unsigned char *from, unsigned char *to) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) {
      int sum = 0;
      for (int k = 0; k < 4; k++) {
        int y = i + down[k], x = j + across[k];
        if (y >= 0 && y < n && x >= 0 && x < m) sum += from[y * m + x];
      }
      to[i * m + j] = (unsigned char)(sum / 4);
    }
}

static unsigned char from[SIDE * SIDE], to[SIDE * SIDE];

static __attribute__((optnone, noinline)) void run(int side) {
  unsigned hash = 0;
  for (int i = 0; i < SIDE * SIDE; i++) from[i] = (unsigned char)(i * 37 % 251);
  spread(side, side, from, to);
  for (int i = 0; i < SIDE * SIDE; i++) hash = hash * 31 + to[i];
  printf("%u\n", hash);
}

int main(void) {
  run(SIDE);
  exposed()[3] = 2;
  run(SIDE);
  return 0;
}
#endif
