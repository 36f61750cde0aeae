# shellcheck shell=bash
# The packaged shim, hook and device plugin carry their libraries, as they do when built from source
# (cmake/Static.cmake). glibc 2.17 cannot make a static PIE, so this machine's compilers build them. Needs toolchain.sh.

static_programs=(vnpu-runtime vnpu-hook vnpu-device-plugin)

static_libraries_of() { echo "$(toolchain_of "$1")/static-$2"; } # architecture hook|plugin

fetch_static_libraries() { # architecture hook|plugin package...
  local libraries
  libraries=$(static_libraries_of "$1" "$2")
  [[ -s $libraries/sources ]] || unpack_debian_packages "$1" "$libraries" "${@:3}"
}

configure_static_build() { # architecture folder cmake-option...
  local machine hook plugin
  machine=$(machine_of "$1") hook=$(static_libraries_of "$1" hook) plugin=$(static_libraries_of "$1" plugin)
  fetch_static_libraries "$1" hook libseccomp-dev libcap-dev
  fetch_static_libraries "$1" plugin lib{grpc,grpc++,protobuf,absl,re2,c-ares}-dev zlib1g-dev
  configure_build "$2" -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR="$machine" -DCMAKE_INSTALL_PREFIX=/usr \
    -DCMAKE_CXX_COMPILER="$machine-linux-gnu-g++" -DCMAKE_CXX_FLAGS="-ffile-prefix-map=${checkout:?}/=" \
    -DCMAKE_STRIP="$(command -v "$machine-linux-gnu-strip")" \
    -DCMAKE_PREFIX_PATH="$(toolchain_of "$1")/extra;/usr/lib/x86_64-linux-gnu/cmake" \
    -DPROTOZERO_INCLUDE_DIR=/usr/include -DSECCOMP_ARCHIVE="$(find "$hook" -name libseccomp.a)" \
    -DCAP_ARCHIVE="$(find "$hook" -name libcap.a)" \
    -DVNPU_DEVICE_PLUGIN=ON -DGRPC_ARCHIVE_DIR="$plugin/usr/lib/$machine-linux-gnu" "${@:3}"
}

add_static_programs() { # architecture build-folder
  local program
  configure_static_build "$1" "$2-static"
  cmake --build "$2-static" --parallel "$(nproc)" --target "${static_programs[@]}"
  for program in "${static_programs[@]/#/$2-static/bin/}"; do
    [[ $(readelf -l "$program") != *INTERP* ]] || die "$(machine_of "$1")-linux-gnu-g++ cannot link a static PIE"
    cp "$program" "$2/bin/"
  done
}

# The source packages of those libraries, as "glibc (= 2.36-9), libcap2 (= ...".
built_using() { # architecture hook|plugin...
  local sources program
  # shellcheck disable=SC2016
  if [[ $1 == amd64 ]]; then
    sources=$(dpkg-query -W -f '${source:Package} (= ${source:Version})' libc6-dev:amd64)
  else
    sources=$(dpkg-query -W -f '${Built-Using}' libc6-dev-arm64-cross | grep -o 'glibc ([^)]*)')
  fi
  for program in "${@:2}"; do sources+=$(<"$(static_libraries_of "$1" "$program")/sources"); done
  echo "${sources//, /$'\n'}" | uniq | paste -sd , | sed 's/,/, /g'
}
