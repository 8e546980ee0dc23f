#!/bin/sh
# shellcheck shell=sh
# Runs npuprof with the loader and libraries that came with it, whatever the system has.
# A plainer name might be that of a variable which the recorded job needs.
npuprof_inside=$(readlink -f "$0")
npuprof_inside=${npuprof_inside%/*/*}/libexec
exec "$npuprof_inside/ld.so" --library-path "$npuprof_inside" "$npuprof_inside/npuprof" "$@"
