# sluice-benchmark: each file of kernels/, compiled by each compiler, in one Google Benchmark program.
# A kernel's file may ask for more flags on a line "flags: ...", and for a fifth build by testing WITH_OPENBLAS.

find_package(benchmark QUIET)
find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(OPENBLAS QUIET IMPORTED_TARGET openblas)
endif()
find_program(SLUICE_GCC gcc)
if(NOT (benchmark_FOUND AND OPENBLAS_FOUND AND SLUICE_GCC AND SLUICE_CLANG))
  message(STATUS "Sluice: no sluice-benchmark target; "
                 "it needs clang-22 gcc libbenchmark-dev libopenblas-dev pkg-config")
  return()
endif()

set(SLUICE_BENCHMARK_FLAGS -O3 -march=native CACHE STRING "Flags for every build of the kernels")

list(TRANSFORM OPENBLAS_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE openblas_includes)
set(clang_command ${SLUICE_CLANG})
set(polly_command ${SLUICE_CLANG} -mllvm -polly)
set(gcc_command ${SLUICE_GCC})
set(sluice_command ${SLUICE_CLANG} -fpass-plugin=$<TARGET_FILE:Sluice>)
set(openblas_command ${SLUICE_CLANG} -DWITH_OPENBLAS ${openblas_includes})
set(sluice_needs Sluice)

function(compile_kernel source build)
  cmake_path(GET source STEM name)
  file(STRINGS ${source} flags REGEX "flags: ")
  string(REGEX REPLACE ".*flags: | *\\*/" "" flags "${flags}")
  separate_arguments(flags UNIX_COMMAND "${flags}")
  if(build STREQUAL "gcc")
    list(FILTER flags EXCLUDE REGEX "^-fveclib")
  endif()
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${name}.${build}.o)
  add_custom_command(OUTPUT ${object}
    COMMAND ${${build}_command} ${SLUICE_BENCHMARK_FLAGS} ${flags} -fPIE -I${CMAKE_CURRENT_SOURCE_DIR}
            -DKERNEL_NAME="${name}" -DBUILD_NAME="${build}" -c ${source} -o ${object}
    DEPENDS ${source} kernel.h ${${build}_needs}
    COMMENT "Compiling ${name} with ${build}" VERBATIM)
  target_sources(sluice-benchmark PRIVATE ${object})
endfunction()

add_executable(sluice-benchmark EXCLUDE_FROM_ALL
  driver/cases.cpp driver/heap.c driver/main.cpp driver/summary.cpp driver/trial.c)
target_compile_definitions(sluice-benchmark PRIVATE _POSIX_C_SOURCE=200809L)
target_link_libraries(sluice-benchmark PRIVATE benchmark::benchmark PkgConfig::OPENBLAS m)
foreach(allocator malloc calloc realloc aligned_alloc posix_memalign free)
  target_link_options(sluice-benchmark PRIVATE LINKER:--wrap=${allocator})
endforeach()

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
foreach(source ${kernels})
  foreach(build clang polly gcc sluice)
    compile_kernel(${source} ${build})
  endforeach()
  file(STRINGS ${source} wants_openblas REGEX WITH_OPENBLAS)
  if(wants_openblas)
    compile_kernel(${source} openblas)
  endif()
endforeach()

# sluice-sparse-benchmark: one solver, compiled with and without Sluice, beside Eigen's product.
pkg_check_modules(EIGEN QUIET IMPORTED_TARGET eigen3)
if(EIGEN_FOUND)
  add_executable(sluice-sparse-benchmark EXCLUDE_FROM_ALL sparse/main.c sparse/eigen.cpp)
  target_compile_definitions(sluice-sparse-benchmark PRIVATE _POSIX_C_SOURCE=200809L)
  target_compile_options(sluice-sparse-benchmark PRIVATE ${SLUICE_BENCHMARK_FLAGS})
  target_link_libraries(sluice-sparse-benchmark PRIVATE PkgConfig::EIGEN)
  foreach(build clang sluice)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/solver.${build}.o)
    add_custom_command(OUTPUT ${object}
      COMMAND ${${build}_command} ${SLUICE_BENCHMARK_FLAGS} -fPIE -Dsolve=solve_with_${build}
              -c ${CMAKE_CURRENT_SOURCE_DIR}/sparse/solver.c -o ${object}
      DEPENDS sparse/solver.c sparse/sparse.h ${${build}_needs}
      COMMENT "Compiling the sparse solver with ${build}" VERBATIM)
    target_sources(sluice-sparse-benchmark PRIVATE ${object})
  endforeach()
endif()
