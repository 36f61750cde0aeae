#!/usr/bin/env bats
# vnpuctl on a host where the driver hangs or fails for one chip, and answers for the others.
load helpers/all
load helpers/vnpuctl

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  sim_up 910B3 4
  configure '{"driver_timeout_seconds": 3}'
}

teardown() {
  sim fault clear
  remove_containers
}

given_hung_chip() { sim fault dcmi_get_device_health hang --chip "$1"; }

@test "list shows the other chips, and the hung one with its holder" {
  start_holder ASCEND_VISIBLE_DEVICES=1
  given_hung_chip 1
  run -1 vnpuctl list
  assert_line --regexp '^ 0 .* good .* vir05_1c_16g'
  assert_line --regexp "^ 1 .* no answer .* $CONTAINER +-\$"
  assert_line --regexp '^ 3 .* good '
  assert_line --partial 'vnpuctl: cannot ask the driver about chip 1: the driver did not answer within 3 s'
  prints '[[0,"good",false,false],[1,"unknown",null,true],[2,"good",false,false],[3,"good",false,false]]' \
    view '[.chips[] | [.id, .health, .shared, .error != null]]' list
}

@test "the doctor names the hung chip, examines the others, and is content once it is cordoned" {
  given_hung_chip 0
  sim set 2 health=1
  examine
  assert_finding problem chips.silent 'chip 0' 'sudo vnpuctl cordon 0'
  assert_finding warning driver.health 'chip 2'
  refute_finding driver.answers
  vnpuctl cordon 0
  examine
  assert_finding warning chips.silent 'chip 0'
  assert_finding ok start.trial 'chip 1'
}

@test "share switches the other chips, and does not ask about a chip that was not named" {
  sim fault dcmi_get_device_health hold --chip 1
  run -0 vnpuctl share on 3
  assert_held dcmi_get_device_health 0
  run -1 vnpuctl share on 0-2
  assert_output_has 'is now on for chips 0,2' 'chip 1: the driver did not answer'
  prints '[0,2,3]' sim_status '[.chips[] | select(.shared).id]'
  prints '[[0,false,true],[1,null,false]]' view '[.chips[] | [.id, .shared, .changed]]' share off 0,1
}

@test "usage lacks only the hung chip's size" {
  start_holder ASCEND_VISIBLE_DEVICES=0,2
  given_hung_chip 0
  run -0 vnpuctl usage
  assert_output_has 'about chip 0' 'leave out the chips or slices 0, because'
}

@test "the exercise runs on a chip that answers" {
  given_hung_chip 3
  examine --exercise
  assert_finding note host.chip 'chip 2 of 4'
  assert_finding warning host.silent-chip 'chip 3'
  assert_equal "$status" 0
}
