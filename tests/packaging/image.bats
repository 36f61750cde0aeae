#!/usr/bin/env bats
# The Helm chart's image, as packaging/image/build.sh makes it for both processors.
load helpers

setup_file() {
  "$CHECKOUT/packaging/image/build.sh" --output "$BATS_FILE_TMPDIR/image.tar"
  tar -C "$BATS_FILE_TMPDIR" -xf "$BATS_FILE_TMPDIR/image.tar"
}

blob() { cat "$BATS_FILE_TMPDIR/blobs/$(jq -r "$1"' | .digest | sub(":"; "/")')"; } # jq-filter <JSON

unpack_image() { # architecture
  blob '.manifests[0]' <"$BATS_FILE_TMPDIR/index.json" | blob ".manifests[] | select(.platform.architecture == \"$1\")" |
    blob '.layers[0]' | tar -xz -C "$BATS_TEST_TMPDIR"
}

@test "the amd64 image's programs start" {
  unpack_image amd64
  prints_part 'vnpu-device-plugin ' "$BATS_TEST_TMPDIR/opt/vnpu-runtime/bin/vnpu-device-plugin" --version
  prints_part 'vnpuctl ' "$BATS_TEST_TMPDIR/opt/vnpu-runtime/bin/vnpuctl" --version
  prints_part 'name one of install' chroot "$BATS_TEST_TMPDIR" /node/vnpu-node
  assert_contains "$(<"$BATS_TEST_TMPDIR/licenses/SOURCES")" {glibc,grpc,busybox}' (= '
}

@test "the arm64 image's programs start" {
  require qemu-aarch64-static
  unpack_image arm64
  prints_part 'vnpu-device-plugin ' qemu-aarch64-static "$BATS_TEST_TMPDIR/opt/vnpu-runtime/bin/vnpu-device-plugin" --version
  prints started qemu-aarch64-static "$BATS_TEST_TMPDIR/bin/sh" -c 'echo started'
}
