# Sluice::Optimize: a target that links it is compiled with the plugin. Under LTO the linker loads it too.

add_library(SluiceOptimize INTERFACE)
add_library(Sluice::Optimize ALIAS SluiceOptimize)
add_library(Sluice::Plugin ALIAS Sluice)
set_target_properties(SluiceOptimize PROPERTIES EXPORT_NAME Optimize)
foreach(flag ${SLUICE_LOAD_FLAGS})
  target_compile_options(SluiceOptimize INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${flag}$<TARGET_FILE:Sluice::Plugin>>")
endforeach()
target_compile_options(SluiceOptimize INTERFACE
  "$<$<COMPILE_LANG_AND_ID:Fortran,LLVMFlang>:-fpass-plugin=$<TARGET_FILE:Sluice::Plugin>>")
include(cmake/SluiceLink.cmake)
sluice_add_link_options(SluiceOptimize)

# Ninja compiles a target's sources without waiting for the libraries that it depends on, but waits for a custom target.
add_custom_target(SluiceLinked)
add_dependencies(SluiceLinked Sluice)
add_dependencies(SluiceOptimize SluiceLinked)
