# cmake -B build -DCMAKE_C_COMPILER=clang-22 -DCMAKE_BUILD_TYPE=Release -DSLUICE_URL=<git URL> && cmake --build build
cmake_minimum_required(VERSION 3.21)
project(Sharpen C)

include(FetchContent)
FetchContent_Declare(Sluice GIT_REPOSITORY ${SLUICE_URL} GIT_TAG main)
FetchContent_MakeAvailable(Sluice)

add_executable(sharpen ../sharpen.c)
target_link_libraries(sharpen PRIVATE Sluice::Optimize)
