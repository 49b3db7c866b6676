# Each C file here is one cmocka program.

find_library(SLUICE_CMOCKA_LIBRARY cmocka)
sluice_require("${SLUICE_CMOCKA_LIBRARY}" "cmocka for its unit tests" libcmocka-dev
               "To build without the tests, pass -DSLUICE_BUILD_TESTS=OFF.")

file(GLOB unit_tests CONFIGURE_DEPENDS *.c)
foreach(source ${unit_tests})
  cmake_path(GET source STEM name)
  add_executable(unit-${name} ${source})
  target_link_libraries(unit-${name} PRIVATE SluiceObjects ${SLUICE_CMOCKA_LIBRARY})
  set_target_properties(unit-${name} PROPERTIES LINKER_LANGUAGE CXX)
  add_test(NAME unit-${name} COMMAND unit-${name})
endforeach()
