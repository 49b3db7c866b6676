// -sluice-verify compares the domain of each counted loop with Polly's, whatever its body holds.
// REQUIRES: polly
// RUN: %remarks %s -sluice-force | FileCheck %s --implicit-check-not=DomainChecked
//
// Without it Polly is not asked, and its own remarks about a skeleton never reach the user.
// RUN: %sluice -O2 -mllvm -sluice-force -Rpass-analysis=sluice -c %s -o %t 2>&1 | not grep Polly
// RUN: %sluice -O2 -mllvm -sluice-force -mllvm -sluice-verify -Rpass-analysis=polly -c %s -o %t 2>&1 | count 0

// CHECK-COUNT-2: triangle Analysis DomainChecked: the domain of this loop agrees with Polly's
void triangle(int n, const int *restrict index, const float *restrict x, float *restrict y) {
  for (int i = 0; i < n; i++)
    for (int j = i; j > 2; j -= 3) y[i] += x[index[j]];
}

// Polly has no domain for a loop that data ends.
void search(int n, const float *restrict x, float *restrict y) {
  for (int i = 0; i < n && x[i] > 0; i++) y[i] = x[i];
}
