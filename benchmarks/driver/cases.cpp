#include "cases.h"

#include <cmath>

Cases &allCases() {
  static Cases cases;
  return cases;
}

void register_workload(const char *kernel, const char *build, Workload *workload, const int *size) {
  std::string name = kernel;
  for (int i = 0; i < MAX_SIZE_NUMBERS && size[i]; i++) name += (i ? "x" : "/") + std::to_string(size[i]);
  allCases()[name][build] = {workload, size, std::nullopt};
}

Measurement &warmUp(Build &build) {
  if (!build.measured) {
    build.measured = run_trial(build.workload, build.size, true);
    build.measured->seconds = INFINITY;
  }
  return *build.measured;
}

bool agreesWithClang(Case &builds, const std::string &name) {
  const Measurement &expected = warmUp(builds.at("clang")), &actual = warmUp(builds.at(name));
  if (name == "sluice" && !expected.rounding_allowed) return actual.hash == expected.hash;
  return std::fabs(actual.digest - expected.digest) <= 1e-5 * expected.digest;
}
