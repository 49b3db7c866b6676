// Reading a field of one struct shows that its other fields exist, but not that the next struct of the array does. The
// guard must not load from that one when the loops never do.
// RUN: %same_output %s
#include <stdio.h>

typedef struct {
  int shift;
  double weight;
} Record;

enum { SIZE = 100, FAR_AWAY = 1 << 27 };

__attribute__((noinline)) static void shift(int n, double limit, const Record *records, double *restrict a) {
  for (int j = 0; j < n; j++)
    for (int i = 1; i < n; i++) {
      a[i * n + j + records[0].shift] += 1;
      if (a[i * n + j] > limit) a[i * n + j + records[FAR_AWAY].shift] *= 2;
    }
}

int main(void) {
  static double a[SIZE * SIZE];
  static volatile int n = SIZE;
  static volatile double limit = 5;
  static Record only;
  Record *volatile records = &only;
  shift(n, limit, records, a);
  printf("%g\n", a[SIZE + 1]);
}
