# Each top folder is one library, and may include only the folders that it links, directly or through
# others: its include path has nothing but links to those. The order is
#
#   base < layout < model < {read, analyse, write} < export < app
#
# and the three in braces do not see each other.
function(npuprof_library folder)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "USES;PUBLIC")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/app/(cli/main|python/[a-z_]+)\\.cpp$")
  cmake_path(GET folder FILENAME name)
  set(view "${PROJECT_BINARY_DIR}/include/${name}")
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY "${view}/${parent}")
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/${folder}" "${view}/${folder}" SYMBOLIC)
  list(TRANSFORM ARG_USES PREPEND npuprof_)
  add_library(npuprof_${name} STATIC ${sources})
  target_include_directories(npuprof_${name} PUBLIC "${view}")
  target_link_libraries(npuprof_${name} PUBLIC ${ARG_USES} ${ARG_PUBLIC})
  if(folder STREQUAL "base")
    target_precompile_headers(npuprof_base PRIVATE base/precompiled.h)
  else()
    target_precompile_headers(npuprof_${name} REUSE_FROM npuprof_base)
  endif()
  group_by_subfolder(npuprof_${name} "${sources}")
endfunction()

# In a grouped build, only sources of one subfolder are compiled together. A file-local name then has
# to be unique only there, and a new file leaves the other subfolders' cached objects valid.
function(group_by_subfolder target sources)
  if(NOT CMAKE_UNITY_BUILD)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(group_size ${target} UNITY_BUILD_BATCH_SIZE)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME subfolder)
    if(NOT DEFINED count_${subfolder})
      set(count_${subfolder} 0)
    endif()
    math(EXPR group "${count_${subfolder}} / ${group_size}")
    math(EXPR count_${subfolder} "${count_${subfolder}} + 1")
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${subfolder}_${group})
  endforeach()
endfunction()

npuprof_library(base PUBLIC fmt::fmt TBB::tbb absl::flat_hash_map absl::strings
                simdjson::simdjson)
include(${PROJECT_SOURCE_DIR}/cmake/catalogue.cmake)
embed_catalogue("${PROJECT_SOURCE_DIR}/po/zh.po" "${PROJECT_BINARY_DIR}/catalogues/zh.inc")
target_include_directories(npuprof_base PRIVATE "${PROJECT_BINARY_DIR}/catalogues")
npuprof_library(layout USES base)
npuprof_library(model USES layout)
npuprof_library(read USES model PUBLIC LibArchive::LibArchive SQLite::SQLite3 ZLIB::ZLIB)
npuprof_library(analyse USES model)
npuprof_library(write USES model PUBLIC ZLIB::ZLIB ${XLSX_LIBRARY})
npuprof_library(export USES read analyse write)

npuprof_library(simulate USES layout)
add_subdirectory(collector)
npuprof_library(collector/record USES base options)

npuprof_library(app USES export record simulate PUBLIC CLI11::CLI11)
target_link_libraries(npuprof_app PRIVATE PkgConfig::HTTPLIB)
target_compile_definitions(npuprof_app PUBLIC NPUPROF_VERSION="${PROJECT_VERSION}")

add_executable(npuprof app/cli/main.cpp)
target_link_libraries(npuprof PRIVATE npuprof_app)
add_dependencies(npuprof npuprof_preload)
install(TARGETS npuprof)

if(NPUPROF_PYTHON)
  add_subdirectory(app/python)
endif()
