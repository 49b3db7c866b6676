// Times every build of every kernel. With --check, runs each once and only compares the results.
#include <algorithm>
#include <cstdio>
#include <string_view>

#include <benchmark/benchmark.h>

#include "cases.h"

static constexpr int timedRuns = 3;

static void timeBuild(benchmark::State &state, Case &builds, const std::string &name) {
  if (!agreesWithClang(builds, name)) {
    state.SkipWithError("the results differ from clang's");
    return;
  }
  Build &build = builds.at(name);
  Measurement &best = warmUp(build);
  while (state.KeepRunning()) {
    double seconds = run_trial(build.workload, build.size, false).seconds;
    state.SetIterationTime(seconds);
    best.seconds = std::min(best.seconds, seconds);
  }
  state.counters["peak_heap"] = {double(best.peak_heap), benchmark::Counter::kDefaults, benchmark::Counter::kIs1024};
}

// A fixed number of runs, since a kernel that Sluice reduces to constant time would never fill a minimum time.
static void registerBenchmarks(Cases &cases) {
  for (auto &[kernel, builds] : cases)
    for (const auto &entry : builds) {
      std::string name = kernel + "/" + entry.first;
      benchmark::RegisterBenchmark(name.c_str(), timeBuild, std::ref(builds), entry.first)
          ->Iterations(timedRuns)
          ->UseManualTime()
          ->Unit(benchmark::kMillisecond);
    }
}

// Compares the builds that have run, and returns the exit status.
static int compareResults(Cases &cases) {
  int compared = 0, differing = 0;
  for (auto &[kernel, builds] : cases)
    for (const auto &[name, build] : builds) {
      if (!build.measured) continue;
      compared++;
      if (agreesWithClang(builds, name)) continue;
      differing++;
      std::fprintf(stderr, "%s: the results of %s differ from clang's\n", kernel.c_str(), name.c_str());
    }
  std::fprintf(stderr, "%d of %d builds agree\n", compared - differing, compared);
  return differing ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  Cases &cases = allCases();
  if (argc == 2 && std::string_view(argv[1]) == "--check") {
    for (auto &kernel : cases)
      for (auto &entry : kernel.second) warmUp(entry.second);
    return compareResults(cases);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  registerBenchmarks(cases);
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  printSummary(cases);
  return compareResults(cases);
}
