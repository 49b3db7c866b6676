// A table that is updated from itself runs in vectors, unless it reads what it has just written.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin{{.*}} Passed Lanes'
// RUN: %same_output %s --enters=knapsack,coins,gradient %wide
#define LARGE_SIZE 200, 3000, 200 * 3000
#include "../Inputs/kernels.h"

static UNOPTIMIZED const int *weights(void) {
  static int list[256];
  FOR(i, 0, 256) list[i] = i * 37 % 90;
  return list;
}

// CHECK-DAG: knapsack Passed Lanes: {{.*}} if they read none of each other's results
KERNEL(knapsack) {
  const int *weight = weights();
  unsigned *best = (unsigned *)b;
  FOR(i, 0, n)
    for (int w = m; w >= weight[i]; w--) best[w] = (best[w] ^ best[w - weight[i]]) + 3;
}

// Here the small distances go to the original code.
// CHECK-DAG: coins Passed Lanes: {{.*}} if they read none of each other's results
KERNEL(coins) {
  const int *coin = weights();
  float *ways = (float *)b;
  FOR(j, 0, m) ways[j] = (float)j;
  FOR(i, 0, n) {
    int value = coin[i & 255];
    FOR(w, value, m) ways[w] = (ways[w] + ways[w - value]) / 2.5f + 1;
  }
}

KERNEL(twin_of_coins) {
  FOR(i, 0, n)
    FOR(w, 1, m) b[w] = (b[w] + b[w - 1]) / 2.5;
}

// The sums along the rows run in lanes, and the updates of the gradient follow in their order.
// CHECK-DAG: gradient Passed Lanes
KERNEL(gradient) {
  FOR(i, 0, n) {
    double error = -1;
    FOR(j, 0, m) error += a[i * m + j] * b[j];
    FOR(j, 0, m) c[j] += error * a[i * m + j];
  }
}

RUN_KERNELS(knapsack, coins, twin_of_coins, gradient)
