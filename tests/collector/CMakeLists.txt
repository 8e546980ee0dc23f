# The programs that the collector's tests in tests/e2e run. They are C, as the interface is.
enable_language(C)
find_package(Threads REQUIRED)

add_library(replay_driver MODULE replay_driver.c)
add_library(ring_driver MODULE ring_driver.c)
target_link_libraries(ring_driver PRIVATE Threads::Threads)
set_target_properties(replay_driver ring_driver
                      PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

add_executable(replay_host replay_host.c replay.c)
add_executable(replay_subscriber replay_subscriber.c replay.c)
target_compile_definitions(replay_subscriber PRIVATE _GNU_SOURCE)
add_executable(collector_job job.c job_control.c job_graph.cpp job_load.c job_marks.c
               job_runtime.c job_scoped.cpp job_tool.c)
# The job stands in for the runtime, whose functions the collector looks up.
set_target_properties(collector_job PROPERTIES ENABLE_EXPORTS ON)
foreach(program replay_host replay_subscriber collector_job)
  target_link_libraries(${program} PRIVATE npuprof::collector)
  # The sanitizers' flags are those of C++.
  set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CXX)
endforeach()

add_library(other_profiler SHARED other_profiler.c)
set_target_properties(other_profiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
target_include_directories(other_profiler PUBLIC "${PROJECT_SOURCE_DIR}/include")
add_executable(linked_job linked_job.c)
target_link_libraries(linked_job PRIVATE other_profiler)

add_custom_target(collector_tests DEPENDS replay_driver ring_driver replay_host replay_subscriber
                                          collector_job linked_job)
