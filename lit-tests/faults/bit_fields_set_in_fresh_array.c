// Setting a bit-field loads the word around it, which looks like a read of memory that nothing has
// written. The old bits are never used, so a warning is false, and breaks this build.
// RUN: %same_output %s -Werror
#include <stdio.h>
#include <stdlib.h>

struct entry {
  unsigned kind : 4, weight : 10;
};

__attribute__((noinline)) void classify(int n, const int *in, int *out) {
  struct entry *t = malloc(n * sizeof *t);
  for (int i = 0; i < n; i++) {
    t[i].kind = in[i] & 15;
    t[i].weight = in[i] >> 4;
  }
  for (int i = 0; i < n; i++) out[i] = t[i].kind * t[n - 1 - i].weight;
  free(t);
}

int main(void) {
  enum { N = 1000 };
  static int in[N], out[N];
  volatile int n = N;
  for (int i = 0; i < N; i++) in[i] = i * 37;
  classify(n, in, out);
  printf("%d %d\n", out[1], out[N / 2]);
}
