cmake_minimum_required(VERSION 3.20)
project(Sluice VERSION 0.1.0 LANGUAGES C CXX)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22/lib/cmake/llvm)

file(GLOB sluice_sources CONFIGURE_DEPENDS lib/*.c lib/*/*.c lib/bridge/*.cpp passes/*.c)
add_library(SluiceObjects OBJECT ${sluice_sources})
set_target_properties(SluiceObjects PROPERTIES
  C_STANDARD 17 C_EXTENSIONS OFF CXX_STANDARD 17 POSITION_INDEPENDENT_CODE ON
  C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(SluiceObjects PUBLIC include)
target_include_directories(SluiceObjects SYSTEM PUBLIC ${LLVM_INCLUDE_DIRS} ${LLVM_INCLUDE_DIRS}/polly)
target_compile_definitions(SluiceObjects PUBLIC _POSIX_C_SOURCE=200809L)
target_compile_options(SluiceObjects PRIVATE -Wall -Wextra)
target_link_libraries(SluiceObjects PUBLIC LLVM m)

add_library(Sluice MODULE)
target_link_libraries(Sluice PRIVATE SluiceObjects)
target_link_options(Sluice PRIVATE LINKER:-z,defs)
