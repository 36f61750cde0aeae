#!/usr/bin/env bats
# The main stories on a newer Debian's Docker and Podman, under real systemd with its cgroup driver.
load helpers/all

setup_file() {
  systemd_lab_up
  sim_up 910B3 8 --share 0
  docker load --quiet --input /root/image.tar
  podman load --quiet --input /root/image.tar
  vnpuctl configure docker --restart
  vnpuctl configure podman
}

teardown() {
  [[ -z ${LAB_LACKS:-} ]] || return 0
  remove_docker_containers
  podman rm --all --force --time 0 >/dev/null
  unconfigure
}

# A simulated device node has no driver, so "No such device" means that the cgroup let the call through.
open_chip() { # engine container chip
  "$1" exec "$2" sh -c "mknod /dev/probe c $(lab stat -c '%Hr %Lr' "/dev/davinci$3"); cat /dev/probe; rm /dev/probe"
}

assert_each_has_its_share() { # engine
  prints_part 'total 8192 MiB' "$1" exec limited npu-demo info
  prints_part 'total 16384 MiB' "$1" exec sliced npu-demo info
  prints_part 'No such device' open_chip "$1" whole 2
  prints_part 'not permitted' open_chip "$1" whole 3
}

three_kinds_survive_systemd() { # engine
  local start=("$1" run --detach --runtime ascend)
  "${start[@]}" --name limited --annotation vnpu.ascend/devices=0 --annotation vnpu.ascend/memory=8Gi "$IMAGE"
  "${start[@]}" --name sliced -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE"
  "${start[@]}" --name whole --cap-add MKNOD -e ASCEND_VISIBLE_DEVICES=2 "$IMAGE"
  assert_memory_limit 8 "$1" exec limited
  lab systemctl daemon-reload
  assert_each_has_its_share "$1"
  lab systemctl daemon-reexec
  assert_each_has_its_share "$1"
  "$1" restart limited sliced whole
  assert_each_has_its_share "$1"
  prints 'limited sliced whole' lab_sh 'vnpuctl status --json | jq -r ".containers[].name" | sort | xargs'
  vnpuctl doctor limited

  run "$1" run --rm --runtime ascend -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gigs "$IMAGE" true
  assert_failure_with "cannot use ASCEND_VNPU_MEMORY='8Gigs'"
  run -127 "$1" run --rm --runtime ascend -e ASCEND_VISIBLE_DEVICES=3 "$IMAGE" nonesuch
  assert_output_has nonesuch
  "$1" stop limited sliced whole
  wait_until assert_nothing_held
}

@test "under Docker, a chip, a slice and a limit survive daemon-reload, daemon-reexec and a restart" {
  prints systemd docker info --format '{{.CgroupDriver}}'
  three_kinds_survive_systemd docker
}

# Debian 12 has runc 1.1.5, which tells systemd only of devices that have a link in /dev/char.
@test "with this machine's older runc, a chip and a slice survive daemon-reload too" {
  lab_write /usr/local/bin/older-runc 755 <"$(PATH=$PATH:/usr/sbin type -P runc)"
  configure '{"runtime": "/usr/local/bin/older-runc"}'
  lab rm -rf /dev/char
  ascend_start whole --cap-add MKNOD -e ASCEND_VISIBLE_DEVICES=2
  ascend_start sliced -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  lab systemctl daemon-reload
  prints_part 'No such device' open_chip docker whole 2
  prints_part 'total 16384 MiB' docker exec sliced npu-demo info
}

@test "the doctor finds a container of the hook alone whose chip systemd took away, and no fault in a paused one" {
  sed s,/usr/bin/vnpu-hook,/usr/local/bin/vnpu-hook, "$CHECKOUT"/config/hooks.d/*prestart*.json |
    lab_write /run/hooks.d/vnpu.json
  podman --runtime runc --hooks-dir /run/hooks.d run --detach --name hooked -e ASCEND_VISIBLE_DEVICES=2 "$IMAGE"
  run -0 vnpuctl doctor hooked
  # Not every daemon-reload writes the rules again, but a change to them does.
  lab systemctl set-property --runtime "libpod-$(podman inspect -f '{{.Id}}' hooked).scope" 'DeviceAllow=/dev/null rw'
  wait_until prints_part 'not permitted' podman exec hooked cat /dev/davinci2
  run -1 vnpuctl doctor hooked
  assert_output_has 'the device cgroup of container hooked denies' /dev/davinci2 'restart the container'

  ascend_start paused -e ASCEND_VISIBLE_DEVICES=3
  docker pause paused
  run -0 vnpuctl doctor paused
}

@test "under Podman with runc, they do too" {
  prints systemd podman info --format '{{.Host.CgroupManager}}'
  three_kinds_survive_systemd podman
}

@test "Podman's default works on a host that has only crun, and is refused on one that has no runtime" {
  lab mv /usr/sbin/runc /usr/bin/crun /root/
  run vnpuctl configure podman --default
  lab mv /root/crun /usr/bin/
  assert_failure_with 'no container would start' "cannot find the real runtime 'runc'"
  prints_part 'hands over to /usr/bin/crun' vnpuctl configure podman --default
  run podman run --rm -e ASCEND_VISIBLE_DEVICES=4 "$IMAGE" list-npus
  lab mv /root/runc /usr/sbin/
  assert_success
  assert_line 4
}

@test "Compose gives each replica a chip of its own" {
  lab_write /root/job/compose.yaml <<YAML
services:
  worker:
    image: $IMAGE
    runtime: ascend
    network_mode: none
    environment: {ASCEND_VISIBLE_DEVICES: auto}
    deploy: {replicas: 2}
YAML
  docker compose --project-directory /root/job up --detach
  refute [ "$(docker exec job-worker-1 list-npus)" = "$(docker exec job-worker-2 list-npus)" ]
  prints 2 lease_count
  docker compose --project-directory /root/job down
  assert_nothing_held
}

@test "as the manual says, --gpus fails and BuildKit ignores the default runtime" {
  vnpuctl configure docker --default --restart
  run docker run --rm --gpus all "$IMAGE" true
  assert_failure_with 'could not select device driver'
  printf 'FROM %s\nENV ASCEND_VISIBLE_DEVICES=5\nRUN echo "chips: [$(list-npus)]"\n' "$IMAGE" | lab_write /root/build/Dockerfile
  prints_part 'chips: []' docker build --progress plain --network none /root/build
  prints_part 'chips: [5]' lab DOCKER_BUILDKIT=0 docker build --network none /root/build
}

@test "our units pass systemd's check, free a slice that was left behind, and serve metrics" {
  lab systemd-analyze verify --man=no vnpu-gc.service vnpu-gc.timer vnpu-monitor.service
  # The driver refuses to destroy the slice when its container ends.
  ascend_start orphan -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  sim fault dcmi_set_destroy_vdevice fail
  docker rm --force orphan
  sim fault clear
  prints '1 vir05_1c_16g' slices
  wait_until lab_sh 'systemctl reset-failed; systemctl start vnpu-gc.service; [[ -z $(ls /var/lib/vnpu-runtime/leases) ]]'
  assert_nothing_held

  lab systemctl enable vnpu-gc.service
  lab test -L /etc/systemd/system/multi-user.target.wants/vnpu-gc.service
  lab systemctl enable --now vnpu-gc.timer vnpu-monitor.service
  prints waiting lab systemctl show --value --property SubState vnpu-gc.timer
  wait_until prints_part '# TYPE vnpu_' lab curl --silent http://127.0.0.1:9394/metrics
  lab systemctl disable --now vnpu-gc.timer vnpu-monitor.service
}
