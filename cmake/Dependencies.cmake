# Finds LLVM, and Polly or else isl, and names the package to install when something is absent.

function(sluice_require found what package)
  if(NOT found)
    message(FATAL_ERROR "Sluice needs ${what}. On Debian and Ubuntu, run:\n"
                        "  sudo apt-get install ${package}\n" ${ARGN})
  endif()
endfunction()

# LLVM's package accepts a request only for its own major and minor version.
set(sluice_llvm_versions 22.1 19.1)
set(SLUICE_LLVM_VERSION "" CACHE STRING "The LLVM to build for, 22 or 19; by default the newest that is installed")
# Inside another project, the plugin is for that project's clang.
if(NOT SLUICE_LLVM_VERSION AND NOT PROJECT_IS_TOP_LEVEL AND CMAKE_C_COMPILER_ID STREQUAL "Clang"
   AND CMAKE_C_COMPILER_VERSION MATCHES "^19\\.")
  set(SLUICE_LLVM_VERSION 19)
endif()
if(SLUICE_LLVM_VERSION)
  list(FILTER sluice_llvm_versions INCLUDE REGEX "^${SLUICE_LLVM_VERSION}(\\.1)?$")
  if(NOT sluice_llvm_versions)
    message(FATAL_ERROR "Sluice supports LLVM 22 and 19, but SLUICE_LLVM_VERSION is ${SLUICE_LLVM_VERSION}.")
  endif()
endif()

# A folder that the user named, or that an earlier run found, is the only place to look.
set(sluice_llvm_folder "${LLVM_DIR}")
foreach(version ${sluice_llvm_versions})
  string(REGEX MATCH "^[0-9]+" major ${version})
  if(sluice_llvm_folder)
    find_package(LLVM ${version} QUIET CONFIG PATHS ${sluice_llvm_folder} NO_DEFAULT_PATH)
  else()
    find_package(LLVM ${version} QUIET CONFIG HINTS /usr/lib/llvm-${major}/lib/cmake/llvm)
  endif()
  if(LLVM_FOUND)
    break()
  endif()
endforeach()
list(JOIN sluice_llvm_versions " or " wanted)
if(sluice_llvm_folder AND NOT LLVM_FOUND)
  message(FATAL_ERROR "Sluice needs LLVM ${wanted}, and LLVM_DIR names another or none: ${sluice_llvm_folder}\n"
                      "Each LLVM needs a build folder of its own.")
endif()
string(REGEX MATCH "^[0-9]+" major "${wanted}")
sluice_require("${LLVM_FOUND}" "the development files of LLVM ${wanted}" llvm-${major}-dev
               "For an LLVM in another place, pass -DLLVM_DIR=<prefix>/lib/cmake/llvm.")
set(SLUICE_LLVM_MAJOR ${LLVM_VERSION_MAJOR})
message(STATUS "Sluice: LLVM ${LLVM_PACKAGE_VERSION} in ${LLVM_INSTALL_PREFIX}")

if(NOT TARGET LLVM)
  message(FATAL_ERROR "Sluice needs a shared libLLVM, and the LLVM in ${LLVM_INSTALL_PREFIX} has none. "
                      "Use one built with -DLLVM_LINK_LLVM_DYLIB=ON.")
endif()

# A process must hold one isl. If libLLVM exports Polly's, only that one will do; otherwise the system's is taken.
get_target_property(sluice_llvm_library LLVM LOCATION)
execute_process(COMMAND ${CMAKE_NM} -D --defined-only ${sluice_llvm_library} COMMAND grep -c -w isl_ctx_alloc
                OUTPUT_QUIET RESULTS_VARIABLE statuses)
if(statuses STREQUAL "0;0")
  set(SLUICE_HAS_POLLY 1)
  find_path(SLUICE_ISL_INCLUDE_DIR isl/ctx.h PATHS ${LLVM_INCLUDE_DIRS} PATH_SUFFIXES polly NO_DEFAULT_PATH)
  sluice_require("${SLUICE_ISL_INCLUDE_DIR}" "the headers of Polly and its isl" libpolly-${LLVM_VERSION_MAJOR}-dev)
  message(STATUS "Sluice: with Polly and its isl, from libLLVM")
elseif(statuses STREQUAL "0;1")
  set(SLUICE_HAS_POLLY 0)
  find_path(SLUICE_ISL_INCLUDE_DIR isl/ctx.h HINTS ${LLVM_INCLUDE_DIRS})
  find_library(SLUICE_ISL_LIBRARY isl HINTS ${LLVM_LIBRARY_DIRS})
  foreach(found "${SLUICE_ISL_INCLUDE_DIR}" "${SLUICE_ISL_LIBRARY}")
    sluice_require("${found}" "isl, which this libLLVM does not export" libisl-dev)
  endforeach()
  message(STATUS "Sluice: without Polly, which this libLLVM does not export; isl is ${SLUICE_ISL_LIBRARY}")
else()
  message(FATAL_ERROR "Sluice could not list the symbols of ${sluice_llvm_library} with '${CMAKE_NM}'.")
endif()

# Before version 22, clang reads its -mllvm options before it loads a pass plugin, but after it loads one of its own.
set(SLUICE_LOAD_FLAGS -fpass-plugin=)
if(LLVM_VERSION_MAJOR LESS 22)
  list(APPEND SLUICE_LOAD_FLAGS -fplugin=)
endif()

# The plugin builds without clang; the tests and the benchmark need it.
find_program(SLUICE_CLANG clang PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
