#!/usr/bin/env bats
# The three requests under Docker's other options and commands.

load helpers/all

CHIPS=(-e 'ASCEND_VISIBLE_DEVICES=2,5')
SLICE=(-e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g)
LIMIT=(-e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi)

setup_file() {
  lab_up
  sim_up
  docker_up '{"live-restore": true}'
}

teardown() {
  remove_docker_containers
  unconfigure
  wait_until assert_nothing_held
}

start_all_three() { # docker-option...
  ascend_start chips "${CHIPS[@]}" "$@"
  ascend_start slice "${SLICE[@]}" "$@"
  ascend_start limit "${LIMIT[@]}" "$@"
}

assert_all_three_work() { # docker-exec-option...
  prints '2 5' docker exec "$@" chips sh -c 'npu-smi info >/dev/null && npu-demo alloc 60Gi >/dev/null && list-npus'
  assert_memory_limit 16 docker exec "$@" slice
  assert_memory_limit 8 docker exec "$@" limit
  prints '1 vir05_1c_16g' slices
  prints 3 lease_count
}

assert_all_three_run() { # docker-option...
  ascend_run "${CHIPS[@]}" "$@" "$IMAGE" sh -c 'npu-smi info && npu-demo alloc 60Gi'
  assert_memory_limit 16 ascend_run "${SLICE[@]}" "$@" "$IMAGE"
  assert_memory_limit 8 ascend_run "${LIMIT[@]}" "$@" "$IMAGE"
}

@test "--user, with an id that the image does not know" { assert_all_three_run --user 65534:65534; }

@test "--read-only" { assert_all_three_run --read-only; }

@test "--cap-drop ALL, with no new privileges" { assert_all_three_run --cap-drop ALL --security-opt no-new-privileges; }

@test "--init and --pid host" {
  assert_memory_limit 8 ascend_run "${LIMIT[@]}" --init "$IMAGE"
  assert_memory_limit 16 ascend_run "${SLICE[@]}" --pid host "$IMAGE"
}

@test "exec finds the driver and keeps the limit, as any user" {
  start_all_three
  assert_all_three_work
  assert_all_three_work --user 1000
}

@test "exec cannot lift the limit by a variable" {
  ascend_start limit "${LIMIT[@]}"
  assert_memory_limit 8 docker exec -e ASCEND_VNPU_MEMORY=32Gi -e LD_PRELOAD= limit
}

@test "restart gives each container the same again, and holds nothing twice" {
  start_all_three
  docker restart chips slice limit
  assert_all_three_work
}

@test "stop gives everything back, and start takes it again" {
  start_all_three
  docker stop chips slice limit
  wait_until assert_nothing_held
  docker start chips slice limit
  assert_all_three_work
}

@test "update and pause leave the devices open" {
  start_all_three
  docker update --cpu-shares 512 chips slice limit
  docker pause chips slice limit
  docker unpause chips slice limit
  assert_all_three_work
}

@test "containers keep their NPUs while the daemon restarts, and give them back afterwards" {
  start_all_three
  lab_script docker restart
  ascend_run -e ASCEND_VISIBLE_DEVICES=7 "$IMAGE" true # Each start reclaims what it finds abandoned.
  wait_until prints 3 lease_count
  assert_all_three_work
}

@test "a container that ends while the daemon is down leaves nothing behind" {
  local pid
  ascend_start slice "${SLICE[@]}"
  pid=$(docker inspect --format '{{.State.Pid}}' slice)
  lab_script docker down
  lab kill -KILL "$pid"
  lab_script docker restart
  wait_until assert_nothing_held
}

@test "--privileged gets the driver, and Docker shows it every chip" {
  allow_privileged_docker
  prints '0 1 2 3 4 5 6 7' ascend_run --privileged "${CHIPS[@]}" "$IMAGE" sh -c 'npu-smi info >/dev/null && list-npus'
}

@test "--privileged keeps a limit, whichever chip it names" {
  allow_privileged_docker
  assert_memory_limit 8 ascend_run --privileged "${LIMIT[@]}" "$IMAGE"
  run ascend_run --privileged -e ASCEND_VISIBLE_DEVICES=3 -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE" npu-demo device 3 alloc 9Gi
  assert_failure_with 207001
}

@test "a slice is refused where it would not confine" {
  run ascend_run --privileged "${SLICE[@]}" "$IMAGE" true
  assert_failure_with 'drop --privileged'
  run ascend_run -v /dev:/dev "${SLICE[@]}" "$IMAGE" true
  assert_failure_with 'drop the mount of /dev'
}
