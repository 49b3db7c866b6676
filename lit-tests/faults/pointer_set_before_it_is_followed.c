// *current looks fixed, so the guard loads it and follows it to the sizes. But it is one of the
// slots that the first loop fills: until then it is null, and the overlap must be tested first.
// RUN: %same_output %s
#include <stdio.h>

struct shape {
  int rows, columns;
};

__attribute__((noinline)) void bind_and_sum(int count, struct shape **slots, struct shape *fresh,
                                            struct shape **current, double *a) {
  for (int k = 0; k < count; k++) slots[k] = fresh;
  int rows = (*current)->rows, columns = (*current)->columns;
  for (int j = 0; j < columns; j++)
    for (int i = 1; i < rows; i++) a[i * columns + j] += a[(i - 1) * columns + j];
  for (int k = 0; k < rows; k++) slots[k] = NULL;
}

int main(void) {
  enum { N = 300 };
  static double a[N * N];
  static struct shape square = {N, N}, *slots[N];
  volatile int count = N, chosen = 2;
  for (int i = 0; i < N * N; i++) a[i] = 1;
  bind_and_sum(count, slots, &square, &slots[chosen], a);
  printf("%g %d\n", a[N * N - 1], slots[2] == NULL);
}
