# Builds the viewer's page into npuprof_app. Without npm, or if it cannot fetch the packages,
# everything else is still built, and `npuprof view` says what it lacks.
find_program(NODE_EXECUTABLE node)
find_program(NPM_EXECUTABLE npm)
if(NOT NODE_EXECUTABLE OR NOT NPM_EXECUTABLE)
  message(WARNING "The viewer's page is left out: it needs Node.js and npm.")
  return()
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS package-lock.json)
file(SHA256 "${CMAKE_CURRENT_SOURCE_DIR}/package-lock.json" lock_hash)
set(installed "${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.installed-${lock_hash}")
if(NOT EXISTS "${installed}")
  execute_process(COMMAND "${NPM_EXECUTABLE}" ci --include=dev --no-audit --no-fund
                  WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" TIMEOUT 300
                  RESULT_VARIABLE status OUTPUT_QUIET ERROR_VARIABLE errors)
  if(NOT status EQUAL 0)
    message(WARNING "The viewer's page is left out: `npm ci` failed (${status}).\n${errors}")
    return()
  endif()
  file(TOUCH "${installed}")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*)
add_custom_command(OUTPUT page.inc
                   COMMAND "${NODE_EXECUTABLE}" "${CMAKE_CURRENT_SOURCE_DIR}/build.mjs" page.inc
                   DEPENDS ${sources} build.mjs package-lock.json
                   COMMENT "Bundling the viewer's page")
add_custom_target(npuprof_web DEPENDS page.inc)
add_dependencies(npuprof_app npuprof_web)
target_include_directories(npuprof_app SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
