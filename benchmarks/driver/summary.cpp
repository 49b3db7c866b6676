// The tables that follow Google Benchmark's own output.
#include <cmath>
#include <cstdio>

#include "cases.h"

static const Measurement *timed(const Case &builds, const char *name) {
  auto found = builds.find(name);
  if (found == builds.end()) return nullptr;
  const std::optional<Measurement> &measured = found->second.measured;
  return measured && std::isfinite(measured->seconds) ? &*measured : nullptr;
}

static void printSpeedUps(const Cases &cases) {
  std::printf("\n%-36s %9s  %-29s  %s\n", "", "", "Speed-up over clang", "Peak heap, KiB");
  std::printf("%-36s %9s  %9s %9s %9s  %9s %9s\n", "", "clang, ms", "polly", "gcc", "sluice", "clang", "sluice");
  for (const auto &[name, builds] : cases) {
    const Measurement *clang = timed(builds, "clang"), *sluice = timed(builds, "sluice");
    if (!clang) continue;
    std::printf("%-36s %9.2f ", name.c_str(), 1e3 * clang->seconds);
    for (const char *build : {"polly", "gcc", "sluice"}) {
      if (const Measurement *other = timed(builds, build))
        std::printf(" %8.2fx", clang->seconds / std::fmax(other->seconds, 1e-6));
      else
        std::printf(" %9s", "-");
    }
    std::printf("  %9.1f", double(clang->peak_heap) / 1024);
    if (sluice) std::printf(" %9.1f", double(sluice->peak_heap) / 1024);
    std::printf("\n");
  }
}

static void printRates(const Cases &cases) {
  for (const auto &[name, builds] : cases) {
    const Measurement *library = timed(builds, "openblas");
    for (const auto &entry : builds) {
      const Measurement *build = timed(builds, entry.first.c_str());
      if (!build || !build->unit) continue;
      std::printf("%-36s %-9s %7.2f G%s/s", name.c_str(), entry.first.c_str(), 1e-9 * build->amount / build->seconds,
                  build->unit);
      if (library) std::printf("  %3.0f%% of OpenBLAS", 100 * library->seconds / build->seconds);
      std::printf("\n");
    }
  }
}

void printSummary(const Cases &cases) {
  printSpeedUps(cases);
  std::printf("\n");
  printRates(cases);
}
