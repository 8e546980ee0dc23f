# The libraries that a wheel loads into users' processes, and which therefore meet the system's C
# library. scripts/package builds this project with a compiler that targets glibc 2.28.
cmake_minimum_required(VERSION 3.25)
include(../../cmake/version.cmake)
project(npuprof VERSION ${NPUPROF_VERSION} LANGUAGES CXX)
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
string(REGEX REPLACE "/$" "" PROJECT_SOURCE_DIR "${PROJECT_SOURCE_DIR}")

include(../../cmake/compiler.cmake)
include(../../cmake/launchers.cmake)

# The collector takes headers from these two folders.
foreach(folder base layout)
  set(view "${PROJECT_BINARY_DIR}/include/${folder}")
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/src/${folder}" "${view}/${folder}" SYMBOLIC)
endforeach()

# A symbol that glibc 2.28 lacks then fails the link, instead of the user's job.
set(CMAKE_SHARED_LINKER_FLAGS "-Wl,--no-undefined")
# The collector keeps the shared libgcc_s, which glibc needs too. With an unwinder of its own, it
# would abort a job whose thread exits or is cancelled inside one of its calls.
add_subdirectory(../../src/collector collector)
include(../../src/app/python/arrow_library.cmake)
