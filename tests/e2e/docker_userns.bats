#!/usr/bin/env bats
# Docker with userns-remap, where the container's root is nobody on the host.

load helpers/all

setup_file() {
  lab_up
  sim_up
  docker_up '{"userns-remap": "default"}'
}

teardown() {
  remove_docker_containers
  wait_until assert_nothing_held
}

@test "whole chips open for any user, and the host's nodes keep their mode" {
  local before
  before=$(lab stat -c '%a %U:%G' /dev/davinci2)
  ascend_start job -e ASCEND_VISIBLE_DEVICES=2,5
  prints_part 100000 docker exec job cat /proc/self/uid_map
  prints '2 5' docker exec job list-npus
  docker exec --user 1000 job sh -c 'npu-smi info && npu-demo device 1 alloc 60Gi'
  prints "$before" lab stat -c '%a %U:%G' /dev/davinci2
}

@test "a slice appears under a chip's name" {
  ascend_start job -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  prints "$(sim_status '.slices[0].id')" docker exec job list-npus
  assert_memory_limit 16 docker exec --user 1000 job
}

@test "a limit holds for root and for other users, also after a restart" {
  ascend_start job -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi --read-only
  assert_memory_limit 8 docker exec job
  assert_memory_limit 8 docker exec --user 1000 job
  docker restart job
  assert_memory_limit 8 docker exec job
}
