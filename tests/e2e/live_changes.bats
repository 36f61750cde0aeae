#!/usr/bin/env bats
# update, cordon and wait beside neighbours, restarts and each other. shared_server.bats has their usual use.

load helpers/all
load helpers/vnpuctl

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  sim_up 910B3 4
  configure '{"pools": {
    "dev":   {"chips": "0", "mode": "shared"},
    "prod":  {"chips": "1", "mode": "shared", "weight": 300, "max_priority": "low"},
    "small": {"chips": "2", "mode": "sliced", "template": "vir05_1c_16g"}}}'
}

teardown() { lab_sh 'for name in $(runc list --quiet); do vnpu-runtime delete --force "$name"; done'; }

start_with() { # devices variable...
  new_bundle sleep inf
  given_env "ASCEND_VISIBLE_DEVICES=$1" "${@:2}"
  start_bundle
}

restart() { shim delete --force "$CONTAINER" && start_bundle; }

# CHIP:GIB:CAP:WEIGHT for each device of the last container.
limits() {
  leases "select(.container == \"$CONTAINER\")"' |
    [.devices[] | "\(.id):\(.memory_limit / 1073741824):\(.compute_percent):\(.weight // 0)"] | join(" ")'
}

@test "a lifted cap needs no room and takes none, also after a restart" {
  start_with 0 ASCEND_VNPU_MEMORY=1Gi ASCEND_VNPU_COMPUTE=30
  start_with 0 ASCEND_VNPU_MEMORY=1Gi ASCEND_VNPU_COMPUTE=30
  vnpuctl update "$CONTAINER" --compute 100
  prints 0:1:0:100 limits
  restart
  prints 0:1:0:100 limits
  shim exec "$CONTAINER" npu-demo compute launches=10
  vnpuctl explain -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=1Gi -e ASCEND_VNPU_COMPUTE=70
  vnpuctl update "$CONTAINER" --compute 20
  prints 0:1:20:100 limits
}

@test "a restart that no longer fits says that its limit came from an update" {
  start_with 0 ASCEND_VNPU_MEMORY=1Gi
  local updated=$CONTAINER bundle=$BUNDLE
  vnpuctl update "$updated" --memory 40Gi
  shim delete --force "$updated"
  start_with 0 ASCEND_VNPU_MEMORY=40Gi
  CONTAINER=$updated BUNDLE=$bundle
  run run_bundle
  assert_failure_with "with the limits that 'vnpuctl update' gave this container" "create the container anew"
}

@test "each chip of a container in two pools keeps what an update does not name" {
  start_with 0,1 ASCEND_VNPU_MEMORY=8Gi
  vnpuctl update "$CONTAINER" --memory 4Gi
  prints '0:4:0:0 1:4:0:300' limits
  run -1 vnpuctl update "$CONTAINER" --compute 20
  assert_output_has 'without a compute cap, weight or priority on chip 0'
  prints '0:4:0:0 1:4:0:300' limits
}

@test "a percentage of a slice is the same size after a restart" {
  start_with auto ASCEND_VNPU_SPECS=auto ASCEND_VNPU_MEMORY=12Gi
  vnpuctl update "$CONTAINER" --memory 50%
  prints 132:8:0:0 limits
  restart
  prints 132:8:0:0 limits
}

@test "two updates at once both last over a restart" {
  require strace
  start_with 1 ASCEND_VNPU_MEMORY=8Gi
  lab strace -o /dev/null -e trace=fsync -e inject=fsync:delay_enter=2s:when=1 vnpuctl update "$CONTAINER" --memory 4Gi &
  local slower=$!
  wait_until prints 1:4:0:300 limits
  vnpuctl update "$CONTAINER" --weight 200
  wait "$slower"
  restart
  prints 1:4:0:200 limits
}

@test "an update that is killed at any write leaves no less booked than the container can use" {
  require strace
  start_with 0 ASCEND_VNPU_MEMORY=8Gi
  local size call count usable kills=0
  for size in 4 12; do
    for call in '?rename,?renameat,renameat2' pwrite64; do
      for ((count = 1; ; count++)); do
        vnpuctl update "$CONTAINER" --memory 8Gi
        run lab strace -o /dev/null -e "inject=$call:signal=KILL:when=$count" vnpuctl update "$CONTAINER" --memory "${size}Gi"
        usable=$(shim exec "$CONTAINER" npu-demo info | awk '{ print $3 / 1024 }')
        assert [ "$(limits | cut -d: -f2)" -ge "$usable" ]
        ((status == 137)) || break
        ((++kills))
      done
      assert_success
      assert_equal "$usable $(limits)" "$size 0:$size:0:0"
    done
  done
  assert [ "$kills" -ge 8 ]
}

@test "cordon names a container that got its chip while the cordon was being written" {
  start_with 3
  # This plays a start that holds the lock, has read the cordons, and has yet to write its lease.
  lab_sh 'cd /var/lib/vnpu-runtime
    mv leases later
    exec 9<locks/leases
    flock 9
    vnpuctl cordon 3 >/run/cordon.out 9<&- &
    until [[ -e cordons/3 ]]; do sleep 0.05; done
    mv later leases
    flock --unlock 9
    wait'
  prints_part "Still running on chip 3: container $CONTAINER" lab cat /run/cordon.out
}

@test "wait outlasts a reload of the driver" {
  vnpuctl gc
  lab_sh 'mkdir /dev/away && mv /dev/davinci* /dev/away/'
  vnpuctl wait -e ASCEND_VISIBLE_DEVICES=3 --timeout 1m &>"$BATS_TEST_TMPDIR/waiter" &
  local waiter=$!
  wait_until grep -q 'has not made /dev/davinci' "$BATS_TEST_TMPDIR/waiter"
  lab_sh 'mv /dev/away/* /dev/ && rmdir /dev/away'
  wait "$waiter"
}

@test "wait outlasts a missing or hung chip, but not for a request that no chip could serve" {
  local away request
  for away in 'set 3 present=off' 'fault dcmi_get_device_health hang --chip 3'; do
    sim_up 910B3 4
    configure '{"driver_timeout_seconds": 1, "device_wait_seconds": 0}'
    vnpuctl gc
    # shellcheck disable=SC2086
    sim $away
    for request in auto:5 {auto,all}' -e ASCEND_VNPU_MEMORY=500Gi' 'auto -e ASCEND_VNPU_SPECS=vir99'; do
      # shellcheck disable=SC2086
      run -1 vnpuctl wait --timeout 0.1 -e ASCEND_VISIBLE_DEVICES=$request
      assert_output_lacks 'gave up'
    done
    run -1 vnpuctl wait --timeout 0.1 -e ASCEND_VISIBLE_DEVICES=auto:4
    assert_output_has 'gave up'
  done
}

@test "wait fails at once for a shared pool whose driver has refused share mode" {
  sim fault dcmi_set_device_share_enable fail=-8255
  run ! start_with 0 ASCEND_VNPU_MEMORY=1Gi
  run -1 vnpuctl wait -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=1Gi --timeout 3s
  assert_output_has 'cannot switch share mode on'
  assert_output_lacks waiting
}

@test "wait warns that a chip outside the pools is granted although another container holds it" {
  start_with 3
  run -0 vnpuctl wait -e ASCEND_VISIBLE_DEVICES=3
  assert_output_has "chip 3 is also held by container $CONTAINER"
}
