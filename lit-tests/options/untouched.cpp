// A file with nothing to gain compiles to the same bytes, although Sluice has copied and lifted its functions.
// RUN: %remarks %s | FileCheck %s --implicit-check-not=Passed
// RUN: %clangxx -O3 -g -c %s -o %t.plain.o
// RUN: %sluicexx -O3 -g -c %s -o %t.o
// RUN: cmp %t.plain.o %t.o

#include <vector>

extern "C" int puts(const char *);

struct Noisy {
  ~Noisy() { puts("done"); }
};

template <typename T> static T step(T value) { return value * 31 + 7; }

// CHECK: hash Missed NoGain
extern "C" double hash(int n, const double *a, const double *b) {
  Noisy noisy;
  double state = 0;
  for (int i = 0; i < n; i++) state = step(state) - a[i];
  for (int i = 0; i < n; i++) state = step(state) - b[i];
  puts("hashed");
  return state;
}

// The constructor clears each row twice, which LLVM sees by itself.
std::vector<std::vector<double>> empty_rows(int count) { return std::vector<std::vector<double>>(count); }
