#!/usr/bin/env bats
# vnpu-hook with no shim, under plain runc and crun and from Podman's hooks.d.
load helpers/all
load helpers/hook

setup_file() {
  lab_up
  sim_up 910B3 8
}

# A test's second lab ends with it.
teardown() { if [[ ${LAB:-} == "$BATS_TEST_TMPDIR"/* ]]; then lab_down; else unconfigure; fi; }

@test "whole chips: any user gets the nodes and a working npu-smi, on a read-only root" {
  hooked_bundle sh -c 'list-npus; stat -c %a /dev/davinci2 /dev/davinci_manager | xargs; npu-smi info; npu-demo alloc 1Gi'
  given_env ASCEND_VISIBLE_DEVICES=2,5
  edit_spec '.process.user = {uid: 1000, gid: 1000} | .root.readonly = true'
  run plain_run
  assert_success
  assert_output_has $'2 5\n666 666' 910B3
  assert_nothing_held
}

@test "driver mounts are read-only, nosuid, nodev and private" {
  hooked_bundle grep ' /usr/local/Ascend/driver/lib64 ' /proc/self/mountinfo
  given_env ASCEND_VISIBLE_DEVICES=0
  run plain_run
  assert_output_has ' ro,nosuid,nodev'
  assert_output_lacks master: shared:
}

@test "the image's own libraries win over the driver's" {
  hooked_bundle sh -c 'cat /usr/lib/libc_sec.so; readlink /usr/lib/libdcmi.so || echo no link'
  given_env ASCEND_VISIBLE_DEVICES=0
  mkdir -p "$BUNDLE/rootfs/usr/lib"
  echo own >"$BUNDLE/rootfs/usr/lib/libc_sec.so"
  prints $'own\n/usr/local/Ascend/driver/lib64/driver/libdcmi.so' plain_run
}

@test "a slice lives as long as its container, whose init holds the lease" {
  hooked_bundle sleep inf
  given_env ASCEND_VISIBLE_DEVICES=3 ASCEND_VNPU_SPECS=vir05_1c_16g
  plain_start
  prints '3 vir05_1c_16g' slices
  prints "$(lab runc state "$CONTAINER" | jq .pid)" leases .holder.process.pid
  assert_memory_limit 16 lab runc exec "$CONTAINER"

  # A namesake under another --root has ended.
  lab vnpu-hook poststop <<<"{\"id\": \"$CONTAINER\"}"
  prints '3 vir05_1c_16g' slices
  lab runc delete --force "$CONTAINER"
  assert_nothing_held
}

@test "a limit holds where the leases lie on a noexec mount, through the hook and through the shim" {
  lab_sh 'mkdir -p /var/lib/vnpu-runtime; mount -t tmpfs -o noexec,mode=755 tmpfs /var/lib/vnpu-runtime'
  hooked_bundle npu-demo info
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=8Gi
  run plain_run
  new_bundle npu-demo info
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=8Gi
  output+=$(run_bundle)
  lab umount /var/lib/vnpu-runtime
  assert_equal "$(grep -o 'total 8192 MiB' <<<"$output" | wc -l)" 2
}

@test "a memory limit and a compute cap hold, beside the image's own preload" {
  hooked_bundle sleep inf
  given_env ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=8Gi ASCEND_VNPU_COMPUTE=25
  echo libm.so.6 >"$BUNDLE/rootfs/etc/ld.so.preload"
  plain_start
  assert_memory_limit 8 lab runc exec --user 1000 "$CONTAINER"
  run lab runc exec "$CONTAINER" cat /etc/ld.so.preload /.vnpu/limits
  assert_output_has $'/.vnpu/libvnpu.so\n/.vnpu/libvnpu-compute.so\nlibm.so.6\n' ' 8589934592 25'
  lab runc delete --force "$CONTAINER"
  assert_nothing_held
}

@test "cgroup v1: the filter opens for our nodes and keeps its other verdicts, under runc and crun" {
  require crun
  assert_filter_opened_exactly runc
  assert_filter_opened_exactly crun
  assert_nothing_held
}

@test "cgroup v2: likewise" {
  lab_up v2
  sim_up 910B3 8
  assert_filter_opened_exactly runc
  assert_nothing_held
}

@test "the user's mounts stay on top of ours, and one of a parent folder replaces ours" {
  mkdir -p "$BATS_TEST_TMPDIR"/{common,dcmi}
  touch "$BATS_TEST_TMPDIR"/{common,dcmi}/mine
  hooked_bundle sh -c 'cd /usr/local; touch Ascend/driver/lib64/common/new; ls dcmi Ascend/driver/lib64/driver'
  given_env ASCEND_VISIBLE_DEVICES=0
  given_mount "$BATS_TEST_TMPDIR/common" /usr/local/Ascend/driver/lib64/common
  given_mount "$BATS_TEST_TMPDIR/dcmi" /usr/local/dcmi
  run plain_run
  assert_success
  assert_output_has libascend_hal.so $'dcmi:\nmine'
  prints $'mine\nnew' ls "$BATS_TEST_TMPDIR/common"

  given_mount "$BATS_TEST_TMPDIR/dcmi" /usr/local/Ascend/driver/lib64/absent
  run plain_run
  assert_failure_with "cannot keep the container's mount at '/usr/local/Ascend/driver/lib64/absent'"
  assert_nothing_held
}

@test "a user namespace gets a slice with a limit" {
  hooked_bundle sh -c 'stat -c %u /.vnpu/ledger/.. /usr/local/Ascend/driver | xargs; npu-demo alloc 3Gi && npu-demo alloc 5Gi'
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g ASCEND_VNPU_MEMORY=4Gi
  edit_spec '[{containerID: 0, hostID: 100000, size: 65536}] as $map |
    .linux += {uidMappings: $map, gidMappings: $map} | .linux.namespaces += [{type: "user"}]'
  chown -hR 100000:100000 "$BUNDLE/rootfs"
  chmod 555 "$BUNDLE/rootfs"
  run plain_run
  assert_failure_with '65534 0' 207001
  assert_nothing_held
}

@test "a refusal is in the log, and leaves nothing reserved, though crun runs no poststop" {
  require crun
  hooked_bundle
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  ln -s dcmi "$BUNDLE/rootfs/usr/local/dcmi"
  run plain_run crun
  assert_failure
  assert_nothing_held
  prints_part "cannot use '/usr/local/dcmi' in the container: its links form a loop" cat "$LAB/log/vnpu-runtime/runtime.log"
}

@test "on a file system that is read-only itself, the mount points must be in the image" {
  hooked_bundle list-npus
  given_env ASCEND_VISIBLE_DEVICES=0
  cp -a "$BUNDLE/rootfs" "$BUNDLE/bare"
  plain_run
  mkdir "$BUNDLE"/bare/{dev,proc,sys}
  rm -r "$BUNDLE"/rootfs/usr/lib/libdcmi.so
  lab_sh 'for each in rootfs bare; do mount --bind -o ro "$1/$each" "$1/$each"; done' "$BUNDLE"
  prints 0 plain_run
  prints_part 'set LD_LIBRARY_PATH to /usr/local/Ascend' cat "$LAB/log/vnpu-runtime/runtime.log"
  edit_spec '.root.path = "bare"'
  run plain_run
  assert_failure_with 'vnpu-hook: cannot use' 'that file system is read-only; add it to the image'
  assert_nothing_held
}

@test "a container that has left the host's root, or shares its mounts, is refused" {
  hooked_bundle sleep inf
  plain_start
  given_env ASCEND_VISIBLE_DEVICES=0
  run lab vnpu-hook prestart < <(lab runc state "$CONTAINER")
  assert_failure_with "it has left the host's root already"
  run lab vnpu-hook prestart < <(lab runc state "$CONTAINER" | jq '.pid = 1')
  assert_failure_with 'it has no mount namespace of its own'
  lab runc delete --force "$CONTAINER"
  assert_nothing_held
}

@test "a broken configuration stops only containers that want an NPU" {
  configure '{"overcomit": 2}'
  hooked_bundle list-npus
  prints '' plain_run
  given_env ASCEND_VISIBLE_DEVICES=0
  run plain_run
  assert_failure_with 'did you mean'
}

@test "a start that needs no driver still has another container's forgotten slice freed" {
  hooked_bundle
  given_env ASCEND_VISIBLE_DEVICES=4 ASCEND_VNPU_SPECS=vir05_1c_16g
  edit_spec 'del(.hooks.poststop)'
  plain_run
  prints '4 vir05_1c_16g' slices
  hooked_bundle
  given_env ASCEND_VISIBLE_DEVICES=0
  plain_run
  wait_until assert_nothing_held
}

@test "behind the shim it stands aside, but no variable or annotation makes it" {
  hooked_bundle sh -c 'grep -c " /usr/local/dcmi " /proc/self/mountinfo; list-npus'
  given_env ASCEND_VISIBLE_DEVICES=6 ASCEND_DOCKER_RUNTIME=True
  given_annotation hooks '{"poststop": [{"args": ["vnpu-hook", "poststop", "--lease", "0"]}]}'
  prints $'1\n6' plain_run
  prints $'1\n6' run_bundle
  assert_nothing_held
}

install_hook_files() {
  local file
  for file in "$CHECKOUT"/config/hooks.d/*.json; do
    sed s,/usr/bin/vnpu-hook,/usr/local/bin/vnpu-hook, "$file" | lab_write "/etc/containers/oci/hooks.d/${file##*/}"
  done
}

@test "Podman with the shipped hooks.d files, over runc and crun" {
  require crun
  podman_up
  install_hook_files
  for runtime in runc crun; do
    run podman --runtime "$runtime" run --rm -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g \
      -e ASCEND_VNPU_MEMORY=2Gi "$IMAGE" sh -c 'npu-smi info; npu-demo alloc 1Gi && echo fits; npu-demo alloc 3Gi'
    assert_failure_with 910B3 fits 207001
    wait_until assert_nothing_held
  done
  prints '' podman run --rm "$IMAGE" list-npus
}

@test "rootless Podman gets whole chips from the hook, once even behind the shim, and no limit" {
  podman_up rootless
  install_hook_files
  for runtime in runc ascend; do
    prints $'7\n1' rootless_podman --runtime "$runtime" run --rm -e ASCEND_VISIBLE_DEVICES=7 "$IMAGE" \
      sh -c 'list-npus; grep -c " /usr/local/dcmi " /proc/self/mountinfo'
  done
  run rootless_podman run --rm -e ASCEND_VISIBLE_DEVICES=7 -e ASCEND_VNPU_MEMORY=1Gi "$IMAGE" true
  assert_failure_with 'cannot give a memory limit to a rootless container'
}
