# The native parts of the Python package. None of them depends on a version of Python.
include(arrow_library.cmake)
add_executable(npuprof-tables table_server.cpp)
target_link_libraries(npuprof-tables PRIVATE npuprof_export)
add_custom_target(npuprof_python)
add_dependencies(npuprof_python npuprof npuprof-tables npuprof_arrow)

# With this folder's parent on PYTHONPATH, the package works without being installed.
set(package "${PROJECT_BINARY_DIR}/python/npuprof")
file(MAKE_DIRECTORY "${package}/bin")
foreach(program npuprof npuprof-tables)
  file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}" "${package}/bin/${program}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${PROJECT_BINARY_DIR}/lib" "${package}/lib" SYMBOLIC)
file(GLOB entries CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/python/npuprof/*")
list(FILTER entries EXCLUDE REGEX "__pycache__$")
foreach(entry IN LISTS entries)
  cmake_path(GET entry FILENAME name)
  file(CREATE_LINK "${entry}" "${package}/${name}" SYMBOLIC)
endforeach()

# For `pip install` from source, which uses the system's libraries.
install(TARGETS npuprof npuprof-tables DESTINATION npuprof/bin COMPONENT wheel EXCLUDE_FROM_ALL)

# For `cmake --install` and the .deb. The package finds the command and the collector through links.
set(installed lib/python3/dist-packages/npuprof)
set(links "${CMAKE_CURRENT_BINARY_DIR}/links")
file(MAKE_DIRECTORY "${links}/bin" "${links}/lib")
foreach(file bin/npuprof lib/libnpuprof_collector.so)
  file(CREATE_LINK "../../../../../${file}" "${links}/${file}" SYMBOLIC)
endforeach()
install(TARGETS npuprof-tables DESTINATION "${installed}/bin" COMPONENT python)
install(TARGETS npuprof_arrow DESTINATION "${installed}/lib" COMPONENT python)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/python/npuprof/" "${links}/" DESTINATION "${installed}"
        COMPONENT python PATTERN __pycache__ EXCLUDE)
