find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(unit_tests PRIVATE npuprof_app simdjson::simdjson
                                         GTest::gtest rapidcheck SQLite::SQLite3)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD OFF)
# The tests take far longer to compile than to run.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE <gtest/gtest.h> <rapidcheck/gtest.h> <fmt/format.h>
                          <absl/container/flat_hash_map.h> <filesystem> <random>)
add_test(NAME unit COMMAND unit_tests --gtest_brief=1)
