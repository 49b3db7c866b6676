// A `const` function touches no memory, but may still answer for the thread that calls it, as pthread_self does. A
// loop that calls one cannot be handed to other threads.
// REQUIRES: openmp
// RUN: %remarks %s -fopenmp -sluice-parallel -sluice-only=claim$ | FileCheck %s --implicit-check-not='Passed Threads'
// RUN: env OMP_NUM_THREADS=4 %same_output %s -fopenmp -sluice-parallel
#include <pthread.h>
#include <stdio.h>

enum { N = 1 << 22 };
static float demand[N];
static pthread_t owner[N];

__attribute__((const, noinline)) pthread_t claimant(int cell) { return cell < 0 ? 0 : pthread_self(); }

__attribute__((noinline)) void claim(int n, const float *restrict demand, pthread_t *restrict owner) {
  for (int i = 0; i < n; i++)
    if (demand[i] / 3 > 1) owner[i] = claimant(i);
}

int main(void) {
  volatile int n = N;
  int foreign = 0;
  for (int i = 0; i < N; i++) demand[i] = 4 + i % 5;
  for (int round = 0; round < 4; round++) {
    claim(n, demand, owner);
    for (int i = 0; i < N; i++) foreign |= !pthread_equal(owner[i], pthread_self());
  }
  puts(foreign ? "some cells belong to another thread" : "all cells belong to the caller");
}

// CHECK: claim Analysis Loops: {{.*}} 0 opaque
