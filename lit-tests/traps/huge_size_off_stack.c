// RUN: %same_output %s

// t never escapes and is freed on every path, but moving it to the stack without a small size limit is
// wrong: it reaches 18 MB on the main thread and 720 KB on a thread that has a 256 KB stack.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static int opaque(int v) {
  volatile int x = v;
  return x;
}

__attribute__((noinline)) double mirrored(int n) {
  if (n <= 0) return 0;
  double *t = malloc(sizeof *t * n * n), v = 0.3, s = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) t[i * n + j] = v = v * 0.999 + (i ^ j);
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) s += t[i * n + j] * t[(n - 1 - i) * n + j];
  free(t);
  return s;
}

static void *worker(void *result) {
  *(double *)result = mirrored(opaque(300));
  return NULL;
}

int main(void) {
  const int sizes[] = {-1, 0, 1, 16, 150, 1500};
  for (int k = 0; k < 6; k++) printf("%a\n", mirrored(opaque(sizes[k])));
  pthread_attr_t attr;
  pthread_t thread;
  double result;
  if (pthread_attr_init(&attr) || pthread_attr_setstacksize(&attr, 256 << 10)) return 1;
  if (pthread_create(&thread, &attr, worker, &result) || pthread_join(thread, NULL)) return 1;
  pthread_attr_destroy(&attr);
  printf("%a\n", result);
}
