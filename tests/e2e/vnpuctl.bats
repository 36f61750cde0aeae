#!/usr/bin/env bats
# list, status, explain and share, on a host where four containers run.
load helpers/all
load helpers/vnpuctl

setup_file() {
  lab_up
  sim_up 910B3 6 --share 0
  docker_up
  [[ -z ${LAB_LACKS:-} ]] || return 0
  start_demo web "$(holding 6Gi); npu-demo alloc 9Gi" -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi -e ASCEND_VNPU_COMPUTE=25
  start_demo sliced "$(holding 2Gi)" -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir10_3c_32g
  start_demo pair "$(holding 16Gi)" -e ASCEND_VISIBLE_DEVICES=3,2
  wait_until prints 3 sim_status '[.processes[] | select(.used_bytes > 0)] | length'
  wait_until prints_part ready docker logs web
}

squeezed() { tr -s ' ' <<<"$output"; }

@test "list shows each chip, its slices and the templates that still fit" {
  sim set 5 health=2
  run vnpuctl list
  sim set 5 health=0
  assert_success
  assert_contains "$(squeezed)" 'ID CARD CHIP MODEL HEALTH MEMORY PROMISED SHARE NUMA HELD BY TEMPLATES THAT FIT' \
    '0 0 0 910B3 good 9.1 GiB / 64 GiB 8 GiB on - web -' '5 5 0 910B3 major' '116 1 vir10_3c_32g'
  prints '[[],["vir05_1c_16g","vir10_3c_32g"],[]]' view '[.chips[0,1,2].templates_that_fit]' list
  prints '[116,true,"sliced"]' view '.chips[1].slices[] | [.id, .in_use, .holders[0].name]' list
}

@test "status shows use against the limit, the compute cap and the index inside" {
  run vnpuctl status
  assert_success
  assert_contains "$(squeezed)" 'web chip 0 0 6 GiB 8 GiB [#######---] 75% 25%' refusal \
    'sliced slice 116 (vir10_3c_32g, chip 1) 0 2 GiB whole' 'pair chip 2 0 16 GiB whole [##--------] 25%' 'pair chip 3 1 0 MiB'
  prints '[6442450944,6442450944,8589934592,25,false]' view '.containers[0].devices[0] |
    [.driver_used_bytes, .ledger_used_bytes, .memory_limit_bytes, .compute_cap_percent, .over_limit]' status
}

@test "status --watch repeats, a line of JSON at a time, until its reader goes" {
  prints '[3,3]' lab sh -c 'vnpuctl status --watch --interval 1 --json | head -n 2 | jq -sc "map(.containers | length)"'
}

@test "status still shows libvnpu's count when the driver crashes" {
  sim fault dcmi_init crash --times 1
  run vnpuctl status
  assert_failure_with '6 GiB' crashed
}

@test "there is colour on a terminal only, and none with NO_COLOR" {
  require script
  run vnpuctl list
  assert_output_lacks $'\e'
  run lab TERM=xterm script -qec 'vnpuctl list' /dev/null </dev/null
  assert_output_has $'\e[32mgood'
  run lab TERM=xterm NO_COLOR=1 script -qec 'vnpuctl list' /dev/null </dev/null
  assert_output_has good
  assert_output_lacks $'\e'
}

@test "a pod's name stays text in every view" {
  new_bundle sleep inf
  given_env ASCEND_VISIBLE_DEVICES=4
  given_annotation io.kubernetes.cri.container-name $'a\e[2J\n"b\u202e'
  start_bundle
  for command in list status 'status --json' 'list --json' 'doctor pid:1' "doctor $CONTAINER" 'monitor --once'; do
    read -ra words <<<"$command"
    run vnpuctl "${words[@]}"
    [[ $command == *pid:1 ]] || assert_output_has '[2J'
    assert_output_lacks $'\e' $'\u202e' $'\n"b'
  done
  shim delete --force "$CONTAINER"
}

@test "explain says what a request would get, and changes nothing" {
  state() { lab_sh 'find /var/lib/vnpu-runtime -printf "%p %T@\n" | sort; vnpu-sim status --json | jq -c .slices'; }
  before=$(state)
  run vnpuctl explain -e ASCEND_VISIBLE_DEVICES=auto -e ASCEND_VNPU_MEMORY=8Gi
  assert_success
  assert_output_has 'It would get chip 0 with 8 GiB.' /dev/davinci0 /etc/ld.so.preload ASCEND_VISIBLE_DEVICES=0
  prints '[1,117,"vir05_1c_16g"]' view '.devices[] | [.chip, .slice, .template]' \
    explain -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  assert_equal "$(state)" "$before"
}

@test "explain says why a request would be refused" {
  run -1 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=60Gi
  assert_output_has 'Refused: cannot give 60 GiB of chip 0: 54067 MiB of its 62259 MiB is left beside container web' 'Fix: ask for less'
  run -1 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=4 -e ASCEND_VNPU_SPECS=vir05_1c_16g --privileged --json
  assert_contains "$(jq -r '.refusal | "\(.kind) \(.reason)"' <<<"$output")" 'bad_request cannot' privileged
  prints no_room view .refusal.kind explain -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=60Gi
}

@test "explain reads a bundle, leaves it alone and points out mistakes" {
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=5 ASCEND_RT_VISIBLE_DEVICES=5
  before=$(<"$BUNDLE/config.json")
  run -0 vnpuctl explain --bundle "$BUNDLE"
  assert_output_has 'It would get chip 5.' 'use ASCEND_RT_VISIBLE_DEVICES=0'
  run -1 vnpuctl explain --bundle "$BUNDLE" -e ASCEND_VNPU_SPEC=vir05_1c_16g
  assert_output_has 'Refused:' 'write ASCEND_VNPU_SPECS'
  assert_equal "$(<"$BUNDLE/config.json")" "$before"
}

@test "share switches idle chips, and names the holder of a busy one" {
  run -1 vnpuctl share on 0,2,4-5
  assert_output_has 'is now on for chips 4,5' 'was already on for chip 0' 'chip 2: it is held by container pair'
  prints '[0,4,5]' sim_status '[.chips[] | select(.shared).id]'
  run -1 vnpuctl share off 4,9
  assert_output_has 'no chip 9' 'choose from 0-5'
  prints '[true,true]' view '[.chips[].changed]' share off 4,5
  prints '[0]' sim_status '[.chips[] | select(.shared).id]'
}

@test "bad usage exits with 2" {
  for command in 'share maybe 0' 'share on' 'explain -e NAME' 'status --interval 1' 'doctor --exercise web' 'monitor --interval 0' \
    'share on abc' 'monitor --listen 9394'; do
    read -ra words <<<"$command"
    run -2 vnpuctl "${words[@]}"
    assert_output_has "see 'vnpuctl ${words[0]} --help'"
  done
}

@test "a user other than root is told what needs sudo" {
  for command in list status gc 'share on 4' monitor 'doctor web' 'doctor --exercise'; do
    read -ra words <<<"$command"
    run -1 as_user vnpuctl "${words[@]}"
    assert_output_has sudo
    assert_equal "${#lines[@]}" 1
  done
}
