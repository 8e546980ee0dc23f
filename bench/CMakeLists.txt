find_package(benchmark REQUIRED)
find_package(SQLite3 REQUIRED)

add_executable(bench_database database.cpp)
target_include_directories(bench_database PRIVATE "${PROJECT_SOURCE_DIR}")
target_link_libraries(bench_database PRIVATE npuprof_write benchmark::benchmark_main
                                             SQLite::SQLite3)
