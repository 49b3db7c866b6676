// Two planes that take turns are two planes, however many steps there are, so tiles in time pay for large grids.
// RUN: %remarks %s -march=znver3 | FileCheck %s
// REQUIRES: x86_64

// CHECK: steps {{.*}}expected gains{{.*}} {{1.[3-9]|[2-9].[0-9]}} at 4096
void steps(int n, int m, double u[2][n][m], int count) {
  for (int t = 0; t < count; t++)
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < m - 1; j++)
        u[1 - t % 2][i][j] = 0.25 * (u[t % 2][i - 1][j] + u[t % 2][i + 1][j] + u[t % 2][i][j - 1] + u[t % 2][i][j + 1]);
}
