# shellcheck shell=bash
# The packaged shim and hook carry their libraries, as they do when built from source (cmake/Static.cmake).
# glibc 2.17 cannot make a static PIE, so this machine's compilers build them. Needs toolchain.sh.

static_libraries_of() { echo "$(toolchain_of "$1")/static"; } # architecture

add_static_programs() { # architecture build-folder
  local machine libraries program
  machine=$(machine_of "$1")
  libraries=$(static_libraries_of "$1")
  [[ -s $libraries/sources ]] || unpack_debian_packages "$1" "$libraries" libseccomp-dev libcap-dev
  configure_build "$2-static" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$machine" \
    -DCMAKE_CXX_COMPILER="$machine-linux-gnu-g++" -DCMAKE_CXX_FLAGS="-ffile-prefix-map=${checkout:?}/=" \
    -DCMAKE_PREFIX_PATH="$(toolchain_of "$1")/extra;/usr/lib/x86_64-linux-gnu/cmake" \
    -DPROTOZERO_INCLUDE_DIR=/usr/include -DSECCOMP_ARCHIVE="$(find "$libraries" -name libseccomp.a)" \
    -DCAP_ARCHIVE="$(find "$libraries" -name libcap.a)"
  cmake --build "$2-static" --parallel "$(nproc)" --target vnpu-runtime vnpu-hook
  for program in "$2-static"/bin/{vnpu-runtime,vnpu-hook}; do
    [[ $(readelf -l "$program") != *INTERP* ]] || die "$machine-linux-gnu-g++ cannot link a static PIE"
    cp "$program" "$2/bin/"
  done
}

# The source packages of those libraries, as "glibc (= 2.36-9), libcap2 (= ...".
built_using() { # architecture
  local glibc
  # shellcheck disable=SC2016
  if [[ $1 == amd64 ]]; then
    glibc=$(dpkg-query -W -f '${source:Package} (= ${source:Version})' libc6-dev:amd64)
  else
    glibc=$(dpkg-query -W -f '${Built-Using}' libc6-dev-arm64-cross | grep -o 'glibc ([^)]*)')
  fi
  echo "$glibc$(<"$(static_libraries_of "$1")/sources")"
}
