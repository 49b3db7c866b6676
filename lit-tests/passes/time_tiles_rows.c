// Each step takes a new row of a matrix, so tiles of steps would only interleave more streams.
// RUN: %remarks %s -sluice-force -sluice-passes=time-tiles | FileCheck %s --implicit-check-not='Passed TimeTile'

// CHECK: cheapest_path Analysis Loops: {{.*}} 2 exact
int *cheapest_path(int rows, int columns, int **cost, int *from, int *to) {
  for (int t = 0; t < rows; t++) {
    for (int i = 1; i < columns - 1; i++) to[i] = cost[t][i] + (from[i - 1] < from[i + 1] ? from[i - 1] : from[i + 1]);
    int *old = from;
    from = to, to = old;
  }
  return from;
}
