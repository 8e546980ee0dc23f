# The Python package holds the version, since it needs one without being built.
set(version_file "${CMAKE_CURRENT_LIST_DIR}/../python/npuprof/_version.py")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${version_file}")
file(STRINGS "${version_file}" version_line REGEX "^__version__")
string(REGEX MATCH "[0-9.]+" NPUPROF_VERSION "${version_line}")
