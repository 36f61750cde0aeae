#!/usr/bin/env bats
# Images and volumes as people really have them: the driver loads and the limit holds, or the start is refused.

load helpers/all
load helpers/hook

CANN=/usr/local/Ascend/ascend-toolkit/latest

setup_file() {
  lab_up
  sim_up 910B3 2
}

setup() { skip_if_lacking; }

teardown() { assert_nothing_held; }

npu_bundle() { # shell-command
  new_bundle sh -ec "$1"
  ROOTFS=$BUNDLE/rootfs
  given_env ASCEND_VISIBLE_DEVICES=0
}

limited_bundle() { # shell-command
  npu_bundle "$1"
  given_env ASCEND_VNPU_MEMORY=2Gi
}

@test "the driver loads with an empty environment, and with a library path of the script's own" {
  npu_bundle "env -i /usr/local/bin/npu-smi info; env -i /usr/local/sbin/npu-smi info
    LD_LIBRARY_PATH=$CANN/lib64 npu-demo alloc 1Gi"
  run_bundle
  # The first run has left its mount points in the image, as `docker commit` keeps them.
  [[ -f $ROOTFS/usr/lib/libascend_hal.so && ! -s $ROOTFS/usr/lib/libascend_hal.so ]]
  run_bundle
  local committed=$ROOTFS
  hooked_bundle env -i /usr/local/bin/npu-smi info
  given_env ASCEND_VISIBLE_DEVICES=0
  edit_spec '.root.path = $root' --arg root "$committed"
  plain_run
}

@test "that holds too where the user mounts the host's driver by hand" {
  npu_bundle 'env -i /usr/local/bin/npu-smi info'
  given_mount /usr/local/Ascend/driver /usr/local/Ascend/driver
  run_bundle
}

@test "a library of the image's own is not covered" {
  npu_bundle 'cat /usr/lib/libmmpa.so'
  install -D /dev/stdin "$ROOTFS/usr/lib/libmmpa.so" <<<own
  prints own run_bundle
}

@test "stub libraries that an image puts first are not loaded" {
  npu_bundle 'npu-demo alloc 1Gi'
  install -D /dev/stdin "$ROOTFS/opt/cann/devlib/libascend_hal.so" <<<"no library"
  given_env "LD_LIBRARY_PATH=/opt/cann/devlib/:$CANN/lib64:/usr/local/Ascend/driver/lib64/common/:/usr/local/Ascend/driver/lib64/driver/"
  run_bundle
}

@test "a directory where a file belongs, or the reverse, costs only that mount" {
  npu_bundle 'npu-demo alloc 1Gi; /usr/local/sbin/npu-smi info'
  mkdir -p "$ROOTFS"/{etc/hccn.conf,usr/local/bin/npu-smi,usr/local/Ascend/driver/version.info,usr/lib/libdcmi.so}
  touch "$ROOTFS"/usr/local/{dcmi,Ascend/driver/tools}
  run_bundle
  prints_part "left out /usr/local/dcmi: the image has a file" lab cat /var/log/vnpu-runtime/runtime.log

  rmdir "$ROOTFS/usr/local/Ascend/driver/lib64"
  touch "$ROOTFS/usr/local/Ascend/driver/lib64"
  run run_bundle
  assert_failure_with "cannot mount /usr/local/Ascend/driver/lib64" "remove it from the image"
}

@test "a limit holds for any user where /etc is a link, is missing, or has an unreadable preload file" {
  local change
  for change in 'mv etc private; ln -s private etc' 'rm -r etc' 'echo /lib/own.so >etc/ld.so.preload; chmod 600 etc/ld.so.preload'; do
    limited_bundle 'npu-demo info; cat /etc/ld.so.preload'
    (cd "$ROOTFS" && eval "$change")
    edit_spec '.process.user = {uid: 1000, gid: 1000}'
    run -0 run_bundle
    assert_output_has "total 2048 MiB"
    assert_output_lacks own.so
  done
}

@test "a limit is refused where the loader would not find our preload file" {
  limited_bundle true
  local mode
  for mode in 0700 0705 0655; do
    chmod "$mode" "$ROOTFS/etc"
    run run_bundle
    assert_failure_with "'/etc' has mode $mode" "chmod a+x"
  done
  chmod 755 "$ROOTFS/etc"
  ln -s /dev/null "$ROOTFS/etc/ld.so.preload"
  run run_bundle
  assert_failure_with "lead /etc/ld.so.preload to '/dev/null'"
  rm "$ROOTFS/etc/ld.so.preload"
  mkdir "$ROOTFS/etc/ld.so.preload"
  run run_bundle
  assert_failure_with "it is not a regular file"
}

@test "a limit is refused in one line where the image has a file in place of our directory" {
  limited_bundle true
  touch "$ROOTFS/.vnpu"
  run run_bundle
  assert_failure_with "the image's /.vnpu is not a directory" "remove it from the image"
}

@test "new processes stay limited when the container tries to replace its preload file" {
  local replace='echo >/etc/new; mv /etc/new /etc/ld.so.preload || echo kept; npu-demo info'
  limited_bundle "$replace"
  run -0 run_bundle
  assert_output_has kept "total 2048 MiB"

  limited_bundle "$replace"
  ln -s preload.real "$ROOTFS/etc/ld.so.preload"
  run -0 run_bundle
  assert_output_lacks kept
  assert_output_has "total 2048 MiB"
}

@test "a volume's private file is not copied into the container's preload file" {
  limited_bundle 'cat /etc/ld.so.preload'
  mkdir -m 1777 "$BUNDLE/volume"
  install -m 600 /dev/stdin "$BUNDLE/volume/marker" <<<secret
  ln -s marker "$BUNDLE/volume/ld.so.preload"
  given_mount "$BUNDLE/volume" /etc
  run run_bundle
  assert_failure_with "is a link in a volume"
  ln -f "$BUNDLE/volume/marker" "$BUNDLE/volume/ld.so.preload"
  prints /.vnpu/libvnpu.so run_bundle
}
