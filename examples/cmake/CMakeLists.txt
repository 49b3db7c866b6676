# cmake -B build -DCMAKE_C_COMPILER=clang-22 -DCMAKE_BUILD_TYPE=Release && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(Sharpen C)

find_package(Sluice REQUIRED)

add_executable(sharpen ../sharpen.c)
target_link_libraries(sharpen PRIVATE Sluice::Optimize)
