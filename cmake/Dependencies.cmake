# Finds LLVM and Polly, and names the package to install when something is absent.

function(sluice_require found what package)
  if(NOT found)
    message(FATAL_ERROR "Sluice needs ${what}. On Debian and Ubuntu, run:\n"
                        "  sudo apt-get install ${package}\n" ${ARGN})
  endif()
endfunction()

find_package(LLVM 22.1 QUIET CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)
sluice_require("${LLVM_FOUND}" "the development files of LLVM 22.1" llvm-22-dev
               "For an LLVM in another place, pass -DLLVM_DIR=<prefix>/lib/cmake/llvm.")
message(STATUS "Sluice: LLVM ${LLVM_PACKAGE_VERSION} in ${LLVM_INSTALL_PREFIX}")

if(NOT TARGET LLVM)
  message(FATAL_ERROR "Sluice needs a shared libLLVM, and the LLVM in ${LLVM_INSTALL_PREFIX} has none. "
                      "Use one built with -DLLVM_LINK_LLVM_DYLIB=ON.")
endif()

# Only Polly's own isl will do: it is the one that libLLVM exports.
find_path(SLUICE_POLLY_INCLUDE_DIR isl/ctx.h PATHS ${LLVM_INCLUDE_DIRS} PATH_SUFFIXES polly NO_DEFAULT_PATH)
sluice_require("${SLUICE_POLLY_INCLUDE_DIR}" "the headers of Polly and its isl" libpolly-22-dev)

# The plugin builds without clang; the tests and the benchmark need it.
find_program(SLUICE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
