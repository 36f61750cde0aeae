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

@test "a refusal keeps its cause and its fix apart, whatever the request holds, also after --rm" {
  refute ascend_run --name gone -e ASCEND_VISIBLE_DEVICES=0 -e 'ASCEND_VNPU_MEMORY=a; b] granted c' "$IMAGE" true
  examine gone
  assert_finding problem container.refused "container gone was refused" "'a; b] granted c': it is not an amount"
  assert_regex "$(jq -r '.findings[-1].fix' <<<"$findings")" '^write a size'
  refute ascend_start two-parts -e ASCEND_VISIBLE_DEVICES=9
  examine two-parts
  assert_regex "$(jq -r '.findings[-1].fix' <<<"$findings")" "^choose from these in .*; 'vnpuctl list' shows"
}

@test "a container that ran after its refusal has exited, as has one that never had an NPU" {
  vnpuctl cordon 1
  refute ascend_start later -e ASCEND_VISIBLE_DEVICES=1
  vnpuctl uncordon 1
  sleep 1 # The record of use counts in seconds.
  docker start later
  docker kill later
  wait_until assert_nothing_held
  examine later
  assert_finding problem container.exited 'container later was given chip 1, and exited' 'docker logs'
  refute_finding container.refused
  docker run --name brief "$IMAGE" true
  examine brief
  assert_finding problem container.exited 'no record of giving it an NPU'
  docker create --name unborn --runtime=ascend -e ASCEND_VISIBLE_DEVICES=1 "$IMAGE" true
  examine unborn
  assert_finding problem container.not-started 'holds no NPU yet' 'docker start'
}

@test "a pod is found by its name after it was refused or has exited" {
  for part in main:9 side:1; do
    new_bundle
    given_env "ASCEND_VISIBLE_DEVICES=${part#*:}"
    given_annotation io.kubernetes.cri.sandbox-namespace team
    given_annotation io.kubernetes.cri.sandbox-name trainer
    given_annotation io.kubernetes.cri.container-name "${part%:*}"
    run run_bundle
  done
  for name in trainer team/trainer; do
    examine $name
    assert_finding problem container.refused 'pod team/trainer (main)' 'cannot attach chip 9'
    assert_finding problem container.exited 'pod team/trainer (side) was given chip 1' 'kubectl logs'
  done
}

@test "a refusal by the hook alone is found too" {
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=9
  edit_spec '.hooks.prestart = [{path: "/usr/local/bin/vnpu-hook", args: ["vnpu-hook", "prestart"]}]'
  refute lab_detached runc run --bundle "$BUNDLE" "$CONTAINER"
  examine "$CONTAINER"
  assert_finding problem container.refused 'cannot attach chip 9'
}

@test "an image carries the build host's version.info, an old library, or a stub" {
  local driver=/usr/local/Ascend/driver
  with_image_file() { # path variable...
    new_bundle sleep inf
    install -D /dev/stdin "$BUNDLE/rootfs$1" <<<'Version=23.0.1'
    given_env ASCEND_VISIBLE_DEVICES=0 "${@:2}"
    edit_spec '.mounts += [{source: $path, destination: $path, options: ["bind", "ro"]}]' --arg path $driver/lib64
    start_bundle
    examine "$CONTAINER"
    shim delete --force "$CONTAINER"
  }
  with_image_file $driver/version.info
  refute_finding container.stale-image
  with_image_file $driver/version.info ASCEND_RUNTIME_OPTIONS=NODRV
  assert_finding warning container.stale-image "says '23.0.1', and the host's driver is 25.2.0"
  with_image_file /opt/old/libascend_hal.so "LD_LIBRARY_PATH=/opt/old:$driver/lib64/common:$driver/lib64/driver"
  assert_finding problem container.stale-image "carries '/opt/old/libascend_hal.so'"
  start_with_runc stub "${control_nodes[@]}" --device /dev/davinci0 -v $driver:$driver:ro \
    -e "LD_LIBRARY_PATH=/opt/devlib:$driver/lib64/common:$driver/lib64/driver"
  docker exec stub sh -c 'mkdir -p /opt/devlib; echo stub >/opt/devlib/libascend_hal.so'
  examine stub
  assert_finding problem container.stub-library "finds the stub '/opt/devlib/libascend_hal.so' first"
}

@test "a program that was started with a path of its own has loaded a stub" {
  ascend_start app -e ASCEND_VISIBLE_DEVICES=0
  docker exec app sh -c 'mkdir -p /opt/devlib; cp /usr/local/Ascend/driver/lib64/common/libc_sec.so /opt/devlib/libascend_hal.so'
  docker exec --detach -e LD_PRELOAD=/opt/devlib/libascend_hal.so app npu-demo alloc 1Gi hold
  wait_until prints_part 'has loaded the stub' vnpuctl doctor app
  examine app
  assert_finding problem container.stub-library "('npu-demo')" "take '/opt/devlib' out"
}

@test "it has lost a device node, or has one from before the driver was loaded again" {
  ascend_start app -e ASCEND_VISIBLE_DEVICES=0
  docker exec app sh -c 'rm /dev/hisi_hdc /dev/davinci0; mknod /dev/davinci0 c 1 3'
  examine app
  assert_finding problem container.node-missing /dev/hisi_hdc 'restart the container'
  assert_finding problem container.stale-node /dev/davinci0
  docker restart app
  run -0 vnpuctl doctor app
}

@test "the driver was moved aside for a new one while the container ran" {
  ascend_start app -e ASCEND_VISIBLE_DEVICES=0
  lab_sh 'cd /usr/local/Ascend/driver/lib64; cp -al driver ../new; cp --remove-destination driver/libascend_hal.so ../new/
    echo >>../new/libascend_hal.so; cd ..; mv lib64 old; mkdir lib64; cp -al old/common lib64/; mv new lib64/driver'
  examine app
  lab_sh 'cd /usr/local/Ascend/driver; rm -r lib64; mv old lib64'
  assert_finding problem container.driver-replaced libascend_hal.so 'restart the container'
}

@test "containers that no longer fit the layout get a warning each, and those that fit get none" {
  ascend_start first -e ASCEND_VISIBLE_DEVICES=5 -e ASCEND_VNPU_MEMORY=2Gi
  ascend_start second -e ASCEND_VISIBLE_DEVICES=5 -e ASCEND_VNPU_MEMORY=2Gi
  ascend_start sliced -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  ascend_start whole -e ASCEND_VISIBLE_DEVICES=2
  configure '{"pools": {"a": {"chips": "5", "mode": "shared", "max_priority": "low"}, "b": {"chips": "1", "mode": "sliced"},
    "c": {"chips": "2", "mode": "exclusive"}}}'
  examine
  refute_finding pools.misfit
  configure '{"allowed_devices": "0-1,3-5", "pools": {"a": {"chips": "5", "mode": "exclusive"},
    "b": {"chips": "1", "mode": "sliced", "template": "vir10_3c_32g"}}}'
  examine
  unconfigure
  assert_finding warning pools.misfit 'container first keeps running' 'container second (' \
    'which gives only vir10_3c_32g slices' 'container whole keeps running' allowed_devices
}

@test "a container no longer fits when its pool is renamed, moved or closed to auto, or its limit is too large" {
  configure '{"pools": {"a": {"chips": "0", "mode": "shared"}, "b": {"chips": "1", "mode": "shared", "auto": false},
    "c": {"chips": "2", "mode": "shared", "auto": false}}, "allowed_devices": "0-3"}'
  ascend_start renamed -e ASCEND_VISIBLE_DEVICES=auto -e ASCEND_VNPU_MEMORY=2Gi -e ASCEND_VNPU_POOL=b
  ascend_start moved -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_MEMORY=2Gi -e ASCEND_VNPU_POOL=c
  ascend_start large -e ASCEND_VISIBLE_DEVICES=3 -e ASCEND_VNPU_MEMORY=60Gi
  ascend_start closed -e ASCEND_VISIBLE_DEVICES=auto -e ASCEND_VNPU_MEMORY=8Gi
  examine
  refute_finding pools.misfit
  configure '{"pools": {"a": {"chips": "0-2", "mode": "shared", "auto": false}, "c": {"chips": "4", "mode": "shared"}},
    "max_memory_share": 0.5}'
  examine
  unconfigure
  remove_docker_containers
  vnpuctl share off 0-2
  assert_finding warning pools.misfit 'container renamed keeps' 'this host has the pools a, c' \
    'container moved keeps' "the pool 'c' has chips 4" 'container large keeps' 'allows one container 32 GiB' \
    'container closed keeps' "auto does not choose the pool 'a'"
}

@test "a hung file system in one container costs only that container's findings" {
  grep -qw fuse /proc/filesystems || unavailable 'FUSE in the kernel'
  ascend_start hung -e ASCEND_VISIBLE_DEVICES=0
  ascend_start wrong -e ASCEND_VISIBLE_DEVICES=3 -e ASCEND_RT_VISIBLE_DEVICES=3
  # This FUSE file system has a server that never answers.
  server=$(lab_sh 'mknod /dev/test-fuse c 10 229; exec 9<>/dev/test-fuse; rm /dev/test-fuse
    nsenter -t "$1" -m mount -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0,allow_other none /etc
    sleep inf &>/dev/null </dev/null & echo $!' "$(init_pid hung)")
  examine
  lab kill "$server"
  assert_finding problem container.files-hang 'container hung'
  assert_finding problem container.indices 'container wrong'
}

@test "a flood of findings from one container hides no problem, and any of its processes names it" {
  ascend_start noisy -e ASCEND_VISIBLE_DEVICES=3 -e ASCEND_RT_VISIBLE_DEVICES=3
  docker exec --detach noisy sleep 1000
  wait_until lab pgrep -fx 'sleep 1000'
  lab_write "/proc/$(init_pid noisy)/root/etc/ld.so.preload" < <(seq -f /%g 900)
  examine "pid:$(lab pgrep -fx 'sleep 1000')"
  assert_finding warning container.preload 'container noisy preloads'
  assert_finding problem container.indices
}

@test "the doctor gives the warnings about privileges that the start has logged" {
  allow_privileged_docker
  ascend_start user -e ASCEND_VISIBLE_DEVICES=all --privileged --user 1000
  examine user
  unconfigure
  assert_finding warning container.extra-chips 'privileged but not root'
  docker rm --force user
  new_bundle sleep inf
  given_env ASCEND_VISIBLE_DEVICES=0
  edit_spec '.process.capabilities.bounding = ($list | ascii_upcase | split(",") | map("CAP_" + .))' \
    --arg list "$(lab setpriv --dump | sed -n 's/^Capability bounding set: //p')"
  start_bundle
  examine "$CONTAINER"
  shim delete --force "$CONTAINER"
  assert_finding warning container.extra-chips 'it has every capability'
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
  assert_finding warning container.preload-changed /etc/ld.so.preload
  assert_finding problem container.over-limit 'uses 4 GiB of chip 5' 'limit of 2 GiB'
}

@test "a program in a mount namespace of its own still counts for its container" {
  ascend_start nested -e ASCEND_VISIBLE_DEVICES=5 -e ASCEND_VNPU_MEMORY=2Gi --cap-add SYS_ADMIN --security-opt apparmor=unconfined
  docker exec --detach nested unshare -m sh -c 'umount /etc/ld.so.preload; exec npu-demo alloc 4Gi hold'
  wait_until prints 4294967296 view '.containers[] | select(.name == "nested").devices[0].driver_used_bytes' status
  examine nested
  assert_finding problem container.over-limit 'uses 4 GiB of chip 5'
}
