// Ordered sums and scatters take turns with the vectors that compute their terms, and keep every bit.
// RUN: %remarks %s -march=x86-64-v3 | FileCheck %s --implicit-check-not='twin Passed {{Lanes|Distributed}}'
// RUN: %same_output %s %wide --enters=cutoff,distances,edges,elements
// RUN: %remarks %s -march=x86-64-v3 -sluice-passes=updates,square-roots,distribute | FileCheck %s --check-prefix=UNSIFTED
// RUN: %same_output %s %wide -sluice-passes=updates,square-roots,distribute --enters=distances
// RUN: %same_output %s -march=native
// RUN: %same_output %s -march=native -ffp-contract=on -sluice-only=cutoff
// RUN: %sluice -O2 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-only=cutoff \
// RUN:   -mllvm -sluice-print-after=distribute 2>&1 | FileCheck %s --check-prefix=GRAPH
// RUN: %sluice -O3 -g -c %s -o %t.o -march=x86-64-v3 -mllvm -sluice-only=cutoff -Rpass=loop-vectorize 2>&1 \
// RUN:   | FileCheck %s --check-prefix=VECTORS
// REQUIRES: x86_64
#include "../Inputs/kernels.h"

// With no term at all, each sum must still be the zero that it began as.
// CHECK: cutoff Passed Distributed
// GRAPH: buffer{{.*}} = choose(
// GRAPH: loop i.2
// GRAPH-NEXT: {{^ *}}{{energy|push|pull}} = {{.*}} buffer
// GRAPH-NEXT: {{^ *}}{{energy|push|pull}} = {{.*}} buffer
// GRAPH-NEXT: {{^ *}}{{energy|push|pull}} = {{.*}} buffer
// VECTORS: detached.c:[[@LINE+3]]:{{.*}} vectorized loop
KERNEL(cutoff) {
  double pull = -0.0, push = 0.0, energy = -0.0;
  FOR(i, 0, n * m) {
    double r = a[i] * a[i] + c[i] * c[i];
    if (r > (m == 9 ? 0 : 0.3)) continue;
    double f = 1 / (r * sqrt(r) + 1);
    pull += f * a[i], push -= f * c[i], energy += f;
  }
  b[0] = pull, b[1] = push, b[2] = energy;
}

// The condition needs the sum.
// CHECK: twin Analysis Loops: {{.*}} 0 opaque
KERNEL(twin) {
  double sum = 0;
  FOR(i, 0, n * m)
    if (sum < a[i]) sum += 1 / (sum * sum + 1) / (sum + 2);
  b[0] = sum;
}

// The bins are found in vectors, and counted one by one.
// CHECK: distances Passed Sifted
// UNSIFTED: distances Passed Distributed
KERNEL(distances) {
  long counts[MAX_SIZE] = {0};
  FOR(i, 0, n)
    FOR(j, 0, n) {
      double x = a[i] - a[j], y = c[i] - c[j], r = sqrt(x * x + y * y);
      if (r < 0.9) counts[(int)(r / 0.9 * m)] += 2;
    }
  memcpy(b, counts, sizeof counts);
}

static int nodes[4 * ELEMENTS];

static UNOPTIMIZED void connect(int count) {
  FOR(i, 0, 4 * count) nodes[i] = (i / 4 + i % 4 * 7 + i % 3) % 97;
}

// Both ends of an edge may be one node.
// CHECK: edges Passed Lanes
KERNEL(edges) {
  connect(n * m);
  FOR(e, 0, n * m) {
    int left = nodes[2 * e], right = nodes[2 * e + 1];
    double u = a[left] / (2 + c[left]), v = a[right] / (2 + c[right]);
    double flux = (u - v) / (1 + u * u + v * v) / (3 + u * v);
    b[left] -= flux, b[right] += flux;
  }
}

#define EACH_ENTRY(X) X(0, 0) X(0, 1) X(0, 2) X(1, 0) X(1, 1) X(1, 2) X(2, 0) X(2, 1) X(2, 2)
#define EDGE(i, j) s[0][i][j] = a[3 * corner[j + 1] + i] - a[3 * corner[0] + i];
#define SQUARE(i, j) s[k + 1][i][j] = s[k][i][0] * s[0][0][j] + s[k][i][1] * s[0][1][j] + s[k][i][2] * s[0][2][j] + 0.5;
#define POWER(n)                                                                                                       \
  {                                                                                                                    \
    enum { k = n };                                                                                                    \
    EACH_ENTRY(SQUARE)                                                                                                 \
  }

// Its body is too long for a test of all pairs of statements.
// CHECK: elements Passed Lanes
KERNEL(elements) {
  connect(n * m);
  FOR(e, 0, n * m) {
    const int *corner = nodes + 4 * e;
    double s[9][3][3];
    EACH_ENTRY(EDGE) POWER(0) POWER(1) POWER(2) POWER(3) POWER(4) POWER(5) POWER(6) POWER(7);
    FOR(j, 0, 3)
      FOR(i, 0, 3) b[3 * corner[j] + i] += s[8][i][j];
  }
}

RUN_KERNELS(cutoff, twin, distances, edges, elements)
