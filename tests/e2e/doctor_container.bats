#!/usr/bin/env bats
# Each test sets up one fault of a container, and expects its cause and its fix.
load helpers/all
load helpers/vnpuctl

control_nodes=(--device /dev/davinci_manager --device /dev/devmm_svm --device /dev/hisi_hdc)

setup_file() {
  lab_up
  sim_up 910B3 6 --share 5
  docker_up
}

teardown() { remove_docker_containers; }

start_with_runc() { docker run --detach --name "$@" "$IMAGE" >/dev/null; } # name docker-option...

init_pid() { docker inspect -f '{{.State.Pid}}' "$1"; }

@test "a sound container is found by name, id or pid, and its chips are numbered" {
  ascend_start app -e ASCEND_VISIBLE_DEVICES=4,2 --user 1000
  for name in app "$(docker ps -q)" "pid:$(init_pid app)"; do
    run -0 vnpuctl doctor "$name"
    assert_output_has 'container app holds chips 2, 4' 'chip 2 is device 0, chip 4 is device 1' 'No problems found.'
  done
  run -1 vnpuctl doctor absent
  assert_output_has "cannot examine 'absent'"
}

@test "it ran under plain runc, or its start was refused" {
  start_with_runc plain -e ASCEND_VISIBLE_DEVICES=0
  examine plain
  assert_finding problem container.wrong-runtime 'plain runc' --runtime=ascend
  refute ascend_start refused -e ASCEND_VISIBLE_DEVICES=9
  examine refused
  assert_finding problem container.refused 'cannot attach chip 9'
}

@test "a hand-typed command lacks a node, the driver, the network files, a group and its limit" {
  lab touch /etc/hccn.conf
  start_with_runc typed --device /dev/davinci0 --device /dev/devmm_svm --user 65534 -e ASCEND_VNPU_MEMORY=8Gi
  examine typed
  assert_finding problem container.node-missing /dev/davinci_manager /dev/hisi_hdc
  assert_finding problem container.no-driver libascend_hal.so
  assert_finding problem container.file-mode 'mode 0660' "--group-add $(lab stat -c %g /dev/davinci0)"
  assert_finding problem container.not-confined ASCEND_VNPU_MEMORY
  assert_finding warning container.network-files /etc/hccn.conf
  assert_finding warning container.passwd 'uid 65534' useradd
}

@test "the driver is mounted but off the loader's path, and a bound node is denied by the cgroup" {
  start_with_runc bound "${control_nodes[@]}" -v /dev/davinci0:/dev/davinci0 -v /usr/local/Ascend/driver:/usr/local/Ascend/driver:ro
  examine bound
  assert_finding problem container.library-path LD_LIBRARY_PATH
  assert_finding problem container.cgroup 'denies /dev/davinci0,' daemon-reload
  refute_finding container.node-missing
}

@test "a first process whose variables cannot be read is judged by its lease" {
  docker run --detach --runtime=ascend --name titled -e ASCEND_VISIBLE_DEVICES=0 "$IMAGE" env -i /bin/sleep inf
  wait_until refute docker exec titled grep -q PATH= /proc/1/environ
  examine titled
  assert_finding ok container.libraries
}

@test "NODRV without mounts of the user's own" {
  ascend_start bare -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_RUNTIME_OPTIONS=NODRV
  examine bare
  assert_finding problem container.no-driver NODRV
}

@test "two containers on a chip without share mode, which the check of the host finds too" {
  start_demo first "$(holding 1Gi)" -e ASCEND_VISIBLE_DEVICES=0
  ascend_start second -e ASCEND_VISIBLE_DEVICES=0
  examine
  assert_finding problem container.busy-chip 'container second has chip 0 together with container first' -8020 'vnpuctl share on 0'
}

@test "ASCEND_RT_VISIBLE_DEVICES holds physical ids, or does not ascend" {
  ascend_start physical -e ASCEND_VISIBLE_DEVICES=3 -e ASCEND_RT_VISIBLE_DEVICES=3
  ascend_start unsorted -e ASCEND_VISIBLE_DEVICES=1,2 -e ASCEND_RT_VISIBLE_DEVICES=1,0
  examine physical
  assert_finding problem container.indices 'physical ids' 'set ASCEND_RT_VISIBLE_DEVICES=0'
  examine unsorted
  assert_finding problem container.indices ascending 'set ASCEND_RT_VISIBLE_DEVICES=0,1'
}

@test "it sees more chips than it named, through its own devices or privilege" {
  ascend_start composed -e ASCEND_VISIBLE_DEVICES=4 --device /dev/davinci0
  examine composed
  assert_finding warning container.extra-chips 'devices of its own' ASCEND_RT_VISIBLE_DEVICES=1
  allow_privileged_docker
  ascend_start privileged -e ASCEND_VISIBLE_DEVICES=2-3 --privileged
  examine privileged
  assert_finding warning container.extra-chips 'it is privileged' ASCEND_RT_VISIBLE_DEVICES=2,3
}

@test "a privileged container that another runtime gave a slice" {
  start_with_runc wide --cap-add SYS_ADMIN --device=/dev/davinci{0..5} -e ASCEND_VNPU_SPECS=vir05_1c_16g
  examine wide
  assert_finding problem container.privileged-slice 'without --privileged'
}

@test "its slice was destroyed behind our back" {
  ascend_start sliced -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  sim slice destroy 116
  examine sliced
  assert_finding problem container.slice-gone 'slice 116' 'restart the container'
}

@test "on a shared chip: no limit, a refusal, a compute cap, other preloads and a damaged ledger" {
  start_demo limited 'npu-demo alloc 9Gi' -e ASCEND_VISIBLE_DEVICES=5 -e ASCEND_VNPU_MEMORY=8Gi -e ASCEND_VNPU_COMPUTE=50
  ascend_start greedy -e ASCEND_VISIBLE_DEVICES=5 -e LD_PRELOAD=/opt/absent.so:/hami/libvnpu.so -v /dev/null:/hami/libvnpu.so
  examine greedy
  assert_finding warning container.no-limit 'container limited' ASCEND_VNPU_MEMORY
  assert_finding warning container.preload /opt/absent.so
  assert_finding warning container.other-limiter /hami/libvnpu.so
  wait_until prints_part ready docker logs limited
  examine limited
  assert_finding note container.refusals 207001
  assert_finding note container.compute-cap 'without ASCEND_VNPU_COMPUTE'
  docker exec limited sh -c 'rm /.vnpu/ledger/memory; mkfifo /.vnpu/ledger/memory'
  examine limited
  assert_finding warning container.ledger restart
}

@test "a program runs without the limiter, and passes the limit" {
  ascend_start around -e ASCEND_VISIBLE_DEVICES=5 -e ASCEND_VNPU_MEMORY=2Gi
  without_limiter around 4Gi
  examine around
  assert_finding problem container.limiter-absent npu-demo
  assert_finding problem container.over-limit 'uses 4 GiB of chip 5' 'limit of 2 GiB'
}

@test "a program in a mount namespace of its own still counts for its container" {
  ascend_start nested -e ASCEND_VISIBLE_DEVICES=5 -e ASCEND_VNPU_MEMORY=2Gi --cap-add SYS_ADMIN --security-opt apparmor=unconfined
  docker exec --detach nested unshare -m sh -c 'umount /etc/ld.so.preload; exec npu-demo alloc 4Gi hold'
  wait_until prints 4294967296 view '.containers[] | select(.name == "nested").devices[0].driver_used_bytes' status
  examine nested
  assert_finding problem container.over-limit 'uses 4 GiB of chip 5'
}
