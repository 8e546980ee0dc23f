# Strings in a gettext catalogue are spelled as in C. So without its comments, and with punctuation
# for its two keywords, the catalogue is a list of pairs that the program can include.
function(embed_catalogue catalogue output)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${catalogue}")
  file(READ "${catalogue}" text)
  string(REGEX REPLACE "\n#[^\n]*" "" text "\n${text}")
  string(REPLACE "\nmsgid " "},\n{" text "${text}")
  string(REPLACE "\nmsgstr " ",\n" text "${text}")
  file(WRITE "${output}.new" "{\"\", \"\"${text}}\n")
  file(COPY_FILE "${output}.new" "${output}" ONLY_IF_DIFFERENT)
endfunction()
