# shellcheck shell=bash
# Set-up that the scripts share. Source it; it changes no directory.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034
npuprof=$root/build/bin/npuprof
# What another checkout can reuse: installed tools, and the results of lint.
# shellcheck disable=SC2034
cache=${XDG_CACHE_HOME:-$HOME/.cache}/npuprof-build

if [[ -z ${NPUPROF_TEST_DATA:-} && -d $root/../shared/captures ]]; then
  NPUPROF_TEST_DATA=$(cd "$root/../shared" && pwd)
  export NPUPROF_TEST_DATA
fi

say() { printf '\n== %s\n' "$*" >&2; }

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Installs those of the given Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    say "No apt here, so these packages are taken to be present: $*"
    return
  fi
  local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "as root, please run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  say "Installing ${missing[*]}"
  # One unreachable source should not stop us; the install says what is really lacking.
  "${apt[@]}" update || true
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}"
}

libraries=(libabsl-dev libarchive-dev libcli11-dev libcpp-httplib-dev libfmt-dev libprotozero-dev
  libsimdjson-dev libsqlite3-dev libtbb-dev libutfcpp-dev libxlsxwriter-dev nlohmann-json3-dev
  zlib1g-dev)

# What npuprof needs, and any more packages given.
install_for_build() {
  # A Node.js from elsewhere has its own npm, and conflicts with Debian's.
  command -v npm >/dev/null || set -- nodejs npm "$@"
  install_packages g++ ccache cmake ninja-build pkgconf "${libraries[@]}" "$@"
}

install_for_tests() {
  install_for_build libgtest-dev librapidcheck-dev "$@"
}

install_for_sanitizers() { install_for_tests clang libclang-rt-dev lld llvm; }

# usage: configure PRESET [CMAKE_OPTION...]
configure() {
  cmake -S "$root" --log-level=WARNING --preset "$@" >/dev/null
}

# usage: build PRESET TARGET...
build() {
  say "Building ${*:2} ($1)"
  (cd "$root" && cmake --build --preset "$1" --target "${@:2}" \
    --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}")
}
