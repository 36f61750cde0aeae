#!/usr/bin/env bats
# The compute cap in real containers. A busy machine can only lower a share, so the bounds here are from above;
# bench/compute-share.sh measures how close it comes.
# shellcheck disable=SC2016 # Scripts in single quotes run in the container.

load helpers/all
load helpers/limits

setup_file() {
  lab_up
  docker_up
}

setup() {
  skip_if_lacking
  sim_up 910B3 2 --share all
}

teardown() { remove_docker_containers; }

given_cap() { start_limited -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_COMPUTE="$1" "${@:2}"; }

account() { sim_status "[.containers[] | select(.kernels > 0)] | last | $1"; }

# By the simulator's account, from the container's first kernel to its last.
assert_share_below() { # percent
  local share
  share=$(account '100 * .busy_us / (.last_busy_us - .first_busy_us) | round')
  ((share > 0 && share < $1)) || fail "the container used $share% of the chip"
}

@test "launches are paced in every layout and binding" {
  given_cap 20
  run in_limited '/bindings/every-binding compute kernel=10ms launches=12'
  # So short a run gains much from what the container saved while idle; without a cap it would read 100%.
  assert_equal "$(grep -cE 'compute: 12 kernels in .* s, [1-3]?[0-9]\.[0-9]% ' <<<"$output")" 6 || fail "$output"
}

@test "a graph costs its device time, and its capture is left alone" {
  given_cap 25
  in_limited 'npu-demo compute kernel=50us launches=100 compute kernel=50us graph=400 launches=20'
  assert_share_below 32
  prints '[8100,0]' account '[.kernels, .capture_violations]'
}

@test "the steps of a decode loop and of two ranks stay steady" {
  start_limited -e ASCEND_VISIBLE_DEVICES=0,1 -e ASCEND_VNPU_COMPUTE=25
  for work in decode ranks 'ranks mode=eager'; do
    # A step should take 80 ms. If waits were charged, the tenth would take seconds.
    run -0 in_limited "timeout 60 npu-demo $work steps=16"
    median=$(jq -R 'split(": ")[2] | split(" ") | map(tonumber)[7:] | sort[4] | round' <<<"$output")
    ((median > 60 && median < 250)) || fail "$output"
  done
  prints 0 account .capture_violations
}

@test "four processes share one cap" {
  given_cap 25
  in_limited 'for i in 1 2 3 4; do npu-demo compute kernel=50us launches=2500 & done; wait'
  assert_share_below 32
  prints 10000 account .kernels
}

@test "processes killed while they launch or wait stall nobody" {
  given_cap 50
  has_launched_since() { (($(account '.kernels // 0') > $1)); }
  for _ in 1 2 3 4 5 6; do
    before=$(account '.kernels // 0')
    in_limited 'npu-demo compute kernel=1ms for=600s >/dev/null 2>&1 & echo $! >/tmp/holder.pid'
    wait_until has_launched_since "$before"
    in_limited 'kill -9 $(cat /tmp/holder.pid)'
  done
  prints_part 'compute: 10 kernels' in_limited 'timeout 60 npu-demo compute kernel=1ms launches=10'
}

@test "a cap and a memory limit work together, also across a reset" {
  given_cap 25 -e ASCEND_VNPU_MEMORY=8Gi
  run in_limited 'npu-demo alloc 6Gi compute kernel=10ms launches=20 reset compute kernel=10ms launches=20 alloc 6Gi alloc 6Gi'
  assert_failure_with 207001
  assert_share_below 32
}

@test "a memory limit alone adds no launch hook, stream or event" {
  start_limited -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_MEMORY=8Gi
  prints /.vnpu/libvnpu.so in_limited 'cat /etc/ld.so.preload'
  in_limited 'npu-demo alloc 1Gi compute launches=100'
  prints '[1,0]' account '[.streams_created, .events_created]'
}
