# Instruments the project, and writes sanitized/clang and sanitized/opt into the build folder. The real tools are not
# instrumented, so they can load the plugin only with the sanitizer's runtime preloaded.

add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1 -O1)
add_compile_options($<$<COMPILE_LANGUAGE:C>:-UNDEBUG>)
# Polly is built without type information, so that check would reject each of its objects.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-fno-sanitize=vptr>)
add_link_options(-fsanitize=address,undefined)

if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  set(runtime_name libclang_rt.asan-${CMAKE_SYSTEM_PROCESSOR}.so)
else()
  set(runtime_name libasan.so)
endif()
execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${runtime_name}
                OUTPUT_VARIABLE sanitizer_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
if(NOT IS_ABSOLUTE "${sanitizer_runtime}")
  message(FATAL_ERROR "SLUICE_SANITIZE needs ${runtime_name}. For clang 22 on Debian it is in libclang-rt-22-dev.")
endif()
if(CMAKE_C_COMPILER_ID STREQUAL "Clang")
  cmake_path(GET sanitizer_runtime PARENT_PATH runtime_folder)
  add_link_options(-shared-libasan LINKER:-rpath,${runtime_folder})
endif()

foreach(tool clang opt)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/sanitized-tool.in sanitized/${tool} @ONLY)
endforeach()
