// Records that hold small arrays, rows or sizes beside other fields.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s
// RUN: %same_output %s %wide --enters=label,fire,shift,layer
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

#define APART extern "C" __attribute__((noinline)) void

struct Point {
  double place[4];
  int label;
};

// The labels lie between the places, and never on them.
// CHECK: label Passed Lanes
APART label(int n, int m, Point *points, const double (*centres)[4]) {
  FOR(i, 0, n) {
    double least = 1e9;
    int nearest = 0;
    FOR(k, 0, m) {
      double distance = 0;
      FOR(f, 0, 4) distance += (points[i].place[f] - centres[k][f]) * (points[i].place[f] - centres[k][f]);
      if (distance < least) least = distance, nearest = k;
    }
    points[i].label = nearest;
  }
}

// Here a byte does lie on a later number.
// CHECK: twin_of_label Analysis Loops
KERNEL(twin_of_label) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(k, 0, m)
      FOR(f, 0, 4) sum += a[5 * i + f] * c[k];
    ((unsigned char *)a)[40 * i + 42] = sum > 0;
    b[i] = sum;
  }
}

struct Neuron {
  double *weights, output;
};

// To write one field leaves the table of rows in the other as it is.
// CHECK: fire Passed Lanes
APART fire(int n, int m, Neuron *neurons, const double *inputs) {
  FOR(i, 0, n) {
    double sum = 0;
    FOR(j, 0, m) sum += neurons[i].weights[j] * inputs[j];
    neurons[i].output = sum;
  }
}

// CHECK: twin_of_fire Analysis Loops: {{.*}} 1 opaque
APART twin_of_fire(int n, int m, Neuron *neurons, const double *inputs) {
  FOR(i, 1, n) {
    double sum = 0;
    FOR(j, 0, m) sum += neurons[i - 1].weights[j] * inputs[j];
    neurons[i].output = sum;
    neurons[i].weights = neurons[sum > 0 ? i : 0].weights;
  }
}

struct Grid {
  size_t width, height;
  double *cells;
};

// The grids are most likely equally large. The guard tests that no subscript wraps twice.
// CHECK: shift Passed DivisionRemoved
APART shift(const Grid &from, Grid &to) {
  for (size_t y = 0; y < to.height; y++)
    for (size_t x = 0; x < to.width; x++)
      to.cells[y * to.width + x] =
          from.cells[(y + from.height - 1) % from.height * from.width + (x + from.width - 1) % from.width];
}

// The weights move on by as much as the inner pointer does, and the callback may be the library's.
// CHECK: layer Passed Lanes
APART layer(size_t n, size_t m, const double *weight, const double *x, double *y, double (*activate)(double)) {
  for (double *end = y + n; y < end; y++) {
    double sum = 0;
    for (const double *input = x; input < x + m;) sum += *weight++ * *input++;
    *y = activate(sum);
  }
}

UNOPTIMIZED void records(int n, int m, double *a, double *b, double *c) {
  if (n < 1 || m < 1) return;
  Point points[MAX_SIZE];
  Neuron neurons[MAX_SIZE];
  FOR(i, 0, n) points[i] = {{a[i], b[i], c[i], a[2 * i]}, 0}, neurons[i] = {a + i * m, 0};
  label(n, m, points, (double (*)[4])c);
  fire(n, m, neurons, b);
  FOR(i, 0, n) c[i] = points[i].label + neurons[i].output;
  twin_of_fire(n, m, neurons, b);
  show(neurons[n - 1].output);
  size_t rows = n, columns = m;
  for (size_t less = 0; less < 3; less++) {
    Grid from = {1 + (columns - 1) / (1 + less), rows, a}, to = {columns, rows, b};
    shift(from, to);
  }
  layer(rows, columns, a, b, c, tanh);
}

RUN_KERNELS(records, twin_of_label)
