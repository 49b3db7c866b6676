// The four arrays are never alive together, so they share 256 KiB of stack. A rewrite that drops
// their lifetime markers gives each its own place, and the frame no longer fits the thread's stack.
// RUN: %same_output %s --enters
#include <pthread.h>
#include <stdio.h>

// Only an optimized build without ASan overlays arrays.
#if defined __OPTIMIZE__ && !__has_feature(address_sanitizer)
#define STACK_BYTES (448 << 10)
#else
#define STACK_BYTES (4 << 20)
#endif

enum { N = 32768, M = 128 };
static double a[N];
static volatile int size = M;

__attribute__((noinline)) void report(const double *t) { printf("%g\n", t[N - 1]); }

#define STAGE(scale)                                                                                                   \
  {                                                                                                                    \
    double t[N];                                                                                                       \
    for (int j = 0; j < m; j++)                                                                                        \
      for (int i = 0; i < N / M; i++) t[i * m + j] = a[i * m + j] * (scale);                                           \
    report(t);                                                                                                         \
  }

__attribute__((noinline)) void stages(int m) { STAGE(2) STAGE(3) STAGE(5) STAGE(7) }

static void *run(void *unused) {
  for (int i = 0; i < N; i++) a[i] = i;
  stages(size);
  return unused;
}

int main(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_BYTES);
  pthread_attr_setguardsize(&attributes, 2 << 20);
  return pthread_create(&thread, &attributes, run, NULL) || pthread_join(thread, NULL);
}
