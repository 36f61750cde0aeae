#!/usr/bin/env bats
# Weights and priority in real containers. A busy machine leaves the chip idle at times, so these tests compare
# containers with each other and measure until a result fits. bench/compute-targets.sh has the exact figures.
# shellcheck disable=SC2016 # Scripts in single quotes run in the container.

load helpers/all
load helpers/hook
load helpers/vnpuctl

setup_file() {
  lab_up
  docker_up
}

setup() {
  skip_if_lacking
  sim_up 910B3 2 --share all
}

teardown() {
  remove_docker_containers
  lab_sh 'runc list -q | xargs -r -n 1 runc delete --force'
}

# Left alone, a job with 20 ms kernels takes 95% of the chip from one with 1 ms kernels.
start_busy() { # name kernel docker-option...
  docker run --detach --runtime=ascend --name "$1" -e ASCEND_VISIBLE_DEVICES=1 "${@:3}" "$IMAGE" \
    npu-demo compute "kernel=$2" for=600s >/dev/null
  wait_until prints true sim_status "any(.containers[]; .kernels > 0 and (.cgroup | contains(\"$(docker inspect -f '{{.Id}}' "$1")\")))"
}

# Of the work that the running containers do within a second, the first one's part must be in the range.
first_ones_part_is() { # least-percent most-percent
  local filter='[.containers[] | select((.ended | not) and .busy_us > 0).busy_us]' before part
  before=$(sim_status "$filter")
  sleep 1
  part=$(sim_status "[$filter, $before] | select(.[0] | length > 1) | transpose | map(.[0] - .[1]) | 100 * .[0] / add | round")
  ((part >= $1 && part <= $2)) || fail "the first container did $part% of the work"
}

given_user_namespace() {
  chown -hR 100000:100000 "$BUNDLE/rootfs"
  edit_spec '.linux.namespaces += [{type: "user"}] |
    (.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]'
}

slot_count() { lab find /run/vnpu-runtime/sharing -type l | wc -l; }

@test "weights divide a chip, vnpuctl update changes them live, and the slots go with the containers" {
  start_busy short 1ms -e ASCEND_VNPU_WEIGHT=300 -e ASCEND_VNPU_MEMORY=8Gi --user 1000
  start_busy long 20ms -e ASCEND_VNPU_WEIGHT=100
  wait_until first_ones_part_is 70 80
  vnpuctl update short --weight 50
  wait_until first_ones_part_is 28 38
  vnpuctl update long --priority low
  wait_until first_ones_part_is 92 100
  vnpuctl update short --compute 10
  wait_until first_ones_part_is 7 14
  prints 2 slot_count
  remove_docker_containers
  wait_until prints 0 slot_count
}

@test "a container writes its own page and no other, and cannot grow it" {
  ascend_start first -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_PRIORITY=high
  ascend_start second -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_COMPUTE=50
  for file in 0 1 policy new; do
    run docker exec second sh -c "echo x >/.vnpu/sharing/1/$file"
    assert_failure_with 'Read-only'
  done
  run docker exec second sh -c 'head -c 1000000 /dev/zero >>/.vnpu/sharing/1.own'
  assert_failure
  (($(docker exec second stat -c %s /.vnpu/sharing/1.own) <= 65536))
  prints '1 1.own' docker exec second sh -c 'ls /.vnpu/sharing | xargs'
}

@test "a neighbour that is paused, or truncates or garbles its page, stops nobody" {
  start_busy neighbour 1ms -e ASCEND_VNPU_WEIGHT=10000
  ascend_start job -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_WEIGHT=1
  # At its weight, this work would take the job 1000 s.
  job_finishes() { prints_part '100 kernels' docker exec job timeout 60 npu-demo compute kernel=1ms launches=100; }
  docker pause neighbour
  job_finishes
  docker unpause neighbour
  docker exec neighbour sh -c ': >/.vnpu/sharing/1.own'
  job_finishes
  docker exec neighbour sh -c 'head -c 4096 /dev/urandom >/.vnpu/sharing/1.own'
  job_finishes
  vnpuctl status
  prints true docker inspect -f '{{.State.Running}}' neighbour
}

@test "containers of the hook alone, in a user namespace and on a moved clock take turns too" {
  for case in 'plain_start:' 'plain_start:userns' 'start_bundle:userns' 'start_bundle:timens'; do
    # The first start on a chip mounts its file system.
    lab_sh 'umount --lazy /run/vnpu-runtime/sharing/1 2>/dev/null || true'
    local program=(npu-demo compute kernel=1ms for=600s)
    if [[ $case == *timens ]] && ! lab test -e /proc/self/timens_offsets; then continue; fi
    if [[ $case == plain_start* ]]; then hooked_bundle "${program[@]}"; else new_bundle "${program[@]}"; fi
    given_env ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_WEIGHT=300
    if [[ $case == *userns ]]; then given_user_namespace; fi
    if [[ $case == *timens ]]; then
      lab_detached unshare --time --monotonic 86400 --fork vnpu-runtime run --detach --bundle "$BUNDLE" "$CONTAINER"
    else
      "${case%:*}"
    fi
    wait_until prints true sim_status 'any(.containers[]; (.ended | not) and .kernels > 0)'
    start_busy long 20ms -e ASCEND_VNPU_WEIGHT=100
    wait_until first_ones_part_is 70 80 || fail "in the case $case"
    teardown
  done
}

@test "the hook alone takes and frees a slot within its system call filter" {
  lab_sh 'umount --lazy /run/vnpu-runtime/sharing/1 2>/dev/null || true'
  hooked_bundle npu-demo compute launches=10
  given_env ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_PRIORITY=low
  trace_prestart
  prints_part '10 kernels' plain_run
  refute grep ENOSYS < <(sed -n '/MODE_FILTER, 0, {/,$p' "$LAB_ROOT/run/lab/trace")
  prints 0 slot_count
}

@test "a container with no cap, weight or priority gets nothing of this" {
  ascend_start plain -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi
  refute docker exec plain test -e /.vnpu/sharing
  refute lab test -e /run/vnpu-runtime/sharing/0
}
