cmake_minimum_required(VERSION 3.21)
project(Solver C)

add_library(kernels SHARED kernels.c)
add_executable(solver main.c)
target_link_libraries(solver PRIVATE kernels)
