# This library is loaded into users' programs, so it keeps its C++ library to itself. The wheel
# builds it a second time, from packaging/manylinux.
add_library(npuprof_arrow MODULE "${CMAKE_CURRENT_LIST_DIR}/arrow_library.cpp"
                                 "${CMAKE_CURRENT_LIST_DIR}/arrow_stream.cpp")
target_link_options(npuprof_arrow PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--gc-sections,-z,nodelete
                    "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map")
set_target_properties(npuprof_arrow PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
install(TARGETS npuprof_arrow DESTINATION npuprof/lib COMPONENT wheel EXCLUDE_FROM_ALL)
