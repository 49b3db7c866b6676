// Inlining the helper shows its loops to the graph, but its 32 KiB array then lies in every frame of
// the recursion instead of once at the top of the stack. Under recursion, no stack may be added.
// RUN: %same_output %s
#include <pthread.h>
#include <stdio.h>

enum { N = 64, DEPTH = 1000 };
static double a[N * N];
static volatile int size = N;

static double sample(int seed) {
  volatile double table[4096];
  table[seed & 4095] = seed;
  return table[seed & 4095];
}

double descend(int depth, int n) {
  if (!depth) return 0;
  double step = sample(depth);
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) a[i * n + j] = a[(i - 1) * n + j] * 0.5 + step;
  double below = descend(depth - 1, n);
  return below * 0.5 + a[depth];
}

static void *run(void *unused) {
  printf("%g\n", descend(DEPTH, size));
  return unused;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 1 << 20);
  pthread_attr_setguardsize(&attributes, 1 << 20);
  return pthread_create(&thread, &attributes, run, NULL) || pthread_join(thread, NULL);
}
