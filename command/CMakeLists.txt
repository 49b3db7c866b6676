# The sluice command, and the library that it preloads into a project's build and run.

include(GNUInstallDirs)

set(command_libraries m)
foreach(need "jansson;jansson.h;libjansson-dev" "yaml;yaml.h;libyaml-dev" "xxhash;xxhash.h;libxxhash-dev")
  list(POP_FRONT need name header package)
  find_library(SLUICE_${name}_LIBRARY ${name})
  find_path(SLUICE_${name}_INCLUDE_DIR ${header})
  foreach(found "${SLUICE_${name}_LIBRARY}" "${SLUICE_${name}_INCLUDE_DIR}")
    sluice_require("${found}" "lib${name} for its command" ${package}
                   "To build the plugin alone, pass -DSLUICE_BUILD_COMMAND=OFF.")
  endforeach()
  list(APPEND command_libraries ${SLUICE_${name}_LIBRARY})
  list(APPEND command_headers ${SLUICE_${name}_INCLUDE_DIR})
endforeach()

add_library(SluiceHook MODULE hook/counters.c hook/intercept.c hook/sampler.c)
set_target_properties(SluiceHook PROPERTIES C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
target_include_directories(SluiceHook PRIVATE ../include)
target_compile_definitions(SluiceHook PRIVATE _GNU_SOURCE)
target_link_libraries(SluiceHook PRIVATE rt pthread)

file(GLOB sources CONFIGURE_DEPENDS *.c base/*.c project/*.c measure/*.c try/*.c report/*.c tune/*.c)
add_executable(SluiceCommand ${sources} ../lib/support/arena.c ../lib/support/table.c ../lib/report/escape.c)
set_target_properties(SluiceCommand PROPERTIES OUTPUT_NAME sluice RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
sluice_embed(SluiceCommand command_page_css command/report/page.css)
target_include_directories(SluiceCommand PRIVATE ../include)
target_include_directories(SluiceCommand SYSTEM PRIVATE ${SLUICE_ISL_INCLUDE_DIR} ${command_headers})
target_link_libraries(SluiceCommand PRIVATE ${command_libraries})
add_dependencies(SluiceCommand Sluice SluiceHook)

file(RELATIVE_PATH library_folder ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(SluiceCommand PRIVATE
  _GNU_SOURCE
  SLUICE_VERSION="${PROJECT_VERSION}"
  SLUICE_LLVM_VERSION="${SLUICE_LLVM_MAJOR}"
  SLUICE_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}"
  SLUICE_LIBRARY_FOLDER="${library_folder}"
  SLUICE_OPTIONS_NEED_LOADING=$<VERSION_LESS:${SLUICE_LLVM_MAJOR},22>)
