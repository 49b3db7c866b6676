cmake_minimum_required(VERSION 3.21)

# Read before project() adds to them: only the languages of an enclosing project need a compiler that loads the plugin.
get_property(user_languages GLOBAL PROPERTY ENABLED_LANGUAGES)

project(Sluice VERSION 0.1.0 DESCRIPTION "A data-centric loop optimizer for clang" LANGUAGES C CXX)

option(SLUICE_BUILD_TESTS "Build the unit tests and configure the lit tests" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_BUILD_BENCHMARKS "Offer the sluice-benchmark target" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_BUILD_COMMAND "Build the sluice command" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_INSTALL "Add the install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(SLUICE_WERROR "Treat compiler warnings as errors" OFF)
option(SLUICE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/Dependencies.cmake)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
else()
  include(cmake/SluiceCheckCompilers.cmake)
  sluice_check_compilers(problem ${user_languages})
  if(problem)
    message(FATAL_ERROR "${problem}")
  endif()
endif()

include(cmake/Flags.cmake)

file(GLOB_RECURSE sluice_sources CONFIGURE_DEPENDS lib/*.c lib/*.cpp passes/*.c)
add_library(SluiceObjects OBJECT ${sluice_sources})
set_target_properties(SluiceObjects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(SluiceObjects PUBLIC include)
target_include_directories(SluiceObjects SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} ${SLUICE_ISL_INCLUDE_DIR})
target_compile_definitions(SluiceObjects PUBLIC _POSIX_C_SOURCE=200809L)
target_link_libraries(SluiceObjects PUBLIC LLVM ${SLUICE_ISL_LIBRARY} ${CMAKE_DL_LIBS} m)
set_source_files_properties(lib/bridge/polly.cpp PROPERTIES COMPILE_DEFINITIONS SLUICE_HAS_POLLY=${SLUICE_HAS_POLLY})

include(cmake/Embed.cmake)
sluice_embed(SluiceObjects report_page_css lib/report/page.css)
sluice_embed(SluiceObjects report_page_js lib/report/page.js)

add_library(Sluice MODULE)
set_target_properties(Sluice PROPERTIES EXPORT_NAME Plugin LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_link_libraries(Sluice PRIVATE SluiceObjects)
target_link_options(Sluice PRIVATE LINKER:-z,defs)

include(cmake/OptimizeTarget.cmake)

# The command preloads a library into other programs, which a sanitized one could not be.
if(SLUICE_BUILD_COMMAND AND NOT SLUICE_SANITIZE)
  add_subdirectory(command)
endif()
if(SLUICE_INSTALL)
  include(cmake/Install.cmake)
endif()
if(SLUICE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tools/opt)
  add_subdirectory(unittests)
  add_subdirectory(lit-tests)
endif()
if(SLUICE_BUILD_BENCHMARKS AND NOT SLUICE_SANITIZE)
  add_subdirectory(benchmarks)
endif()
