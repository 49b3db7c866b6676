# Writes the settings that lit.cfg.py needs into the build folder.

set(without_tests "To build without the tests, pass -DSLUICE_BUILD_TESTS=OFF.")
sluice_require("${SLUICE_CLANG}" "clang 22 for its tests" clang-22 ${without_tests})
find_program(SLUICE_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR})
sluice_require("${SLUICE_LIT}" "lit and FileCheck for its tests" llvm-22-tools ${without_tests})

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
file(CREATE_LINK ${SLUICE_LIT} ${PROJECT_BINARY_DIR}/lit SYMBOLIC)
add_test(NAME lit COMMAND ${SLUICE_LIT} -sv ${CMAKE_CURRENT_BINARY_DIR})
