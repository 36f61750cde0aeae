#!/usr/bin/env bats
# docker run --runtime=ascend: the three requests, and what a bad one is told.

load helpers/all

setup_file() {
  lab_up
  sim_up 910B3 8 --share 0
  docker_up
}

teardown() {
  remove_docker_containers
  unconfigure
  wait_until assert_nothing_held
}

# Docker shows the refusal on one line: what failed, why, and the fix.
assert_refused() { # part...
  assert_equal "$status" 125
  assert_contains "$(grep 'OCI runtime create failed: vnpu-runtime: .*: .*; ' <<<"$output")" "$@"
}

assert_only_given_chips_open() {
  local open_chip_3
  open_chip_3=$(lab stat -c 'mknod /dev/other c $((0x%t)) $((0x%T)) && true </dev/other' /dev/davinci3)
  run ascend_run -e ASCEND_VISIBLE_DEVICES=2 "$IMAGE" sh -c "$open_chip_3"
  assert_failure_with "can't open /dev/other: Operation not permitted"
  run ascend_run -e ASCEND_VISIBLE_DEVICES=3 "$IMAGE" sh -c "$open_chip_3"
  assert_failure_with 'No such device' # Past the gate: the simulated node has no kernel driver.
}

@test "a container given chips 2 and 5 sees exactly those" {
  prints '2 5' ascend_run -e ASCEND_VISIBLE_DEVICES=2,5 "$IMAGE" list-npus
}

@test "npu-smi and a workload run with no -v and no --device" {
  run -0 ascend_run -e ASCEND_VISIBLE_DEVICES=2,5 "$IMAGE" sh -c 'npu-smi info && npu-demo device 1 alloc 60Gi'
  assert_output_has 910B3
}

@test "a chip that was not given stays closed, even through a node of the container's own making" {
  assert_only_given_chips_open
}

@test "the same holds on cgroup v2, where a slice and a limit work as well" {
  lab_up v2
  sim_up
  docker_up
  prints 2 docker info --format '{{.CgroupVersion}}'
  assert_only_given_chips_open
  assert_memory_limit 4 ascend_run -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g -e ASCEND_VNPU_MEMORY=4Gi "$IMAGE"
}

@test "the driver's files are read-only" {
  run ascend_run -e ASCEND_VISIBLE_DEVICES=2 "$IMAGE" touch /usr/local/Ascend/driver/lib64/new
  assert_failure_with 'Read-only file system'
}

@test "a container that asks for nothing gains one variable" {
  local show=(-h same "$IMAGE" sh -c 'env | sort; ls /dev; cut -d" " -f2 /proc/mounts | sort')
  run diff <(docker run --rm "${show[@]}") <(ascend_run "${show[@]}")
  assert_equal "${lines[*]:1}" '> ASCEND_DOCKER_RUNTIME=True'
}

@test "a slice lasts as long as its container" {
  ascend_start job -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  prints '1 vir05_1c_16g' slices
  prints "$(sim_status '.slices[0].id')" docker exec job list-npus
  assert_memory_limit 16 docker exec job

  docker stop job

  wait_until assert_nothing_held
}

@test "a slice is destroyed when its container is killed" {
  ascend_start job -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  lab kill -KILL "$(docker inspect --format '{{.State.Pid}}' job)"
  wait_until assert_nothing_held
}

@test "a slice is destroyed when its container cannot start" {
  run -127 ascend_run -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" no-such-program
  wait_until assert_nothing_held
}

@test "two containers share a chip, each within its own limit" {
  ascend_start first -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi
  ascend_start second -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi
  docker exec --detach first npu-demo alloc 6Gi hold
  wait_until prints true sim_status '.chips[0].used_bytes >= 6 * 1024 * 1024 * 1024'

  assert_memory_limit 8 docker exec second
  run docker exec first npu-demo alloc 3Gi
  assert_failure_with 207001
  prints true sim_status '.chips[0].used_bytes >= 6 * 1024 * 1024 * 1024'
}

@test "as the default runtime it needs no --runtime" {
  lab_sh 'jq ".[\"default-runtime\"] = \"ascend\"" <<<"$(</etc/docker/daemon.json)" >/run/lab/daemon.json
    cp /run/lab/daemon.json /etc/docker/; kill -HUP "$(</run/lab/dockerd.pid)"'
  wait_until prints ascend docker info --format '{{.DefaultRuntime}}'
  prints 4 docker run --rm -e ASCEND_VISIBLE_DEVICES=4 "$IMAGE" list-npus
}

@test "an absent chip is refused with the chips that are there" {
  run ascend_run -e ASCEND_VISIBLE_DEVICES=42 "$IMAGE" true
  assert_refused 42 '0, 1, 2, 3, 4, 5, 6, 7' ASCEND_VISIBLE_DEVICES
}

@test "an unknown template is refused with the chip's templates" {
  run ascend_run -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05 "$IMAGE" true
  assert_refused "'vir05'" vir05_1c_16g vir10_3c_32g
}

@test "a limit above the chip's memory is refused" {
  run ascend_run -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=80Gi "$IMAGE" true
  assert_refused '80 GiB' '64 GiB'
}

@test "a mistyped limit is refused, never dropped" {
  run ascend_run -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gigs "$IMAGE" true
  assert_refused "ASCEND_VNPU_MEMORY='8Gigs'" 8Gi
}

@test "a full chip is refused with the container that holds it" {
  ascend_start holder -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=60Gi
  run ascend_run -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE" true
  assert_refused "$(docker ps --quiet)"
  prints 1 lease_count
}

@test "a second limit on an unshared chip is refused with the holder and the fix" {
  ascend_start holder -e ASCEND_VISIBLE_DEVICES=3 -e ASCEND_VNPU_MEMORY=8Gi
  run ascend_run -e ASCEND_VISIBLE_DEVICES=3 -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE" true
  assert_refused "$(docker ps --quiet)" share
}

@test "a broken configuration stops NPU containers only" {
  configure '{"overcommit": '
  run ascend_run -e ASCEND_VISIBLE_DEVICES=0 "$IMAGE" true
  assert_refused /etc/vnpu-runtime/config.json
  prints fine ascend_run "$IMAGE" echo fine
}

@test "every spec handed to runc passes the OCI schema" {
  use_capturing_runtime
  ascend_run "$IMAGE" true
  ascend_run -e ASCEND_VISIBLE_DEVICES=all "$IMAGE" true
  ascend_run -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" true
  ascend_run -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE" true
  assert_captured_specs_valid 4

  jq '.linux.devices[0].type = "x"' "$LAB_ROOT"/run/lab/specs/*.json | jq -s last >"$BATS_TEST_TMPDIR/spoilt.json"
  refute assert_valid_specs "$BATS_TEST_TMPDIR/spoilt.json"
}

@test "a missing driver stops NPU containers only" {
  sim down
  run ascend_run -e ASCEND_VISIBLE_DEVICES=0 "$IMAGE" true
  assert_refused driver
  prints fine ascend_run "$IMAGE" echo fine
  sim_up 910B3 8 --share 0
}
