#!/usr/bin/env bats
# The arm64 build, under qemu-user.
load helpers

BUILD=$CHECKOUT/build-packages/arm64

build_unit_tests() {
  local gtest=$CHECKOUT/build-packages/arm64-gtest toolchain
  toolchain=$(toolchain_of arm64)
  cmake -S /usr/src/googletest -B "$gtest" -G Ninja -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_INSTALL_PREFIX="$gtest/prefix" \
    -DCMAKE_C_COMPILER="$toolchain/bin/aarch64-conda-linux-gnu-gcc" -DCMAKE_INSTALL_LIBDIR=lib \
    -DCMAKE_CXX_COMPILER="$toolchain/bin/aarch64-conda-linux-gnu-g++" -DCMAKE_POSITION_INDEPENDENT_CODE=ON
  cmake --build "$gtest" --parallel "$(nproc)" --target install
  with_build_scripts configure_portable_build arm64 "$BUILD" -DVNPU_BUILD_TESTS=ON -DGTest_DIR="$gtest/prefix/lib/cmake/GTest"
  cmake --build "$BUILD" --parallel "$(nproc)"
}

# Tests start programs of their own, so the kernel has to hand arm64 files to qemu. Since Linux 6.7 a user
# namespace can have such a rule to itself. It maps every id, or else the product would take itself for rootless.
on_arm64() { # command...
  # shellcheck disable=SC2016
  QEMU_LD_PREFIX=$(toolchain_of arm64)/debian unshare --user --mount sh -ec '
    until grep -q . /proc/self/gid_map; do sleep 0.1; done
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec "$@"' sh "$@" &
  local child=$!
  if ! wait_until map_every_id "$child"; then kill "$child"; fi
  wait "$child"
}

map_every_id() { # pid
  echo '0 0 4294967295' >"/proc/$1/uid_map" && echo '0 0 4294967295' >"/proc/$1/gid_map"
}

setup() { require qemu-aarch64-static /usr/src/googletest; }

teardown() { lab_down; }

@test "the unit tests pass" {
  on_arm64 true || unavailable "binfmt_misc in a user namespace"
  build_unit_tests
  # qemu-user has no seccomp, ignores MADV_DONTFORK, and answers an open of "/" with its own library root.
  export GTEST_FILTER='-*.MakesNoSystemCall*:*.IsRefusedOnAKernelWithout*:*.StartEmptyAfterFork*:*.GiveTheirBytesBackAtExec'
  GTEST_FILTER+=':SoftQuota.IsLeftToItsOwnLimiter*:StrictMode.APodCannotReplaceTheFile*'
  on_arm64 ctest --test-dir "$BUILD" --parallel "$(nproc)" --timeout 900 --output-on-failure --no-tests=error
}

# The arm64 workload, driver libraries and limiter run in a container that the x86-64 shim has limited.
@test "the packaged limiter holds an arm64 program to its memory" {
  cd "$BATS_TEST_TMPDIR"
  for package in vnpu-runtime{,-simulator}; do
    dpkg-deb --extract "$(deb "$package")" amd64
    dpkg-deb --extract "$(deb "$package" arm64)" arm64
  done
  cp -a "$(sysroot_of arm64)/lib64" "$(command -v qemu-aarch64-static)" arm64/
  cp arm64/lib64/ld-linux-aarch64.so.1 arm64/lib/
  echo /arm64/usr/lib/vnpu-runtime/libvnpu.so >arm64/etc/ld.so.preload
  VNPU_BUILD=$PWD/amd64/usr lab_up
  sim_up
  # The simulator's libraries look for its socket beside themselves.
  ln -s "$(lab find /usr/local/Ascend/driver/lib64/driver -type s)" arm64/usr/lib/vnpu-sim/driver/
  lab_write /run/npu-demo 755 <<'SCRIPT'
#!/bin/sh
sim=/arm64/usr/lib/vnpu-sim
exec /arm64/qemu-aarch64-static -L /arm64 -E LD_LIBRARY_PATH=$sim/cann-8.5:$sim/driver $sim/npu-demo "$@"
SCRIPT
  docker_up
  ascend_start limited -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi -v "$PWD/arm64:/arm64" \
    -v /run/npu-demo:/usr/local/bin/npu-demo

  assert_memory_limit 8 docker exec limited
  : >arm64/etc/ld.so.preload
  docker exec limited npu-demo alloc 9Gi # So it was the arm64 limiter that refused.
}

@test "the packaged shim edits a spec and refuses a bad request, and the packaged hook starts" {
  dpkg-deb --extract "$(deb vnpu-runtime arm64)" "$BATS_TEST_TMPDIR/arm64"
  VNPU_BUILD=$CHECKOUT/build-packages/amd64 lab_up
  sim_up
  use_recording_runtime
  packaged() { lab qemu-aarch64-static "$BATS_TEST_TMPDIR/arm64/usr/bin/$1" "${@:2}"; }
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=99
  run packaged vnpu-runtime create --bundle "$BUNDLE" "$CONTAINER"
  assert_failure_with 99
  given_env ASCEND_VISIBLE_DEVICES=1
  packaged vnpu-runtime create --bundle "$BUNDLE" "$CONTAINER"
  prints_part /dev/davinci1 spec .linux.devices
  prints_part 'vnpu-hook version' packaged vnpu-hook --version
}
