# shellcheck shell=bash
# Configures and builds in $build: the folder that SLUICE_BUILD_DIR names, or build/ in the checkout.

build=${SLUICE_BUILD_DIR:-build}
jobs=$(getconf _NPROCESSORS_ONLN)

# configure [CMAKE_OPTION...]: silent unless it fails. A folder that exists keeps its generator.
configure() {
  local generator=() output
  if [[ ! -f $build/CMakeCache.txt ]] && command -v ninja > /dev/null; then generator=(-G Ninja); fi
  if ! output=$(cmake -S . -B "$build" "${generator[@]}" "$@" 2>&1); then
    echo "$output" >&2
    return 1
  fi
}

# build_target TARGET
build_target() {
  cmake --build "$build" --parallel "$jobs" --target "$1"
}
