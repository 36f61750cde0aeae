#!/usr/bin/env bats
# The arm64 build, under qemu-user with glibc 2.17.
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
# namespace can have such a rule to itself.
on_arm64() { # command...
  # shellcheck disable=SC2016
  QEMU_LD_PREFIX=$(sysroot_of arm64) unshare --map-root-user --mount sh -ec '
    mount -t binfmt_misc binfmt_misc /proc/sys/fs/binfmt_misc
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
    exec "$@"' sh "$@"
}

setup() {
  require qemu-aarch64-static /usr/src/googletest
  on_arm64 true || unavailable "binfmt_misc in a user namespace"
}

@test "the unit tests pass" {
  build_unit_tests
  on_arm64 ctest --test-dir "$BUILD" --parallel "$(nproc)" --timeout 900 --output-on-failure --no-tests=error
}
