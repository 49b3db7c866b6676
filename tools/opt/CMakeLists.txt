# sluice-opt, which runs passes on graphs in the text form. It is for work on Sluice, and is not installed.

add_executable(sluice-opt main.c)
target_link_libraries(sluice-opt PRIVATE SluiceObjects)
set_target_properties(sluice-opt PROPERTIES LINKER_LANGUAGE CXX RUNTIME_OUTPUT_DIRECTORY $<1:${PROJECT_BINARY_DIR}>)
