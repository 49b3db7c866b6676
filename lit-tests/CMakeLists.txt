# Writes the settings that lit.cfg.py needs into the build folder.

set(without_tests "To build without the tests, pass -DSLUICE_BUILD_TESTS=OFF.")
sluice_require("${SLUICE_CLANG}" "clang ${LLVM_VERSION_MAJOR} for its tests" clang-${LLVM_VERSION_MAJOR}
               ${without_tests})
find_program(SLUICE_LIT NAMES lit llvm-lit lit.py NAMES_PER_DIR
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/build/utils/lit)
find_program(SLUICE_FILECHECK FileCheck HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/libexec/llvm)
foreach(found "${SLUICE_LIT}" "${SLUICE_FILECHECK}")
  sluice_require("${found}" "lit and FileCheck for its tests" llvm-${LLVM_VERSION_MAJOR}-tools ${without_tests})
endforeach()
cmake_path(GET SLUICE_FILECHECK PARENT_PATH test_tools)

# The clang that the tests give the plugin to. It must know the plugin's options.
set(loading_clang ${SLUICE_CLANG})
if(SLUICE_SANITIZE)
  set(loading_clang ${PROJECT_BINARY_DIR}/sanitized/clang)
endif()
if(-fplugin= IN_LIST SLUICE_LOAD_FLAGS)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/loading-clang.in ${PROJECT_BINARY_DIR}/loading/clang @ONLY)
  set(loading_clang ${PROJECT_BINARY_DIR}/loading/clang)
endif()

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
file(CREATE_LINK ${SLUICE_LIT} ${PROJECT_BINARY_DIR}/lit SYMBOLIC)
add_test(NAME lit COMMAND ${SLUICE_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})
