#!/usr/bin/env bats
# The limits that the runtime admits on a chip, against the memory that programs can really have.

load helpers/all

setup_file() { lab_up; }

teardown() {
  remove_containers
  unconfigure
}

@test "four containers with a quarter of a chip can each fill their limit" {
  local model quarter
  for model in 910B3 910B4 310P3; do
    remove_containers
    sim_up "$model" 1 --share all
    for _ in 1 2 3 4; do
      new_bundle sh -c 'exec npu-demo fill hold >/fill.log 2>&1'
      given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=25%
      start_bundle
      wait_until grep -q waiting "$BUNDLE/rootfs/fill.log"
    done
    quarter=$(leases '.devices[0].memory_limit' | sort -u)
    # npu-demo fills in pages of 2 MiB.
    prints "[$((quarter >> 21))]" sim_status '[.processes[].used_bytes / 2097152] | unique'
  done
}

@test "the overcommit that the manual names admits limits that add up to the chip's full size" {
  while read -r model half overcommit; do
    remove_containers
    unconfigure
    sim_up "$model" 1 --share all
    start_holder ASCEND_VISIBLE_DEVICES=0 "ASCEND_VNPU_MEMORY=$half"
    run -1 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=0 -e "ASCEND_VNPU_MEMORY=$half" </dev/null
    configure "{\"overcommit\": $overcommit}"
    vnpuctl explain -e ASCEND_VISIBLE_DEVICES=0 -e "ASCEND_VNPU_MEMORY=$half" </dev/null
  done <<'CASES'
910B3 32Gi 1.06
910B4 16Gi 1.1
310 3879Mi 1.17
CASES
}
