# shellcheck shell=bash
# The packaged shim carries its C library, since the dynamic loader would be a quarter of each call's time.
# glibc 2.17 cannot make a static PIE, so this machine's compilers build it. Needs toolchain.sh.

add_static_shim() { # architecture build-folder
  local machine
  machine=$(machine_of "$1")
  configure_build "$2-shim" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$machine" \
    -DCMAKE_CXX_COMPILER="$machine-linux-gnu-g++" -DCMAKE_CXX_FLAGS="-ffile-prefix-map=${checkout:?}/=" \
    -DCMAKE_PREFIX_PATH="$(toolchain_of "$1")/extra;/usr/lib/x86_64-linux-gnu/cmake" \
    -DPROTOZERO_INCLUDE_DIR=/usr/include
  cmake --build "$2-shim" --parallel "$(nproc)" --target vnpu-runtime
  [[ $(readelf -l "$2-shim/bin/vnpu-runtime") != *INTERP* ]] || die "$machine-linux-gnu-g++ cannot link a static PIE"
  cp "$2-shim/bin/vnpu-runtime" "$2/bin/"
}

# The source package of that C library, as "glibc (= 2.36-9)".
shim_built_using() { # architecture
  # shellcheck disable=SC2016
  if [[ $1 == amd64 ]]; then
    dpkg-query -W -f '${source:Package} (= ${source:Version})' libc6-dev:amd64
  else
    dpkg-query -W -f '${Built-Using}' libc6-dev-arm64-cross | grep -o 'glibc ([^)]*)'
  fi
}
