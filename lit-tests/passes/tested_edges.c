// Tests that leave out the neighbours beyond an edge are cut off with the borders.
// RUN: %remarks %s %wide | FileCheck %s --implicit-check-not='twin{{.*}} Passed IndexSetSplit'
// RUN: %same_output %s --enters=window,listed,counted,records,local %wide
#include "../Inputs/kernels.h"

#define INSIDE(y, x) ((y) >= 0 && (y) < n && (x) >= 0 && (x) < m)

// CHECK-DAG: window Passed IndexSetSplit: split the loop over 'i'
// CHECK-DAG: window Passed IndexSetSplit: split the loop over 'j'
KERNEL(window) {
  const unsigned char *from = (const unsigned char *)a;
  unsigned char *to = (unsigned char *)b;
  FOR(i, 0, n)
    FOR(j, 0, m) {
      int sum = 0, count = 1;
      FOR(p, -1, 2)
        FOR(q, -1, 2)
          if ((p || q) && INSIDE(i + p, j + q)) sum += from[(i + p) * m + j + q], count++;
      to[i * m + j] = (unsigned char)(sum / count);
    }
}

#define ADD(p, q)                                                                                                      \
  if (INSIDE(i + (p), j + (q))) alive += from[(i + (p)) * m + j + (q)] & 1

// The cell itself is read under a condition, which only the interior shows to be safe.
// CHECK-DAG: listed Passed IndexSetSplit: split the loop over
KERNEL(listed) {
  const unsigned char *from = (const unsigned char *)a;
  unsigned char *to = (unsigned char *)b;
  FOR(i, 0, n)
    FOR(j, 0, m) {
      int alive = 0;
      ADD(-1, -1);
      ADD(-1, 1);
      ADD(0, -1);
      ADD(0, 1);
      ADD(1, 0);
      ADD(1, 1);
      to[i * m + j] = alive == 3 || (alive == 2 && from[i * m + j]);
    }
}

// CHECK-DAG: counted Passed IndexSetSplit: split the loop over 'i'
KERNEL(counted) {
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double sum = 0;
      int count = 0;
      if (i > 0) sum += a[(i - 1) * m + j], count++;
      if (i < n - 1) sum += a[(i + 1) * m + j], count++;
      if (j > 0) sum += a[i * m + j - 1], count++;
      if (j < m - 1) sum += a[i * m + j + 1], count++;
      b[i * m + j] = sum - count * a[i * m + j];
    }
}

// CHECK-DAG: records Passed IndexSetSplit: split the loop over 'j'
KERNEL(records) {
  static const struct {
    int p, q;
    double weight;
  } near[] = {{0, 1, 1}, {1, 0, 2}, {-1, -1, 0.5}, {0, -1, 3}};
  FOR(i, 0, n)
    FOR(j, 0, m) {
      double sum = 0;
      FOR(k, 0, 4) sum += near[k].weight * a[(i + near[k].p + n) % n * m + (j + near[k].q + m) % m];
      b[i * m + j] = sum;
    }
}

// CHECK-DAG: local Passed IndexSetSplit: split the loop over 'j'
KERNEL(local) {
  const int rows[] = {-m, 0, m}, columns[] = {-1, 1, 0};
  FOR(i, 1, n - 1)
    FOR(j, 0, m) {
      double sum = 0;
      FOR(k, 0, 3) sum += a[i * m + rows[k] + (j + columns[k] + m) % m];
      b[i * m + j] = sum;
    }
}

// CHECK-DAG: disc Passed IndexSetSplit: split the loop over 'j'
KERNEL(disc) {
  const unsigned char *from = (const unsigned char *)a;
  unsigned char *to = (unsigned char *)b;
  int reach = n / 32;
  FOR(i, 0, n)
    FOR(j, 0, m) {
      unsigned char most = 0;
      FOR(p, -reach, reach + 1)
        FOR(q, -reach, reach + 1)
          if (p * p + q * q <= reach * reach && INSIDE(i + p, j + q) && from[(i + p) * m + j + q] > most)
            most = from[(i + p) * m + j + q];
      to[i * m + j] = most;
    }
}

// The loops change this table.
KERNEL(twin_of_records) {
  static struct {
    int p, q;
  } near[] = {{0, 1}, {1, 0}};
  FOR(i, 0, n - 1)
    FOR(j, 0, m - 1) {
      FOR(k, 0, 2) b[i * m + j] += a[(i + near[k].p) * m + j + near[k].q];
      near[j & 1].p = a[j] > 0;
    }
}

RUN_KERNELS(window, listed, counted, records, local, disc, twin_of_records)
