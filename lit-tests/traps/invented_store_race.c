// RUN: %same_output %s

// Turning the conditional stores into load-select-store races with the thread that owns the other
// elements. A run on read-only data that selects nothing makes an invented store fault every time.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static int opaque(int v) {
  volatile int x = v;
  return x;
}
static void show(const char *tag, const void *p, size_t bytes) {
  unsigned long long h = 14695981039346656037u;
  for (size_t i = 0; i < bytes; i++) h = (h ^ ((const unsigned char *)p)[i]) * 1099511628211u;
  printf("%s %016llx\n", tag, h);
}

enum { N = 160, S = N * N, ROUNDS = 60 };
static int cells[S], owner[S], totals[2];
static const int frozen[S] = {1, 2, 3};

__attribute__((noinline)) void bump_owned(int n, int me, int *restrict a, int *restrict total,
                                          const int *restrict who) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (who[i * n + j] == me) {
        a[i * n + j] += i + j;
        *total += 1;
      }
}

static void *worker(void *total) {
  int me = (int)((int *)total - totals);
  for (int r = 0; r < ROUNDS; r++) {
    bump_owned(opaque(N), me, cells, total, owner);
    bump_owned(opaque(N), opaque(2), cells, &totals[1 - me], owner);
  }
  return NULL;
}

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < S; i++) owner[i] = (i * 2654435761u) >> 31;
  for (int k = 0; k < 2; k++)
    if (pthread_create(&threads[k], NULL, worker, &totals[k])) return 1;
  for (int k = 0; k < 2; k++) pthread_join(threads[k], NULL);
  int *volatile read_only = (int *)frozen;
  for (int k = 0; k < 4; k++) bump_owned(opaque(k ? 2 - k : N), opaque(2), read_only, read_only + S - 1, owner);
  printf("%d %d ", totals[0], totals[1]);
  show("cells", cells, sizeof cells);
}
