#!/usr/bin/env bats
# The CDI file, against its schema and under Podman with plain runc.
load helpers/all
load helpers/vnpuctl

schema=/usr/share/gocode/src/github.com/container-orchestrated-devices/container-device-interface/schema

setup_file() {
  lab_up
  sim_up 910B3 4 --prefix /opt/Ascend
  sim slice create 3 vir05_1c_16g
  podman_up
  vnpuctl cdi --output /etc/cdi/ascend.json
}

@test "the file passes the CDI schema" {
  require python:jsonschema "$schema"
  /usr/bin/python3 -W ignore -m jsonschema --base-uri "file://$schema/" --instance "$LAB_ROOT/etc/cdi/ascend.json" "$schema/schema.json"
}

@test "any user of a Podman container can use its chips, and the image keeps its library path" {
  run podman run --rm --user 1000 --device huawei.com/npu=2 --device huawei.com/npu=0 "$IMAGE" \
    sh -c 'ls /dev/davinci[0-9]*; npu-demo device 1 alloc 1Gi && npu-smi info -l && echo "path $LD_LIBRARY_PATH"'
  assert_success
  assert_output_has $'/dev/davinci0\n/dev/davinci2\n' 'alloc 1 GiB: ok' 'path /usr/local/Ascend/ascend-toolkit/latest/lib64'
}

@test "an existing slice confines a Podman container" {
  assert_memory_limit 16 podman run --rm --device huawei.com/npu=148 "$IMAGE"
}

@test "with the runtime, a limit holds on a chip or slice from the file, and a new slice is refused" {
  local through_us=(podman --runtime /usr/local/bin/vnpu-runtime run --rm)
  assert_memory_limit 8 "${through_us[@]}" --device huawei.com/npu=2 -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE"
  assert_memory_limit 4 "${through_us[@]}" --device huawei.com/npu=148 --annotation vnpu.ascend/memory=4Gi "$IMAGE"
  run "${through_us[@]}" --device huawei.com/npu=2 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" true
  assert_failure_with "it also has the whole chip 2"
}

@test "it leaves out our own slices and chips that are not allowed" {
  leave_slice_behind 1
  configure '{"allowed_devices": "1-3"}'
  run -0 vnpuctl cdi
  assert_equal "$(jq -c '[.devices[].name]' <<<"$output")" '["1","2","3","148","all"]'
  assert_equal "$(jq -c '[.devices[-1].containerEdits.deviceNodes[].path[-1:]]' <<<"$output")" '["1","2","3"]'
}
