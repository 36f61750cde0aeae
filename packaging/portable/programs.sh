# shellcheck shell=bash
# The programs that the packages and the image hold. Needs scripts/lib/common.sh.
# shellcheck source-path=SCRIPTDIR
{
  . "$(dirname "${BASH_SOURCE[0]}")/toolchain.sh"
  . "$(dirname "${BASH_SOURCE[0]}")/static_programs.sh"
}

# shellcheck disable=SC2034 # The scripts that read this file use it.
version=$(sed -nE 's/^project\(.* VERSION ([0-9.]+).*/\1/p' "${checkout:?}/CMakeLists.txt")

portable_build_of() { echo "$checkout/build-packages/$1"; } # architecture

build_portable_programs() { # architecture
  local build
  build=$(portable_build_of "$1")
  say "building for $1 in $build"
  configure_portable_build "$1" "$build" -DVNPU_BUILD_TESTS=OFF
  cmake --build "$build" --parallel "$(nproc)"
  add_static_programs "$1" "$build"
}
