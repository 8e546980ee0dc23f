# The collector is loaded into users' jobs. It takes only headers from base and layout, and needs
# no shared library but those of C.
include(CMakePackageConfigHelpers)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

set(view "${PROJECT_BINARY_DIR}/include/collector")
file(MAKE_DIRECTORY "${view}")
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${view}/collector" SYMBOLIC)
set(public_headers "${PROJECT_SOURCE_DIR}/include")

# `npuprof record` checks its options with the same code.
add_library(npuprof_options STATIC files.cpp json.cpp options.cpp)
target_include_directories(npuprof_options PUBLIC "${view}" "${public_headers}"
                           "${PROJECT_BINARY_DIR}/include/base" "${PROJECT_BINARY_DIR}/include/layout")
target_link_libraries(npuprof_options PRIVATE nlohmann_json::nlohmann_json)
set_target_properties(npuprof_options PROPERTIES POSITION_INDEPENDENT_CODE ON)

# What reads the job's reports and the device's bytes, apart for its fuzz target.
add_library(npuprof_reports STATIC buffers.cpp encoder.cpp names.cpp operator_matcher.cpp)
target_link_libraries(npuprof_reports PUBLIC npuprof_options Threads::Threads)
set_target_properties(npuprof_reports PROPERTIES POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/(buffers|encoder|files|json|names|operator_matcher|options)\\.cpp$")
add_library(npuprof_collector SHARED ${sources})
add_library(npuprof::collector ALIAS npuprof_collector)
target_include_directories(npuprof_collector PUBLIC "$<BUILD_INTERFACE:${public_headers}>"
                                                    "$<INSTALL_INTERFACE:include>")
target_link_libraries(npuprof_collector PRIVATE npuprof_reports ${CMAKE_DL_LIBS})
target_precompile_headers(npuprof_collector PRIVATE <algorithm> <condition_variable> <filesystem>
                          <functional> <map> <set> <thread> <unordered_map>)
# Its threads and its hooks for fork and thread exit must outlive a dlclose.
target_link_options(npuprof_collector PRIVATE
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,-z,nodelete")
set_target_properties(npuprof_collector PROPERTIES EXPORT_NAME collector
                      LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

add_library(npuprof_preload SHARED preload/preload.cpp)
target_link_libraries(npuprof_preload PRIVATE npuprof_collector ${CMAKE_DL_LIBS})
set_target_properties(npuprof_preload PROPERTIES INSTALL_RPATH "$ORIGIN")

set_target_properties(npuprof_collector npuprof_preload PROPERTIES CXX_VISIBILITY_PRESET default
                      LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

# Preloading the system's C++ library would hide the newer one of a conda environment.
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  target_link_options(npuprof_collector PRIVATE -static-libstdc++)
  target_link_options(npuprof_preload PRIVATE -static-libstdc++)
endif()

# `npuprof record` looks in ../lib, whatever the system calls that folder.
configure_file(npuprof-collector.pc.in npuprof-collector.pc @ONLY)
write_basic_package_version_file(npuprofConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(TARGETS npuprof_collector EXPORT npuprof DESTINATION lib COMPONENT collector)
install(TARGETS npuprof_preload DESTINATION lib COMPONENT collector)
install(DIRECTORY "${public_headers}/npuprof" DESTINATION include COMPONENT collector)
install(EXPORT npuprof FILE npuprofConfig.cmake NAMESPACE npuprof:: DESTINATION lib/cmake/npuprof
        COMPONENT collector)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/npuprofConfigVersion.cmake" DESTINATION lib/cmake/npuprof
        COMPONENT collector)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/npuprof-collector.pc" DESTINATION lib/pkgconfig
        COMPONENT collector)
install(TARGETS npuprof_collector npuprof_preload DESTINATION npuprof/lib COMPONENT wheel
        EXCLUDE_FROM_ALL)
