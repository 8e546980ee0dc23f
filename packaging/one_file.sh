#!/bin/sh
# shellcheck shell=sh
# npuprof in one file. A bundle follows this script, which unpacks it once and then runs it.
# scripts/package fills in the words between at signs.

# Prints the launcher's path. It is a subshell, so that the job's variables stay as they are.
find_launcher() (
  hash=@HASH@
  launcher=$hash/@NAME@/bin/npuprof
  own=npuprof-$(id -u)
  # A container's user often has no home.
  set -- "${XDG_CACHE_HOME:-${HOME:-}/.cache}/$own" "${TMPDIR:-/tmp}/$own"

  # Others must not choose what we run.
  is_ours() { [ -d "$1" ] && [ ! -L "$1" ] && [ -O "$1" ]; }
  has_launcher() { is_ours "$1" && [ -x "$1/$launcher" ]; }
  refuse() {
    echo "$1"
    exit 1
  }

  unpack_into() (
    # The loader would split its search path there.
    case $1 in *[:\;]*) refuse "its name has a colon or a semicolon" ;; esac
    umask 077
    mkdir -p -- "$1" || exit
    is_ours "$1" || refuse "it is a link, or belongs to another user"
    scratch=$(mktemp -d -- "$1/unpacking.XXXXXX") || exit
    trap 'rm -rf -- "$scratch"' EXIT
    trap 'exit 1' HUP INT PIPE TERM
    mkdir -- "$scratch/$hash" || exit
    tail -n +@FIRST_LINE@ <"$0" | tar -xzf - -C "$scratch/$hash" ||
      refuse "the disk is full, tar or gzip is missing, or $0 is damaged"
    [ -x "$scratch/$launcher" ] || refuse "programs cannot be run from there"
    # Of several first runs at once, one renames its copy, and the others use that.
    mv -f -- "$scratch/$hash" "$1/" 2>/dev/null
    has_launcher "$1" || refuse "$hash in it is incomplete; remove that"
  )

  for cache; do
    has_launcher "$cache" && printf '%s\n' "$cache/$launcher" && exit
  done
  causes=
  for cache; do
    cause=$(unpack_into "$cache" 2>&1) && printf '%s\n' "$cache/$launcher" && exit
    causes="$causes
$cache: $cause"
  done
  printf 'npuprof: cannot unpack itself; set XDG_CACHE_HOME to a folder of your own.%s\n' \
    "$causes" >&2
  exit 1
)

npuprof_launcher=$(find_launcher) || exit 126
exec "$npuprof_launcher" "$@"
