cmake_minimum_required(VERSION 3.25)
project(npuprof VERSION 0.1.0 LANGUAGES CXX)

option(NPUPROF_TESTS "Build the unit tests" OFF)
option(NPUPROF_PYTHON "Build the Python package, into python/ of the build folder" OFF)
option(NPUPROF_FUZZERS "Build the fuzz targets; the asan preset has the flags they need" OFF)
option(NPUPROF_BENCHMARKS "Build the microbenchmarks" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

# Fused multiply-adds would round clock conversions differently on ARM than on x86.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off)

if(NPUPROF_PYTHON)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_CXX_VISIBILITY_PRESET hidden)
endif()

find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(TBB REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)

enable_testing()
add_subdirectory(src)
add_subdirectory(tests)
if(NPUPROF_BENCHMARKS)
  add_subdirectory(bench)
endif()
