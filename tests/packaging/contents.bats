#!/usr/bin/env bats
# What is in the packages, and what the distributions' checkers say.
# shellcheck disable=SC2317 # for_each_elf_file calls each check.
load helpers

setup_file() {
  local package
  cd "$BATS_FILE_TMPDIR" || return
  for package in "$DIST"/*.deb; do dpkg-deb --extract "$package" "${package##*/}"; done
  for package in "$DIST"/*.rpm; do
    mkdir "${package##*/}"
    rpm2archive - <"$package" | tar -xz -C "${package##*/}"
  done
  find "$PWD" -type f -exec sh -c 'readelf -h "$1" >/dev/null 2>&1' sh {} \; -print >elf-files
}

is_static() { [[ $1 == */bin/vnpu-runtime || $1 == */bin/vnpu-hook || $1 == */bin/vnpu-device-plugin ]]; }

for_each_elf_file() { # check
  local file
  assert_equal "$(grep -cE '/(vnpu-runtime|vnpu-hook|vnpuctl|vnpu-sim|vnpu-device-plugin|libvnpu.so)$' "$BATS_FILE_TMPDIR/elf-files")" 24
  while read -r file; do "$1" "$file" || fail "in $file"; done <"$BATS_FILE_TMPDIR/elf-files"
}

@test "there are twelve packages, and their checksums hold" {
  cd "$DIST"
  assert_equal "$(sha256sum --check --strict SHA256SUMS | grep -c ': OK$')" 12
}

@test "each file is for its package's processor and needs nothing newer than CentOS 7 has" {
  check() {
    local newest machine=X86-64
    if [[ $1 == *_arm64.deb/* || $1 == *.aarch64.rpm/* ]]; then machine=AArch64; fi
    newest=$({ echo 2.17 && readelf -V "$1" | grep -oP 'Name: GLIBC_\K\S+'; } | sort -V | tail -n 1)
    assert_equal "$newest" 2.17 && prints_part "$machine" readelf -h "$1" &&
      refute grep -E 'NEEDED.*(stdc\+\+|gcc_s|fmt|spdlog|toml|boost|ssl)' <(readelf -d "$1")
  }
  for_each_elf_file check
}

@test "no file has a library path of the build machine" {
  check() { refute grep -E '\((RPATH|RUNPATH)\).*[[:]/' <(readelf -d "$1"); }
  for_each_elf_file check
}

@test "every file is position-independent, with full RELRO and no executable stack" {
  check() {
    assert_contains "$(readelf -hldW "$1")" 'DYN (' GNU_RELRO BIND_NOW &&
      grep -qE 'GNU_STACK.* RW ' <(readelf -lW "$1")
  }
  for_each_elf_file check
}

@test "the product's files have the stack protector" {
  check() {
    [[ $1 == *-simulator* ]] || is_static "$1" || prints_part __stack_chk_fail readelf --dyn-syms -W "$1"
  }
  for_each_elf_file check
  # The static ones are stripped, and their C library has the protector anyway, so our own code has to show it.
  for architecture in amd64 arm64; do
    prints_part __stack_chk_fail readelf --syms -W "$CHECKOUT/build-packages/$architecture-static/core/libvnpu_core.a"
  done
}

@test "the shim and the hook need no loader, and their libraries are credited" {
  check() { ! is_static "$1" || refute grep -E 'INTERP|NEEDED' <(readelf -ldW "$1"); }
  for_each_elf_file check
  for architecture in amd64 arm64; do
    assert_contains "$(dpkg-deb --field "$(deb vnpu-runtime "$architecture")" Built-Using)" {glibc,libseccomp,libcap2}' (= '
  done
  prints_part /LGPL-2.1 rpm -qlp "$(rpm_file vnpu-runtime)"
}

@test "the deb and the rpm bring configuration, units, manuals, completion and licences" {
  for listing in "$(dpkg-deb --contents "$(deb vnpu-runtime)")" "$(rpm -qlp "$(rpm_file vnpu-runtime)")"; do
    assert_contains "$listing" /lib/systemd/system/vnpu-{gc.service,gc.timer,monitor.service} \
      /usr/share/man/man1/vnpu{ctl,-runtime,-hook}.1.gz /usr/share/bash-completion/completions/vnpuctl THIRD_PARTY_LICENSES
    refute grep -E '/usr/local|/ascend-docker|/etc/(docker|containerd|crio|containers)|vnpu-sim' <<<"$listing"
  done
  prints /etc/vnpu-runtime/config.json dpkg-deb --info "$(deb vnpu-runtime)" conffiles
  prints /etc/vnpu-runtime/config.json rpm -qcp "$(rpm_file vnpu-runtime)"
}

@test "the device plugin is a package of its own, with its unit" {
  local listing
  for listing in "$(dpkg-deb --contents "$(deb vnpu-device-plugin)")" "$(rpm -qlp "$(rpm_file vnpu-device-plugin)")"; do
    assert_contains "$listing" /usr/bin/vnpu-device-plugin /lib/systemd/system/vnpu-device-plugin.service THIRD_PARTY_LICENSES
  done
  prints_part 'grpc (= ' dpkg-deb --field "$(deb vnpu-device-plugin)" Built-Using
  refute grep -E 'vnpu-device-plugin' <(dpkg-deb --contents "$(deb vnpu-runtime)" && rpm -qlp "$(rpm_file vnpu-runtime)")
}

@test "the runtime does not need the simulator, which does not pose as a driver" {
  refute grep sim <(dpkg-deb --field "$(deb vnpu-runtime)" Depends Recommends && rpm -qRp "$(rpm_file vnpu-runtime)")
  refute grep '\.so' <(rpm -qp --provides "$(rpm_file vnpu-runtime-simulator)")
}

@test "lintian finds no error" {
  require lintian
  lintian --allow-root --fail-on error "$DIST"/*.deb
}

@test "rpmlint finds no error" {
  require rpmlint
  run rpmlint --rpmlintrc "$CHECKOUT/packaging/rpm/vnpu-runtime.rpmlintrc" "$DIST"/*.rpm
  assert_output_has '6 packages and 0 specfiles checked; 0 errors'
}
