#!/usr/bin/env bats
# ASCEND_VISIBLE_DEVICES=auto.

load helpers/all

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  new_bundle sleep inf
}

teardown() {
  remove_containers
  unconfigure
}

# Creates a container and prints the devices that it got.
place() { # NAME=VALUE...
  local id=placed$RANDOM$RANDOM
  create_with "$id" "$@" && leases "select(.container == \"$id\") | [.devices[].id] | join(\",\")"
}

@test "whole chips skip those that are unhealthy, held or sliced" {
  sim_up 910B3 4
  sim set 0 health=2
  sim slice create 1 vir05_1c_16g
  prints 2 place ASCEND_VISIBLE_DEVICES=2 ASCEND_VNPU_MEMORY=1Gi
  prints 3 place ASCEND_VISIBLE_DEVICES=auto
  run place ASCEND_VISIBLE_DEVICES=auto
  assert_failure_with "cannot find a chip with room" "vnpuctl status"
}

@test "limits pack onto the fullest shared chip that fits, else take a free one" {
  sim_up 910B3 4 --share 1,2
  prints 3 place ASCEND_VISIBLE_DEVICES=3 ASCEND_VNPU_MEMORY=50Gi
  prints 1 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=30Gi
  prints 2 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=40Gi
  prints 2 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=8Gi
  prints 0 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=60Gi
}

@test "spread takes the emptiest chip, and max_memory_share caps one container" {
  sim_up 910B3 2 --share all
  configure '{"placement": "spread", "max_memory_share": 0.5}'
  prints 0 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=16Gi
  prints 1 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=8Gi
  prints 1 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=8Gi
  run place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=33Gi
  assert_failure_with '"max_memory_share" allows one container 32 GiB'
}

@test "compute caps on a chip add up to at most 100" {
  sim_up 910B3 2 --share all
  prints 0 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_COMPUTE=60
  prints 0 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_COMPUTE=25%
  prints 1 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_COMPUTE=25
  run place ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_COMPUTE=25
  assert_failure_with "15% is left"
}

@test "slices pack onto a sliced chip until it is full" {
  sim_up 910B3 3
  prints 0 place ASCEND_VISIBLE_DEVICES=0
  prints 116 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_SPECS=vir10_3c_32g
  prints 117 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_SPECS=auto ASCEND_VNPU_MEMORY=10Gi
  prints 132 place ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_SPECS=vir10_3c_32g
}

@test "several chips stay within one HCCS group" {
  sim_up 910B3 8 --hccs-group 4
  prints 1,2 place ASCEND_VISIBLE_DEVICES=1,2
  prints 4,5,6 place ASCEND_VISIBLE_DEVICES=auto:3
  run place ASCEND_VISIBLE_DEVICES=auto:3
  assert_failure_with "not linked"
  prints 0,3 place ASCEND_VISIBLE_DEVICES=auto:2
}

@test "an A3's dies stay together unless the driver lets them part" {
  sim_up 910C-20 6
  run place ASCEND_VISIBLE_DEVICES=0
  assert_failure_with 'cannot attach chip 0 without chip 1' 'put both in ASCEND_VISIBLE_DEVICES'
  prints 0,1 place ASCEND_VISIBLE_DEVICES=auto
  remove_containers
  sim set host independent-dies=on
  prints 0 place ASCEND_VISIBLE_DEVICES=0
  prints 1 place ASCEND_VISIBLE_DEVICES=auto
}

@test "concurrent starts never collide" {
  sim_up 910B3 8
  given_env ASCEND_VISIBLE_DEVICES=auto
  edit_spec '.root.path = $root' --arg root "$BUNDLE/rootfs"
  run lab_detached bash -c 'for i in {1..12}; do
      mkdir "$1/$i" && cp "$1/config.json" "$1/$i/"
      vnpu-runtime create --bundle "$1/$i" "auto$i" &
    done; wait' bash "$BUNDLE"
  assert_equal "${#lines[@]}" 4
  assert_equal "$(leases '.devices[].id' | sort -n | xargs)" "0 1 2 3 4 5 6 7"
}
