# The CMake package. It gives Sluice::Optimize, to link with, and Sluice::Plugin, the file libSluice.so.

cmake_policy(VERSION 3.16...3.25)

include(${CMAKE_CURRENT_LIST_DIR}/SluiceCheckCompilers.cmake)
get_property(Sluice_LANGUAGES GLOBAL PROPERTY ENABLED_LANGUAGES)
sluice_check_compilers(Sluice_NOT_FOUND_MESSAGE ${Sluice_LANGUAGES})
unset(Sluice_LANGUAGES)
if(Sluice_NOT_FOUND_MESSAGE)
  set(Sluice_FOUND FALSE)
  return()
endif()

if(NOT TARGET Sluice::Optimize)
  include(${CMAKE_CURRENT_LIST_DIR}/SluiceTargets.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/SluiceLink.cmake)
  sluice_add_link_options(Sluice::Optimize)
endif()
