// A case is one kernel at one size. It has a build for each compiler.
#ifndef SLUICE_BENCHMARKS_CASES_H
#define SLUICE_BENCHMARKS_CASES_H

#include <map>
#include <optional>
#include <string>

#include "trial.h"

struct Build {
  Workload *workload = nullptr;
  const int *size = nullptr;
  // Set once the build has run. The time is the best so far, and infinite until one has been taken.
  std::optional<Measurement> measured;
};

using Case = std::map<std::string, Build>;
using Cases = std::map<std::string, Case>;

Cases &allCases();

// Runs the build once, untimed, for its results and its peak heap use.
Measurement &warmUp(Build &build);

// Sluice must give clang's bits. The other builds contract or reorder operations, so they need only come close.
bool agreesWithClang(Case &builds, const std::string &name);

void printSummary(const Cases &cases);

#endif
