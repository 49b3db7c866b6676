# Language standards, warnings and sanitizers, for every target of this project.

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)

set(sluice_warnings -Wall -Wextra)
if(SLUICE_WERROR)
  list(APPEND sluice_warnings -Werror)
endif()
add_compile_options(${sluice_warnings})

# An enclosing project that sets no build type should still get a fast plugin.
add_compile_options($<$<CONFIG:>:-O2>)

# With assertions on, LLVM's headers refer to members that a libLLVM built without them lacks.
if(NOT LLVM_ENABLE_ASSERTIONS)
  add_compile_definitions($<$<COMPILE_LANGUAGE:CXX>:NDEBUG>)
endif()

if(SLUICE_SANITIZE)
  include(${CMAKE_CURRENT_LIST_DIR}/Sanitizers.cmake)
endif()
