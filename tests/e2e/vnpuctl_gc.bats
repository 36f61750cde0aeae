#!/usr/bin/env bats
# gc, and the views on hosts of other kinds.
load helpers/all
load helpers/vnpuctl

setup_file() { lab_up; }

@test "without a driver, list says so and gc has nothing to do" {
  run -1 vnpuctl list
  assert_output_has 'no Ascend driver'
  prints 'Nothing to free.' vnpuctl gc
}

@test "gc frees the slice of a killed container, and no one else's" {
  sim_up 910B3 2
  sim slice create 1 vir10_3c_32g
  leave_slice_behind 0
  prints_part 'Would destroy slice 100 (vir05_1c_16g) of chip 0' vnpuctl gc --dry-run
  prints $'0 vir05_1c_16g\n1 vir10_3c_32g' slices

  sim fault dcmi_set_destroy_vdevice fail --times 1
  run -1 vnpuctl gc
  assert_output_has 'Could not free slice 100' -8005
  prints '["destroyed",100]' view '.leases[] | [.outcome, .devices[0].slice]' gc
  prints '1 vir10_3c_32g' slices
  prints 0 lease_count
}

@test "an ended lease whose files cannot be removed stops neither a start nor the rest of gc" {
  sim_up 910B3 2
  leave_slice_behind 0
  new_bundle sleep inf
  given_env ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_MEMORY=1Gi
  start_bundle
  local busy
  busy=/var/lib/vnpu-runtime/containers/$(leases 'select(.slice | not).id')/busy
  lab_sh 'mkdir "$1" && mount -t tmpfs none "$1"' "$busy"
  lab runc kill "$CONTAINER" KILL
  wait_until prints ended view ".containers[] | select(.container == \"$CONTAINER\").state" status

  new_bundle list-npus
  given_env ASCEND_VISIBLE_DEVICES=1
  prints 1 run_bundle
  run -1 vnpuctl gc
  assert_output_has 'Could not free chip 1 with 1 GiB'
  prints '' slices
  lab umount "$busy"
  vnpuctl gc
  assert_nothing_held
}

@test "list tells card, chip and physical id apart, and serves any user who may open the nodes" {
  sim_up 300I-Duo 2 --card-ids 4 --install-for-all
  run -0 as_user vnpuctl list --json
  assert_equal "$(jq -c '[.chips[] | [.id, .card, .chip_in_card, .holders]]' <<<"$output")" '[[0,4,0,null],[1,4,1,null]]'
}

@test "share reports the other die of an A3 card" {
  sim_up 910C-24 4
  prints_part 'is now on for chips 2,3' vnpuctl share on 2
}

@test "status lists a chip's containers oldest first, also those that started within one second" {
  sim_up 910B3 2 --share 0
  local name names=(fox bee elk ant hen cat dog)
  new_bundle sleep inf
  for name in "${names[@]}"; do create_with "$name" ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=1Gi; done
  edit_leases '.created = 1700000000'
  run -0 view '[.containers[].container] | join(" ")' status
  remove_containers
  assert_equal "$output" "${names[*]}"
}
