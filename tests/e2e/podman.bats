#!/usr/bin/env bats
# podman run --runtime ascend, as root and as an ordinary user, with runc and with crun behind the shim.

load helpers/all

setup_file() {
  lab_up
  sim_up 910B3 8 --install-for-all
  podman_up
  podman_up rootless
}

teardown() {
  unconfigure
  wait_until assert_nothing_held
}

behind_the_shim() { # runtime
  require "$1"
  configure "{\"runtime\": \"$1\"}"
}

as_root() { podman run --rm --runtime ascend "$@"; }

as_user() { rootless_podman run --rm --runtime ascend "$@"; }

check_the_three_requests() {
  prints '2 5' as_root -e ASCEND_VISIBLE_DEVICES=2,5 "$IMAGE" sh -c 'npu-smi info >/dev/null && list-npus'
  assert_memory_limit 16 as_root -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE"
  assert_memory_limit 8 as_root --annotation vnpu.ascend/devices=0 --annotation vnpu.ascend/memory=8Gi --user 1000 "$IMAGE"
}

check_a_containers_life() {
  podman run --detach --name job --runtime ascend -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g \
    -e ASCEND_VNPU_MEMORY=4Gi "$IMAGE"
  assert_memory_limit 4 podman exec job
  podman restart job
  prints '1 vir05_1c_16g' slices
  assert_memory_limit 4 podman exec job
  podman rm --force job
}

check_a_failed_start() {
  run -127 as_root -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" no-such-program
  wait_until assert_nothing_held
}

check_rootless_chips() {
  rootless_podman run --detach --name job --runtime ascend -e ASCEND_VISIBLE_DEVICES=2,5 "$IMAGE"
  prints '2 5' rootless_podman exec job sh -c 'npu-smi info >/dev/null && npu-demo alloc 1Gi >/dev/null && list-npus'
  prints 0 lease_count
  rootless_podman rm --force job
}

@test "runc: whole chips, a slice and a limit" {
  behind_the_shim runc
  check_the_three_requests
}

@test "crun: whole chips, a slice and a limit" {
  behind_the_shim crun
  check_the_three_requests
}

@test "runc: exec, restart and removal" {
  behind_the_shim runc
  check_a_containers_life
}

@test "crun: exec, restart and removal" {
  behind_the_shim crun
  check_a_containers_life
}

@test "runc: a failed start leaves no slice" {
  behind_the_shim runc
  check_a_failed_start
}

@test "crun: a failed start leaves no slice" {
  behind_the_shim crun
  check_a_failed_start
}

@test "runc, rootless: whole chips" {
  behind_the_shim runc
  check_rootless_chips
}

@test "crun, rootless: whole chips" {
  behind_the_shim crun
  check_rootless_chips
}

@test "rootless: a slice and a limit are refused by name" {
  run as_user -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" true
  assert_failure_with rootless slice
  run as_user -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE" true
  assert_failure_with rootless "memory limit"
  run as_user -e ASCEND_VISIBLE_DEVICES=auto "$IMAGE" true
  assert_failure_with rootless auto
  run as_user -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_WEIGHT=50 "$IMAGE" true
  assert_failure_with rootless weight
}

@test "rootless: nodes that only the driver's group may open need that group, kept" {
  behind_the_shim crun
  sim_up
  run as_user -e ASCEND_VISIBLE_DEVICES=2 "$IMAGE" npu-demo alloc 1Gi
  assert_failure

  lab_sh 'gid=$(stat -c %g /dev/davinci2); groupadd --non-unique --gid "$gid" npu; usermod --append --groups npu rootless'
  as_user -e ASCEND_VISIBLE_DEVICES=2 --group-add keep-groups "$IMAGE" npu-demo alloc 1Gi
  sim_up 910B3 8 --install-for-all
}

@test "the shim can be named by its path, and Podman shows its refusal" {
  run podman run --rm --runtime /usr/local/bin/vnpu-runtime -e ASCEND_VISIBLE_DEVICES=42 "$IMAGE" true
  assert_failure_with 'chip 42' 'choose from'
}

@test "every spec handed to runc passes the OCI schema" {
  use_capturing_runtime
  as_root -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE" true
  as_root -e ASCEND_VISIBLE_DEVICES=2 --uidmap 0:300000:65536 "$IMAGE" npu-smi info
  as_user -e ASCEND_VISIBLE_DEVICES=2 "$IMAGE" true
  assert_captured_specs_valid 3
}

@test "under runc and crun, a lease has Podman's name, and status tells a created container from a running one" {
  state() { vnpuctl status --json | jq -r '.containers[] | "\(.name) \(.state)"'; }
  for runtime in runc crun; do
    behind_the_shim "$runtime"
    podman create --runtime ascend --name web -e ASCEND_VISIBLE_DEVICES=0 "$IMAGE" sleep inf
    lab_detached podman init web
    prints web leases .name
    prints 'web created' state
    lab_detached podman start web
    wait_until prints 'web running' state
    podman rm --force --time 0 web
  done
}
