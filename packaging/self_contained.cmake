# The programs of a wheel or a bundle. scripts/package adds their loader and shared libraries.
add_executable(npuprof_launcher EXCLUDE_FROM_ALL launcher.cpp)
target_link_options(npuprof_launcher PRIVATE -static LINKER:--strip-all)
add_custom_target(self_contained)

# It links a program's objects again, with libarchive's static library. The shared one needs libxml2
# and ICU, which would add 33 MiB and slow down every start.
function(add_self_contained program component)
  set(target "${program}_self_contained")
  add_executable(${target} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${program}>
                 $<TARGET_OBJECTS:npuprof_read>)
  get_target_property(libraries ${program} LINK_LIBRARIES)
  # Debian installs libarchive's dependencies without their -dev packages, hence the full names.
  target_link_libraries(${target} PRIVATE -l:libarchive.a z -l:liblzma.so.5 -l:libzstd.so.1
                        -l:libbz2.so.1 -l:libnettle.so.8 ${libraries})
  target_link_options(${target} PRIVATE LINKER:--as-needed,--strip-all)
  add_dependencies(${target} ${program} npuprof_launcher)
  add_dependencies(self_contained ${target})
  install(PROGRAMS $<TARGET_FILE:${target}> DESTINATION libexec RENAME ${program}
          COMPONENT ${component} EXCLUDE_FROM_ALL)
  install(PROGRAMS $<TARGET_FILE:npuprof_launcher> DESTINATION bin RENAME ${program}
          COMPONENT ${component} EXCLUDE_FROM_ALL)
endfunction()

add_self_contained(npuprof self_contained_command)
if(NPUPROF_PYTHON)
  add_self_contained(npuprof-tables self_contained_tables)
endif()
