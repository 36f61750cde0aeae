#!/usr/bin/env bats
# A request is honoured or refused, however its chip arrives and however it is spelt.

load helpers/all
load helpers/hook

setup_file() {
  lab_up
  sim_up 910B3 4
}

setup() {
  skip_if_lacking
  new_bundle npu-demo info
}

teardown() { assert_nothing_held; }

# Adds the host's device node to the spec, as `docker run --device` and CDI do.
given_device() { # host-name [name-in-the-container]
  local numbers
  numbers=$(lab stat -c '{"type": "c", "major": %Hr, "minor": %Lr}' "/dev/$1")
  edit_spec '.linux.devices += [$node + {path: $path, fileMode: 438}] |
    .linux.resources.devices += [$node + {allow: true, access: "rwm"}]' --argjson node "$numbers" --arg path "/dev/${2:-$1}"
}

runtime_log() { lab cat /var/log/vnpu-runtime/runtime.log; }

@test "a misspelt limit is refused with the right name, and an unknown variable is logged" {
  given_env ASCEND_VISIBLE_DEVICES=0 ascend_vnpu_mem=8Gi
  run run_bundle
  assert_failure_with "'ascend_vnpu_mem'" "write ASCEND_VNPU_MEMORY"
  given_env ascend_vnpu_mem= ASCEND_VNPU_NOVELTY=1
  prints_part "total 6" run_bundle
  prints_part "'ASCEND_VNPU_NOVELTY' is not one of ours" runtime_log
}

@test "a limit applies to a chip that the spec holds, through the shim and through the hook" {
  given_device davinci2
  given_env ASCEND_VNPU_MEMORY=8Gi
  prints_part "total 8192 MiB" run_bundle
  hooked_bundle npu-demo info
  given_device davinci2
  given_annotation vnpu.ascend/memory 4Gi
  prints_part "total 4096 MiB" plain_run
}

@test "a chip is known by its number, whatever its name in the container" {
  edit_spec '.process.args = ["sleep", "inf"]'
  given_device davinci3 davinci0
  given_env ASCEND_VNPU_MEMORY=8Gi
  start_bundle
  prints '[3]' leases '[.devices[].id]'
  prints 0 shim exec "$CONTAINER" list-npus
  shim delete --force "$CONTAINER"

  given_env ASCEND_VISIBLE_DEVICES=0
  run create_bundle
  assert_failure_with "own /dev/davinci0 is the host's /dev/davinci3" "set ASCEND_VISIBLE_DEVICES to 3"
}

@test "a slice is refused beside a whole chip, be it a renamed device, a bind mount or only a rule" {
  local clean
  given_env ASCEND_VNPU_SPECS=vir05_1c_16g
  clean=$(spec .)
  given_device davinci1 accelerator
  run run_bundle
  assert_failure_with "it also has the whole chip 1" "/dev/accelerator"
  edit_spec '.linux.devices = []'
  run run_bundle
  assert_failure_with "it also has the whole chip 1" "device cgroup rule"
  echo "$clean" >"$BUNDLE/config.json"
  given_mount /dev/davinci1 /dev/davinci100
  run run_bundle
  assert_failure_with "it also has the whole chip 1"
}

@test "with no chip at all, an image's limit and template are ignored" {
  new_bundle list-npus
  given_device null spare
  given_env ASCEND_VNPU_MEMORY=8Gi ASCEND_VNPU_SPECS=auto ASCEND_VNPU_MEMROY=1
  prints '' run_bundle
}

@test "an image's template does not lift the operator's limit" {
  given_env ASCEND_VNPU_SPECS=auto ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=2Gi
  prints_part "total 2048 MiB" run_bundle
}

@test "an image's quota does not take a limit out of the chip's sum" {
  local tenant=$CONTAINER
  vnpuctl share on 1
  edit_spec '.process.args = ["sleep", "inf"]'
  given_env ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_MEMORY=48Gi
  start_bundle
  new_bundle true
  given_env NPU_MEM_QUOTA=65536 ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_MEMORY=48Gi
  run run_bundle
  shim delete --force "$tenant"
  vnpuctl share off 1
  assert_failure_with "cannot give 48 GiB of chip 1"
}

@test "in strict mode, a pod cannot empty the quota on a chip that came as a device" {
  # This is the device plugin's answer in protobuf, with one environment variable.
  jq -n '{Data: {PodDeviceEntries: [{PodUID: "u", ContainerName: "c", AllocResp: $answer}]}}' \
    --arg answer "$(printf '\x0a\x15\x0a\x0dNPU_MEM_QUOTA\x12\x048192' | base64)" |
    lab_write /var/lib/kubelet/device-plugins/kubelet_internal_checkpoint
  given_annotation io.kubernetes.cri.sandbox-uid u
  given_annotation io.kubernetes.cri.container-name c
  given_device davinci2
  given_env NPU_MEM_QUOTA=
  configure '{"allocation": "kubelet"}'
  run run_bundle
  unconfigure
  assert_failure_with "memory quota is above"
}

@test "under systemd, each node of a container has its link in /dev/char, a slice's too" {
  local node
  lab mkdir -p /run/systemd/system /dev/char
  lab ln -s ../null "/dev/char/$(lab stat -c %Hr:%Lr /dev/davinci_manager)"
  edit_spec '.process.args = ["sleep", "inf"]'
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  create_bundle
  lab rm -r /run/systemd
  for node in vdavinci100 davinci_manager; do
    prints "/dev/$node" lab realpath "/dev/char/$(lab stat -c %Hr:%Lr "/dev/$node")"
  done
  shim delete --force "$CONTAINER"
}

@test "a wrong ASCEND_RT_VISIBLE_DEVICES is logged with the right value, and kept" {
  new_bundle sh -c 'echo "$ASCEND_RT_VISIBLE_DEVICES"'
  given_env ASCEND_VISIBLE_DEVICES=3,1 ASCEND_RT_VISIBLE_DEVICES=3
  prints 3 run_bundle
  prints_part "use ASCEND_RT_VISIBLE_DEVICES=1" runtime_log
}

@test "a chip is either held or sliced, and only a privileged container without a limit may name a sliced one" {
  local holder=$CONTAINER
  edit_spec '.process.args = ["sleep", "inf"]'
  given_env ASCEND_VISIBLE_DEVICES=2 ASCEND_VNPU_MEMORY=1Gi
  start_bundle
  run -1 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  assert_output_has "$holder"
  shim delete --force "$holder"

  given_env ASCEND_VNPU_SPECS=vir05_1c_16g
  start_bundle
  run -1 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=2
  assert_output_has "slice 132"
  run -1 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_MEMORY=1Gi --privileged
  assert_output_has "slice 132"
  vnpuctl explain -e ASCEND_VISIBLE_DEVICES=2 --privileged
  shim delete --force "$holder"
}

@test "a percentage is of a named slice, and of the chip where it picks the template" {
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g ASCEND_VNPU_MEMORY=25%
  prints_part "total 4096 MiB" run_bundle
  run -0 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_SPECS=auto -e ASCEND_VNPU_MEMORY=40%
  assert_output_has vir10_3c_32g
}

@test "the shim changes, maps, locks, mounts and runs nothing in an image" {
  require strace
  given_env ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_MEMORY=1Gi
  echo /lib/own.so >"$BUNDLE/rootfs/etc/ld.so.preload"
  use_recording_runtime
  lab strace -f -y -o "$BUNDLE/trace" vnpu-runtime create --bundle "$BUNDLE" "$CONTAINER"
  unconfigure
  vnpuctl gc
  grep -q "read(.*$BUNDLE/rootfs/etc/ld.so.preload" "$BUNDLE/trace"
  run grep -vE '^[0-9]+ +(open(at2?)?|close|read|readlinkat|[a-z]*stat[a-z]*)\(|F_DUPFD' < <(grep "$BUNDLE/rootfs" "$BUNDLE/trace")
  assert_output ''
  refute grep -E "O_(WRONLY|RDWR|CREAT).*$BUNDLE/rootfs" "$BUNDLE/trace"
}

@test "a limited container gains exact device rules, no capability, and no writable file of the host's" {
  local before
  given_env ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_MEMORY=1Gi
  before=$(spec .process.capabilities)
  run_bundle
  prints true spec ".process.capabilities == $before"
  prints '["c number number"]' spec '[.linux.resources.devices[] | select(.allow) | "\(.type) \(.major | type) \(.minor | type)"] | unique'
  prints '[]' spec '[.mounts[] | select(.type == "bind" and (.options | index("ro") | not)).destination]'
}
