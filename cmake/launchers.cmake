# Every compiler and linker runs under a memory limit, and compilers run through ccache.

set(NPUPROF_BUILD_JOB_MIB 4096 CACHE STRING "The memory of one compiler or linker, in MiB")

# A job that passes the limit fails with a message, where it could otherwise take the machine down.
find_program(PRLIMIT_EXECUTABLE prlimit)
set(limit "")
if(PRLIMIT_EXECUTABLE)
  math(EXPR job_bytes "${NPUPROF_BUILD_JOB_MIB} * 1024 * 1024")
  set(limit "${PRLIMIT_EXECUTABLE}" "--data=${job_bytes}")
endif()

# Only as many jobs run at once as fit into the machine's memory, even if each reaches the limit.
cmake_host_system_information(RESULT machine_mib QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR jobs_that_fit "${machine_mib} / ${NPUPROF_BUILD_JOB_MIB}")
if(jobs_that_fit LESS 1)
  set(jobs_that_fit 1)
endif()
set_property(GLOBAL PROPERTY JOB_POOLS "memory=${jobs_that_fit}")
set(CMAKE_JOB_POOL_COMPILE memory)
set(CMAKE_JOB_POOL_LINK memory)

# Objects hold no absolute path, so that a fresh clone in another folder finds them in the cache.
find_program(CCACHE_EXECUTABLE ccache)
set(cache "")
if(CCACHE_EXECUTABLE)
  set(cache env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}" CCACHE_NOHASHDIR=1 "${CCACHE_EXECUTABLE}")
  add_compile_options("-ffile-prefix-map=${PROJECT_SOURCE_DIR}=.")
endif()

foreach(language C CXX)
  list(APPEND CMAKE_${language}_COMPILER_LAUNCHER ${limit} ${cache})
  list(APPEND CMAKE_${language}_LINKER_LAUNCHER ${limit})
endforeach()
