// Calls the function in the test of this name, and checks that both readers of its temporary saw the same values.
#include <stdio.h>

void spread(long n, unsigned amount, const unsigned *x, unsigned *copy, unsigned *sums);

int main(void) {
  enum { N = 1 << 16 };
  static unsigned x[N], copy[N], sums[N + 1];
  for (int i = 0; i < N; i++) x[i] = i + 1;
  for (unsigned amount = 3; amount < 40; amount += 30) {
    int differ = 0;
    spread(N, amount, x, copy, sums);
    for (int i = 0; i < N; i++) differ += sums[i + 1] != 3 * sums[i] + copy[N - 1 - i];
    printf("shift by %u: %d values differ\n", amount, differ);
  }
}
