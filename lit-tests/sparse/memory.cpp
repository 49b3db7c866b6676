// What the copy takes, and that it is given back. The linker leads the calls of malloc and free here.
// RUN: %clangxx -O0 -DCOUNTER -c %s -o %t.counter.o
// RUN: %sluicexx -O2 %s %t.counter.o -Wl,--wrap=malloc,--wrap=free -o %t && %t | FileCheck %s
// RUN: %sluicexx -O2 -mllvm -sluice-sparse-bytes=100000 %s %t.counter.o -Wl,--wrap=malloc,--wrap=free -o %t
// RUN: %t | FileCheck %s --check-prefix=CAPPED
#include <stddef.h>

extern "C" {
extern long calls, alive, bytes, failing_call;
}

#ifdef COUNTER
extern "C" {
long calls, alive, bytes, failing_call;
// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size);
void __real_free(void *block);

void *__wrap_malloc(size_t size) {
  if (++calls == failing_call) return nullptr;
  alive++, bytes += (long)size;
  return __real_malloc(size);
}

void __wrap_free(void *block) {
  alive -= block != nullptr;
  __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)
}
#else
#include "Inputs/matrices.h"

static UNOPTIMIZED void give_up() { throw 1; }

SOLVER(plain) {
  FOR(s, 0, steps) MULTIPLY(a, x, y);
}

SOLVER(twice) {
  FOR(s, 0, steps) {
    MULTIPLY(a, x, y);
    if (s > 2000) return;
    MULTIPLY(a, y, x);
  }
}

SOLVER(throws) {
  for (int s = 0;; s++) {
    MULTIPLY(a, x, y);
    if (s == steps) give_up();
  }
}

SOLVER(new_values) {
  FOR(round, 0, 3) {
    FOR(s, 0, steps) MULTIPLY(a, x, y);
    FOR(k, 0, a->start[a->n]) a->value[k] += 1;
  }
}

static UNOPTIMIZED void measure(const char *name, Solver *solver, Kind kind, int steps, int failing) {
  enum { ROWS = 5000 };
  static double x[2 * ROWS];
  Matrix a = make_matrix(kind, ROWS);
  FOR(i, 0, 2 * ROWS) x[i] = i % 7;
  calls = alive = bytes = 0, failing_call = failing;
  try {
    solver(&a, steps, x, x + ROWS);
  } catch (int) {
    printf("caught, ");
  }
  failing_call = 0;
  printf("%s: %ld calls, %ld left, %s, result %llx\n", name, calls, alive,
         bytes > 1.5 * (12.0 * a.start[ROWS] + 4 * ROWS) ? "too large" : "small", mix(0, x, 2 * ROWS));
}

UNOPTIMIZED int main() {
  // CHECK: short: 0 calls
  measure("short", plain, SHORT_ROWS, 5, 0);
  // CHECK: long: 2 calls, 0 left, small, result [[RESULT:.*]]
  // CAPPED: long: 1 calls, 0 left
  measure("long", plain, SHORT_ROWS, 200, 0);
  // CHECK: no plan: 1 calls, 0 left, small, result [[RESULT]]
  measure("no plan", plain, SHORT_ROWS, 200, 1);
  // CHECK: no copy: 2 calls, 0 left, small, result [[RESULT]]
  measure("no copy", plain, SHORT_ROWS, 200, 2);
  // CHECK: shared: 2 calls, 0 left, small
  measure("shared", twice, BANDED, 200, 0);
  // CHECK: caught, thrown: 2 calls, 0 left, small
  measure("thrown", throws, BLOCKS_OF_3, 200, 0);
  // CHECK: same structure: 2 calls, 0 left, small
  measure("same structure", new_values, LONG_ROWS, 100, 0);
}
#endif
