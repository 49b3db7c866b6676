// RUN: %same_output %s

// Where j equals i, the update reads its element twice, and so cannot trade places with the others.
#include "../Inputs/kernels.h"

unsigned weights[ELEMENTS], least[MAX_SIZE];

KERNEL(relax) {
  FOR(i, 0, n * n) weights[i] = i * 2654435761u;
  FOR(i, 0, n) least[i] = ~i * 40503u;
  show(n);
  FOR(i, 0, n)
    FOR(j, 0, n) least[i] += weights[j * n + i] ^ least[j];
  show(n);
  FOR(i, 0, n) a[i] = least[i];
}

RUN_KERNELS(relax)
