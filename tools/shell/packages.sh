# shellcheck shell=bash
# The Debian packages that each job needs, and their installation.

packages_for() {
  case $1 in
    build)
      echo cmake ninja-build g++ clang-22 llvm-22 llvm-22-dev llvm-22-tools libpolly-22-dev libcmocka-dev
      echo libjansson-dev libyaml-dev libxxhash-dev
      ;;
    test)
      echo python3 python3-psutil lld-22 flang-22 libomp-22-dev libsleef-dev libclang-rt-22-dev graphviz chromium ccache
      echo make man-db
      ;;
    llvm-19) echo clang-19 llvm-19-dev llvm-19-tools libpolly-19-dev lld-19 ;;
    packaging) echo git make meson pkg-config file ;;
    benchmark) echo libbenchmark-dev libopenblas-dev libeigen3-dev pkg-config ;;
    lint) echo clang-format-22 clang-tidy-22 shellcheck mypy ;;
  esac
}

# need_packages JOB...: names what is missing and installs it. Without apt, lists all that the jobs need and goes on.
need_packages() {
  local job package wanted=() missing=() as_root=()
  for job; do
    for package in $(packages_for "$job"); do wanted+=("$package"); done
  done
  if ! command -v apt-get > /dev/null || ! command -v dpkg-query > /dev/null; then
    echo "This system has no apt. Install its equivalents of these Debian packages: ${wanted[*]}"
    return 0
  fi

  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2> /dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing the missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    if ! command -v sudo > /dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  # One broken source fails the update, though the others may have all that is needed.
  "${as_root[@]}" apt-get update -qq || true
  if ! "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends -o DPkg::Lock::Timeout=120 "${missing[@]}" > /dev/null; then
    echo "Could not install: ${missing[*]}" >&2
    echo "If this release has no LLVM 22, add the LLVM project's apt repository and run this again." >&2
    return 1
  fi
}
