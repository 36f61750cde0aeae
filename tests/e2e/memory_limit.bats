#!/usr/bin/env bats
# The memory limit as a program in a container meets it.
# shellcheck disable=SC2016 # Scripts in single quotes run in the container.

load helpers/all
load helpers/limits

setup_file() {
  lab_up
  sim_up 910B3 8 --share 2,5
  docker_up
}

teardown() { remove_docker_containers; }

given_8gi() { start_limited -e ASCEND_VISIBLE_DEVICES=2,5 -e ASCEND_VNPU_MEMORY=8Gi "$@"; }

assert_in_every_binding() { # steps expected-line
  run in_limited "/bindings/every-binding $1 | uniq -c | sed 's/^ *//'"
  assert_equal "$1: $output" "$1: 6 $2"
}

info() { printf 'info: total 8192 MiB, free %s MiB;' "$@"; }

@test "every route to device memory is charged, refused and returned, in every layout and binding" {
  given_8gi
  for route in aligned cached config giant managed dvpp physical pool; do
    run in_limited "/bindings/every-binding via $route alloc 3Gi info alloc 3Gi free info alloc 6Gi alloc 3Gi"
    assert_equal "$(grep -cE "^$(info '51(18|20)' 8192).*207001" <<<"$output") $route" "6 $route" || fail "$output"
  done
}

@test "host memory is not charged, and a reset returns what was not freed" {
  given_8gi
  assert_in_every_binding "via host alloc 9Gi info" "$(info 8192)"
  assert_in_every_binding "alloc 7Gi reset info" "$(info 8192)"
}

@test "a framework that looks its functions up by handle sees the limit as the chip's size" {
  given_8gi
  for layout in 8.5 9.2; do
    prints 'total 8192 MiB, all of it 0, one more byte 207001' in_limited \
      "LD_LIBRARY_PATH=/usr/local/Ascend/ascend-toolkit/$layout/lib64:\$LD_LIBRARY_PATH /bindings/by-handle 2>/dev/null"
  done
}

@test "a limit holds inside a hardware slice" {
  start_limited -e ASCEND_VISIBLE_DEVICES=7 -e ASCEND_VNPU_SPECS=vir05_1c_16g -e ASCEND_VNPU_MEMORY=8Gi
  prints_part 'fill: 8192 MiB' in_limited 'npu-demo fill'
}

@test "a container that takes all it can holds exactly its limit of each chip, by the driver's count" {
  given_8gi
  start_holding_process fill device 1 fill
  prints '[8192,8192]' sim_status '[.chips[] | select(.id == 2 or .id == 5) | .used_bytes / 1048576]'
}

@test "a refusal says once that the limit ran out, and names the chip" {
  given_8gi
  run in_limited 'ASCEND_RT_VISIBLE_DEVICES=1 npu-demo fill fill 2>&1 >/dev/null'
  assert_equal "${#lines[@]}" 1
  assert_output_has "on NPU 5: the container's memory limit ran out, not the chip" ASCEND_VNPU_MEMORY
}

@test "the totals leave out a neighbour, unless the chip itself runs short" {
  given_8gi
  start_holding_process alloc 1Gi
  docker run --detach --runtime=ascend -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_MEMORY=24Gi "$IMAGE" npu-demo alloc 20Gi hold
  wait_until prints 21 sim_status '.chips[2].used_bytes / 1073741824'
  prints 'info: total 8192 MiB, free 7168 MiB' in_limited 'npu-demo info'

  lab_detached sh -c 'LD_LIBRARY_PATH=/usr/local/lib/vnpu-sim/cann-8.5:/usr/local/Ascend/driver/lib64/driver:/usr/local/Ascend/driver/lib64/common \
    /usr/local/lib/vnpu-sim/npu-demo device 2 fill hold >/run/filler.log & echo $! >/run/filler.pid'
  wait_until grep -q waiting "$LAB_ROOT/run/filler.log"
  run in_limited 'npu-demo info'
  lab_sh 'kill "$(cat /run/filler.pid)"'
  [[ $output =~ ^info:\ total\ 8192\ MiB,\ free\ [01]\ MiB$ ]] || fail "$output"
}

@test "other users, environments and PID namespaces share the one limit" {
  given_8gi --cap-add SYS_ADMIN --security-opt apparmor=unconfined
  start_holding_process alloc 6Gi
  for wrapper in 'su user -c' 'env -i LD_LIBRARY_PATH=$LD_LIBRARY_PATH PATH=$PATH sh -c' 'unshare -pf sh -c'; do
    run in_limited "$wrapper '/usr/local/bin/npu-demo alloc 1Gi alloc 2Gi'"
    assert_failure_with 'alloc 1 GiB: ok' 207001
  done
  kill_holding_process
  docker exec --user 1000 limited npu-demo alloc 8Gi
}

@test "removing or emptying the ledger lifts nothing, and is forgiven when the holder ends" {
  given_8gi
  for harm in 'rm /.vnpu/ledger/*' ': >/.vnpu/ledger/memory'; do
    in_limited 'rm -f /tmp/holder.log'
    start_holding_process alloc 6Gi
    run in_limited "$harm; npu-demo alloc 6Gi"
    assert_failure_with 207001 'was changed or removed while in use'
    kill_holding_process
    in_limited 'npu-demo alloc 8Gi'
  done
}

@test "a full ledger folder refuses memory if there is no ledger yet, and changes nothing if there is one" {
  given_8gi
  run in_limited 'cat /dev/zero >/.vnpu/ledger/junk; npu-demo alloc 1Gi'
  assert_failure_with 'No space left' 207001 'remove other files from that directory'

  in_limited 'rm /.vnpu/ledger/junk; npu-demo alloc 1Gi'
  run in_limited 'cat /dev/zero >/.vnpu/ledger/junk; npu-demo alloc 8Gi alloc 1Gi'
  assert_failure_with 'alloc 8 GiB: ok' 'limit ran out'
}

@test "a limited program has no thread of ours and never wakes up" {
  given_8gi
  start_holding_process alloc 1Gi
  local status_of_holder='grep -E "^(Threads|voluntary)" /proc/$(cat /tmp/holder.pid)/status' before
  wait_until in_limited 'grep -q "^State:.S" /proc/$(cat /tmp/holder.pid)/status'
  before=$(in_limited "$status_of_holder")
  assert_contains "$before" $'Threads:\t1\n'
  prints "$before" in_limited "npu-demo alloc 7Gi >/dev/null; sleep 0.3; $status_of_holder"
}

@test "npu-smi shows the limit and its use on HBM, DDR and DCMI v2 chips" {
  for model in 910B3 300I-Duo 950; do
    remove_docker_containers
    sim_up "$model" 2
    start_limited -e ASCEND_VISIBLE_DEVICES=0,1 -e ASCEND_VNPU_MEMORY=8Gi
    start_holding_process device 1 alloc 3Gi
    run in_limited 'npu-smi info | grep -oE "[0-9]+ */ *8192" | tr -d " " | xargs'
    assert_equal "$model: $output" "$model: 0/8192 3072/8192"
    prints_part 'total 8192 MiB, free 5120 MiB' in_limited 'npu-demo device 1 info'
  done
}

@test "npu-smi never shows more than a limit that DCMI would take for a slice's size" {
  sim_up 910B3 2
  start_limited -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=14Gi
  start_holding_process alloc 3Gi
  prints_part '3072 / 14335 ' in_limited 'npu-smi info | tr -s " "'
}

@test "Python's ctypes on a handle of libdcmi.so shows the limit, its use and the rate" {
  require /usr/bin/python3
  local library
  library=$(dirname "$(realpath "$(ldd /usr/bin/python3 | grep -oP '/\S+/libc\.so\S*')")")
  for model in 910B3 300I-Duo 950; do
    remove_docker_containers
    sim_up "$model" 2
    start_limited -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_MEMORY=8Gi -v /usr:/host:ro -v "$library:/host-lib:ro"
    start_holding_process alloc 2Gi
    run docker exec -i limited sh -c 'LD_LIBRARY_PATH=$LD_LIBRARY_PATH:/host-lib /host/bin/python3 -I -' \
      <"$CHECKOUT/tests/bindings/dcmi_by_handle.py"
    assert_equal "$model: $output" "$model: 2048 of 8192 MiB, 25%"
  done
}

@test "a slice of an older chip, which has its chip's physical id, keeps its own limit and account" {
  sim_up 310P3 2
  start_limited -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir02 -e ASCEND_VNPU_MEMORY=4Gi
  start_holding_process fill
  prints_part 'on NPU 116' in_limited 'cat /tmp/holder.log'
  prints $((4 << 30)) sim_status '.slices[0].used_bytes'
}
