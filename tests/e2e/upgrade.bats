#!/usr/bin/env bats
# Containers that the last release started keep working under this one.

load helpers/all
load helpers/vnpuctl
load ../../scripts/lib/last_release.sh

# As a package manager does, this replaces each file and leaves the old one to the processes that have it open.
install_from() { # prefix
  tar -C "$1" -c bin/vnpu-{runtime,hook} lib/vnpu-runtime | lab tar -C /usr/local -x --unlink-first --recursive-unlink
}

setup_file() {
  require "${last_release_prefix:?}/bin/vnpu-runtime"
  lab_up
  sim_up 910B3 4 --share 2
  docker_up
}

@test "whole-chip, slice and limited containers outlive an upgrade, and leave nothing behind" {
  install_from "$last_release_prefix"
  ascend_start whole -e ASCEND_VISIBLE_DEVICES=0
  ascend_start slice -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  ascend_start limited -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_MEMORY=8Gi -e ASCEND_VNPU_COMPUTE=50
  ascend_start restarted --stop-timeout 0 -e ASCEND_VISIBLE_DEVICES=auto -e ASCEND_VNPU_MEMORY=48Gi
  docker exec --detach limited npu-demo alloc 2Gi hold
  prints '[false]' jq -sc 'map(has("restart_key")) | unique' <<<"$(leases)"

  install_from "${VNPU_BUILD:-$CHECKOUT/build}"
  vnpuctl gc
  wait_until prints 'limited=2:2 restarted=2:0 slice=1:0 whole=0:0' view '[.containers[] | select(.state == "running") |
    "\(.name)=\(.devices[0] | "\(.chip):\(.memory_used_bytes // 0 | . / 1073741824 | floor)")"] | sort | join(" ")' status
  docker exec whole npu-demo alloc 32Gi
  prints_part 'total 16384 MiB' docker exec slice npu-demo info
  assert_memory_limit 6 docker exec limited
  docker exec limited npu-demo compute launches=100

  # New containers are admitted beside the old ones, and share a chip's time with them.
  run ascend_run -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_MEMORY=8Gi "$IMAGE" true
  assert_failure_with 'is left beside'
  ascend_run -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_MEMORY=2Gi -e ASCEND_VNPU_WEIGHT=200 "$IMAGE" npu-demo compute launches=100
  prints 117 ascend_run -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" list-npus
  prints 3 ascend_run -e ASCEND_VISIBLE_DEVICES=auto "$IMAGE" list-npus

  run -1 vnpuctl update restarted --memory 4Gi
  assert_output_has 'an earlier release started it' 'restart the container'
  docker restart restarted
  vnpuctl update restarted --memory 4Gi

  remove_docker_containers
  assert_nothing_held
}
