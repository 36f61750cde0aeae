#!/usr/bin/env bats
# The life of the deb on one machine with real Docker. The tests follow each other.
load helpers

setup_file() {
  lab_up
  tar -C /var/lib -c dpkg | lab tar -C /var/lib -x
}

dpkg() { lab dpkg "$@"; }

@test "installing edits no engine, prints the next step, and enables gc but not the monitor" {
  run dpkg --install "$(deb vnpu-runtime)"
  assert_success
  assert_output_has "sudo vnpuctl configure docker"
  refute lab test -e /etc/docker
  run lab find /etc/systemd/system -name 'vnpu-*'
  assert_output_has multi-user.target.wants/vnpu-gc.service timers.target.wants/vnpu-gc.timer
  assert_output_lacks monitor
  prints ExecStart='/usr/bin/vnpuctl gc' lab grep ExecStart /lib/systemd/system/vnpu-gc.service
}

@test "systemd reads the units without a complaint" {
  require systemd-analyze
  run lab systemd-analyze verify --man=no /lib/systemd/system/vnpu-{gc.service,gc.timer,monitor.service}
  assert_success
  assert_output_lacks vnpu-
}

@test "whole chips, a slice and a limit work through Docker" {
  dpkg --install "$(deb vnpu-runtime-simulator)"
  set_up_docker_with /usr
  assert_main_job_works
}

@test "a container keeps its slice and limit over an upgrade, and the slice is freed afterwards" {
  cd "$BATS_TEST_TMPDIR"
  dpkg-deb --raw-extract "$(deb vnpu-runtime)" next
  sed -i 's/^Version: .*/&.1/' next/DEBIAN/control
  dpkg-deb -Znone --build next next.deb
  ascend_start both -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_SPECS=vir05_1c_16g -e ASCEND_VNPU_MEMORY=4Gi
  lab_sh 'echo "// mine" >>/etc/vnpu-runtime/config.json'

  dpkg --install "$PWD/next.deb"

  lab grep -q '// mine' /etc/vnpu-runtime/config.json
  vnpuctl gc
  prints '2 vir05_1c_16g' slices
  assert_memory_limit 4 docker exec both
  remove_docker_containers
  wait_until assert_nothing_held
}

@test "removal is refused while a container holds a slice" {
  ascend_start holder -e ASCEND_VISIBLE_DEVICES=2 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  run dpkg --remove vnpu-runtime
  assert_failure_with "vnpu-runtime stays installed: containers hold NPUs"
  remove_docker_containers
  wait_until assert_nothing_held
}

@test "removal is refused while an engine's file that names us cannot be edited" {
  lab_write /etc/crio/crio.conf <<<'runtime_path = "/usr/bin/vnpu-runtime'
  lab cp /etc/docker/daemon.json /run/configured.json
  run dpkg --remove vnpu-runtime
  assert_failure_with "/etc/crio/crio.conf" "vnpu-runtime stays installed"
  lab cmp /etc/docker/daemon.json /run/configured.json
  lab rm /etc/crio/crio.conf
}

@test "after removal the running Docker still starts and stops containers, and its file is as before" {
  ascend_start plain
  lab_write /etc/containers/oci/hooks.d/npu.json <<<'{"hook": {"path": "/usr/bin/vnpu-hook"}}'

  dpkg --remove vnpu-runtime

  lab cmp /etc/docker/daemon.json /run/original.json
  prints npu.json.disabled lab ls /etc/containers/oci/hooks.d
  docker run --rm "$IMAGE" true
  run docker run --rm -e ASCEND_VISIBLE_DEVICES=0 "$IMAGE" true
  assert_failure_with "install vnpu-runtime again"
  docker stop plain
  lab test -e /etc/vnpu-runtime/config.json
}

@test "after a purge and the next boot nothing is left, and Docker works" {
  require systemd-tmpfiles
  lab vnpu-sim down
  dpkg --purge vnpu-runtime vnpu-runtime-simulator
  lab systemd-tmpfiles --boot --remove /etc/tmpfiles.d/vnpu-runtime-removed.conf
  lab_script docker restart
  docker run --rm "$IMAGE" true
  prints '' lab find /etc /usr/bin /usr/lib/systemd /usr/share/{doc,man/man1} /var/log -maxdepth 4 -name 'vnpu*'
  refute lab test -e /var/lib/vnpu-runtime -o -e /usr/lib/vnpu-runtime
}
