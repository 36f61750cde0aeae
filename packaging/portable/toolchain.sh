# shellcheck shell=bash
# Compilers whose programs need only glibc 2.17. Needs scripts/lib/common.sh.
#
# The compiler and the C library are conda-forge's. The other libraries are this machine's, which the tests also use.

gcc_version=15.2
toolchains=${XDG_CACHE_HOME:-$HOME/.cache}/vnpu-runtime

machine_of() { if [[ $1 == amd64 ]]; then echo x86_64; else echo aarch64; fi; } # architecture

toolchain_of() { echo "$toolchains/gcc-$gcc_version-$1"; } # architecture

sysroot_of() { echo "$(toolchain_of "$1")/$(machine_of "$1")-conda-linux-gnu/sysroot"; } # architecture

fetch_compiler() { # architecture prefix
  local platform=linux-aarch64
  if [[ $1 == amd64 ]]; then platform=linux-64; fi
  have micromamba || die "micromamba is not in PATH; it fetches the compilers (https://mamba.readthedocs.io)"
  micromamba create --quiet --yes --prefix "$2" --override-channels --channel conda-forge \
    "gxx_impl_$platform=$gcc_version" "sysroot_$platform=2.17" >/dev/null
  # These compilers would give every program an RPATH into their own folder.
  sed -i -E 's/(%\{!static:)?-rpath [^ }]+/\1/g' "$2"/lib/gcc/*/*/specs
}

# Unpacks Debian packages of any architecture, without adding that architecture to this machine.
unpack_debian_packages() { # architecture folder package...
  local work package options
  work=$(mktemp -d)
  mkdir -p "$work/lists/partial" "$2"
  options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "APT::Sandbox::User=$(id -un)"
    -o "Dir::State::lists=$work/lists" -o Dir::State::status=/dev/null -o "Dir::Cache=$work")
  apt-get "${options[@]}" update
  (cd "$work" && apt-get "${options[@]}" download "${@:3}")
  for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$2"; done
  # shellcheck disable=SC2016
  for package in "$work"/*.deb; do
    dpkg-deb --show --showformat ', ${source:Package} (= ${source:Version})' "$package"
  done >"$2/sources"
  rm -rf "$work"
}

# What the hook and its tests link with. The packaged hook comes from static_programs.sh.
add_libraries() { # architecture prefix
  local name
  unpack_debian_packages "$1" "$2/debian" libseccomp2 libcap2 libc6
  mkdir -p "$2"/extra/{include/sys,lib}
  for name in libseccomp libcap; do
    cp -L "$(find "$2/debian" -name "$name.so.2")" "$2/extra/lib/$name.so"
  done
  # With these, "debian" is a root for running the unit tests.
  cp -L "$2"/lib/gcc/*/*/{libstdc++.so.6,libgcc_s.so.1} "$2/debian/lib/$(machine_of "$1")-linux-gnu/"
}

# They are linked one by one, since the rest of /usr/include belongs to a newer C library. This runs for each build,
# so that a toolchain from an earlier checkout gains the headers that have been added since.
link_headers() { # prefix
  local name
  for name in boost tsl nlohmann fmt spdlog CLI toml++ protozero seccomp.h seccomp-syscalls.h sys/capability.h; do
    ln -sfn "/usr/include/$name" "$1/extra/include/$name"
  done
}

# vnpuctl carries these two C libraries. Debian's archives call nothing that glibc 2.17 lacks.
add_text_libraries() { # architecture prefix
  [[ ! -e $2/extra/lib/libyaml.a ]] || return 0
  unpack_debian_packages "$1" "$2/text" libutf8proc-dev libyaml-dev
  ln -sf /usr/include/utf8cpp "$2"/text/usr/include/{utf8proc.h,yaml.h} "$2/extra/include/"
  cp "$2"/text/usr/lib/*/lib{utf8proc,yaml}.a "$2/extra/lib/"
}

prepare_toolchain() { # architecture
  local prefix
  prefix=$(toolchain_of "$1")
  [[ ! -e $prefix/ready ]] || return 0
  say "fetching the compiler for $1 into $prefix"
  rm -rf "$prefix"
  fetch_compiler "$1" "$prefix"
  add_libraries "$1" "$prefix"
  touch "$prefix/ready"
}

configure_portable_build() { # architecture folder cmake-option...
  prepare_toolchain "$1"
  link_headers "$(toolchain_of "$1")"
  add_text_libraries "$1" "$(toolchain_of "$1")"
  configure_build "$2" -DCMAKE_TOOLCHAIN_FILE="${checkout:?}/packaging/portable/toolchain.cmake" \
    -DVNPU_TOOLCHAIN="$(toolchain_of "$1")" -DCMAKE_SYSTEM_PROCESSOR="$(machine_of "$1")" \
    -DCMAKE_INSTALL_PREFIX=/usr -DVNPU_STATIC_SHIM=OFF "${@:3}"
}
