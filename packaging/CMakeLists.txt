# What `cmake --install` adds to the programs, and the .deb. `scripts/package` makes the packages.
install(FILES npuprof.1 DESTINATION share/man/man1)
install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME npuprof)
install(FILES completion.zsh DESTINATION share/zsh/site-functions RENAME _npuprof)
install(DIRECTORY ../docs DESTINATION share/doc/npuprof)
install(FILES ../README.md DESTINATION share/doc/npuprof)
install(FILES ../LICENSE DESTINATION share/doc/npuprof RENAME copyright)

include(self_contained.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Fast profiler for Huawei Ascend NPUs")
set(CPACK_PACKAGE_CONTACT "The npuprof developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "It records, exports, explains and shows captures, with no vendor software.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3, python3-distributed")
include(CPack)
