find_package(SQLite3 REQUIRED)

add_custom_target(fuzzers)
function(npuprof_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_include_directories(fuzz_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

npuprof_fuzzer(metadata npuprof_capture)
npuprof_fuzzer(sources npuprof_decode)
npuprof_fuzzer(capture npuprof_link npuprof_export simdjson::simdjson SQLite::SQLite3)
