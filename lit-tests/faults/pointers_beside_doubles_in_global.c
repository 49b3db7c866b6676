// One global record holds an array of pointers and an array of doubles. They are two containers of different types:
// a pointer must not be loaded as a double.
// RUN: %same_output %s
#include <stdio.h>

struct {
  double *row[5], scale[5];
} model;

__attribute__((noinline)) void rescale(int n) {
  for (int c = 0; c < n; c++)
    for (int s = 0; s < 5; s++) model.row[s][c] /= model.scale[s];
}

int main(void) {
  static double cells[5][300];
  volatile int n = 300;
  for (int s = 0; s < 5; s++) {
    model.row[s] = cells[s], model.scale[s] = s + 2;
    for (int c = 0; c < n; c++) cells[s][c] = s + c;
  }
  rescale(n);
  for (int s = 0; s < 5; s++) printf("%a %a\n", cells[s][1], cells[s][299]);
}
