// RUN: %sluicexx -O2 -g -Rpass=sluice %s -DCOUNTS -Wl,--wrap=_Znwm,--wrap=_ZdlPv -o %t 2>&1 | FileCheck %s --implicit-check-not='from one step'
// RUN: %t | FileCheck %s --check-prefix=COUNT
// RUN: %same_output %s
#include <cstdio>
#include <cstdlib>
#include <vector>

#define STEP __attribute__((noinline))

static volatile int made, freed;
#ifdef COUNTS
extern "C" void *__wrap__Znwm(size_t size) { return made = made + 1, malloc(size); }
extern "C" void __wrap__ZdlPv(void *block) { freed = freed + (block != nullptr), free(block); }
#endif

static double field[5000], *taken;

STEP static void shuffle(int n, double *buffer) {
  for (int i = 0; i < n; i++) buffer[i] += field[i] + i;
  for (int i = 0; i < n; i++) field[i] = buffer[int(field[i] + i) % n] / 2;
}

STEP void zeroed(int n) {
  auto *buffer = static_cast<double *>(calloc(n, sizeof(double)));
  shuffle(n, buffer);
  free(buffer);
}

STEP void two_deep(int n) { zeroed(n), zeroed(n / 2); }

// At times the buffer gets another owner.
STEP void given_away(int n) {
  auto *buffer = static_cast<double *>(calloc(n, sizeof(double)));
  shuffle(n, buffer);
  if (n % 3)
    free(buffer);
  else
    free(taken), taken = buffer;
}

STEP void recursive(int n) {
  auto *buffer = static_cast<double *>(calloc(n, sizeof(double)));
  shuffle(n, buffer);
  for (int k = 0; k < 2 && n > 100; k++) recursive(n / 3);
  shuffle(n, buffer);
  free(buffer);
}

STEP void in_c(int steps) {
  // CHECK: buffers.cpp:[[#@LINE+1]]:{{.*}} keeps 4 buffers from one step
  for (int s = 0; s < steps; s++) two_deep(1000 + s * 700 % 4000), given_away(1000 + s), recursive(900);
}

STEP void throws(int n, int step) {
  std::vector<double> buffer(n);
  shuffle(n, buffer.data());
  if (step == 7) throw step;
}

STEP void with_vectors(int steps) {
  // CHECK: buffers.cpp:[[#@LINE+1]]:{{.*}} keeps 1 buffer from one step
  for (int s = 0; s < steps; s++) throws(steps * 100, s);
}

int main(int count, char **) {
  in_c(20 + count);
  try {
    with_vectors(20 + count);
  } catch (int) {
  }
  double sum = taken[1];
  for (double value : field) sum += value;
  // COUNT: 1 made, 1 freed
  printf("%a, %d made, %d freed\n", sum, made, freed);
}
