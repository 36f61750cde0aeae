#!/usr/bin/env bats
# Each test sets up one fault of a host, and expects its cause and its fix.
load helpers/all
load helpers/vnpuctl

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  lab rm -rf /etc/vnpu-runtime /etc/docker /etc/containerd /var/lib/{kubelet,rancher} /run/systemd /etc/cdi
  sim_up 910B3 2
}

@test "a sound host has no problem, and the report names the versions and the share mode" {
  run -0 vnpuctl doctor
  assert_output_has 'driver 25.2.0 in /usr/local/Ascend/driver reports 2 chips' "$(lab runc --version | head -n 1)" \
    'share mode is off for chips 0,1' 'sudo vnpuctl share on 0,1' 'a container could start on chip 0 now'
}

@test "a trial start works on boards, on the two dies of a card, and with ids that differ" {
  for model in '310B 1' '200I-SoC-A1 1' '910C-20 4' '950 2' '300I-Duo 4 --sparse'; do
    read -ra words <<<"$model"
    sim_up "${words[@]}"
    examine
    assert_success
    assert_finding ok start.trial
  done
}

@test "a host that is merely full has no fault, and the doctor changes nothing" {
  configure '{"pools": {"train": {"chips": "0-1", "mode": "exclusive"}}}'
  new_bundle sleep inf
  given_env ASCEND_VISIBLE_DEVICES=0,1
  start_bundle
  state() { lab_sh 'find /var/lib/vnpu-runtime -printf "%p %T@\n" | sort; vnpu-sim status --json | jq -c .slices'; }
  before=$(state)
  examine
  assert_equal "$(state)" "$before"
  shim delete --force "$CONTAINER"
  assert_success
  assert_finding note start.trial 'is full' "container $CONTAINER holds it"
  refute_finding pools.misfit
  refute_finding driver.share-mode
}

@test "wait waits for a state directory that is read-only, and gives up at once without the hook" {
  lab mount -t tmpfs -o ro,X-mount.mkdir tmpfs /var/lib/vnpu-runtime
  run -1 vnpuctl wait -e ASCEND_VISIBLE_DEVICES=0 --timeout 1
  lab umount /var/lib/vnpu-runtime
  assert_output_has 'gave up after' 'Read-only file system'
  lab mv /usr/local/bin/vnpu-hook{,.away}
  run -1 vnpuctl wait -e ASCEND_VISIBLE_DEVICES=0
  lab mv /usr/local/bin/vnpu-hook{.away,}
  assert_output_has 'vnpu-hook is missing'
}

@test "a stopped holder of a slice's lock stops only the starts that must free that slice" {
  leave_slice_behind 0
  local lock=/var/lib/vnpu-runtime/locks/slice-100 pid
  pid=$(lab_sh 'flock --no-fork "$1" sleep inf &>/dev/null </dev/null & echo $!' $lock)
  wait_until refute lab flock --nonblock $lock true
  lab kill -STOP "$pid"
  examine
  assert_finding problem state.lock slice-100 "kill -CONT $pid"
  run -1 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=0
  assert_output_has "process $pid ("
  run -0 vnpuctl explain -e ASCEND_VISIBLE_DEVICES=1
  lab kill -KILL "$pid"
}

@test "a shared pool in a virtual machine gets a hint until its chips are in share mode" {
  configure '{"pools": {"dev": {"chips": "1", "mode": "shared"}}}'
  lab_write /usr/local/sbin/systemd-detect-virt 755 <<<$'#!/bin/sh\necho vmware'
  examine
  assert_finding note pools.share-mode '(vmware)' 'sudo vnpuctl share on 1'
  vnpuctl share on 1
  examine
  lab rm /usr/local/sbin/systemd-detect-virt
  refute_finding pools.share-mode
}

@test "no driver" {
  sim down
  examine
  assert_finding problem driver.missing 'no Ascend driver' driver_prefix
}

@test "a driver that hangs, and an unhealthy chip" {
  sim set 1 health=3
  examine
  assert_finding problem driver.health "chip 1 is 'critical'" 'npu-smi info -t health -i 1'
  configure '{"driver_timeout_seconds": 1}'
  sim fault dcmi_init hang
  examine
  assert_finding problem driver.answers 'did not answer within 1 s'
}

@test "a broken configuration, and a missing or old real runtime" {
  configure '{"placment": "pack"}'
  examine
  assert_finding problem config.file placement
  configure '{"runtime": "/usr/local/bin/other-runc"}'
  examine
  assert_finding problem runtime.missing other-runc
  lab_write /usr/local/bin/other-runc 755 <<<$'#!/bin/sh\necho runc version 1.2.7'
  examine
  assert_finding note runtime.version 1.2.7 'update to runc 1.2.8'
  lab sed -i s/1.2.7/1.2.10/ /usr/local/bin/other-runc
  examine
  assert_finding ok runtime.version 1.2.10
}

@test "a rank table from an older generation on the 950" {
  sim_up 950 2
  lab_write /etc/hccl_rootinfo.json <<<'{"version": "1.0"}'
  examine
  assert_finding problem driver.rank-table EI0014 'sudo mv /etc/hccl_rootinfo.json'
  configure '{"mounts": {"drop": ["/etc/hccl_rootinfo.json"]}}'
  examine
  refute_finding driver.rank-table
  lab rm /etc/hccl_rootinfo.json
}

@test "card ids that are not chip ids" {
  sim_up 300I-Duo 2 --card-ids 4
  examine
  assert_finding note driver.card-ids 'card 4 is ASCEND_VISIBLE_DEVICES=0,1'
}

@test "nodes that are not there after a boot" {
  lab rm /dev/davinci_manager
  examine
  assert_finding problem nodes.missing /dev/davinci_manager device_wait_seconds
}

@test "links in /dev/char matter only with CDI under systemd and runc 1.1.3 to 1.1.6" {
  use_runc() { lab_write /usr/local/bin/other-runc 755 <<<$'#!/bin/sh\necho runc version '"$1"; }
  configure '{"runtime": "/usr/local/bin/other-runc"}'
  lab mkdir -p /run/systemd/system /etc/cdi
  use_runc 1.1.5
  examine
  refute_finding nodes.char-links
  vnpuctl cdi --output /etc/cdi/ascend.json
  for version in 1.1.2 1.1.7 1.3.3; do
    use_runc $version
    examine
    refute_finding nodes.char-links
  done
  use_runc 1.1.6
  examine
  assert_finding warning nodes.char-links daemon-reload 1.1.6
  lab sh -c "$(jq -r '.findings[] | select(.check == "nodes.char-links").fix | sub("^[^:]*: "; "")' <<<"$findings")"
  examine
  refute_finding nodes.char-links
}

@test "SELinux denies containers the nodes" {
  run lab unshare --mount sh -ec 'mount -t tmpfs tmpfs /sys/fs; mkdir -p /sys/fs/selinux/booleans; cd /sys/fs/selinux
    echo 1 >enforce; echo 0 0 >booleans/container_use_devices; vnpuctl doctor'
  assert_output_has 'SELinux is enforcing' 'sudo setsebool -P container_use_devices on'
}

@test "a rootless user is outside the nodes' group, or would lose it" {
  run -1 as_user vnpuctl doctor
  assert_output_has 'you may not open /dev/davinci_manager' 'usermod -aG' keep-groups 'only root can check leases'
  run -0 lab setpriv --reuid 1000 --regid 1000 --groups "$(lab stat -c %g /dev/davinci0)" vnpuctl doctor
  assert_output_has 'which a rootless container loses' keep-groups
}

@test "Docker lacks the runtime, has one that is gone, has the vendor's, or cannot read its file" {
  lab_write /etc/docker/daemon.json <<<'{}'
  examine
  assert_finding warning engine.unregistered "docker has no runtime 'ascend'" 'vnpuctl configure docker'
  lab_write /etc/docker/daemon.json <<<'{"runtimes": {"ascend": {"path": "/opt/ascend-docker-runtime"}}}'
  examine
  assert_finding problem engine.program '/opt/ascend-docker-runtime, which is missing'
  lab install /bin/true /opt/ascend-docker-runtime
  examine
  assert_finding warning engine.program 'applies no limits'
  vnpuctl configure docker
  examine
  assert_finding ok engine.registered docker
  assert_finding problem engine.not-running 'docker can start no container' 'sudo systemctl start docker'
  lab_write /etc/docker/daemon.json <<<'{"a": 1 "b": 2}'
  examine
  assert_finding problem engine.unreadable daemon.json 'line 1'
}

@test "a broken file is only a warning while Docker still runs with the runtime" {
  docker_up
  lab_sh 'echo , >>/etc/docker/daemon.json'
  examine
  lab_script docker down
  assert_success
  assert_finding warning engine.unreadable daemon.json
}

@test "a failing chip that containers may not have is only a warning" {
  configure '{"allowed_devices": "0"}'
  sim set 1 health=3
  examine
  assert_success
  assert_finding warning driver.health 'chip 1'
}

@test "a running Docker without the runtime is a problem, unless CDI gives NPUs" {
  docker_up
  lab_sh 'jq "del(.runtimes)" /etc/docker/daemon.json >/run/lab/daemon.json; cp /run/lab/daemon.json /etc/docker/'
  examine
  assert_finding problem engine.unregistered 'nothing else gives NPUs' 'sudo vnpuctl configure docker --restart'
  lab mkdir /etc/cdi
  vnpuctl cdi --output /etc/cdi/ascend.json
  examine
  lab_script docker down
  assert_success
  assert_finding warning engine.unregistered "docker has no runtime 'ascend'"
}

@test "k3s has a containerd of its own" {
  lab_write /var/lib/rancher/k3s/agent/etc/containerd/config.toml <<<'version = 2'
  vnpuctl configure containerd
  examine
  assert_finding warning engine.unregistered "k3s has no runtime 'ascend'" 'vnpuctl configure k3s'
}

@test "containerd and the kubelet disagree on the cgroup driver, and any pod can take chips" {
  vnpuctl configure containerd
  lab_write /var/lib/kubelet/config.yaml <<<'cgroupDriver: systemd'
  lab mkdir /var/lib/kubelet/device-plugins
  examine
  assert_finding problem engine.cgroup-driver 'set SystemdCgroup = true'
  assert_finding warning config.allocation '"allocation": "kubelet"'
}

@test "a pool with one die of an A3 card is a problem until the dies may part" {
  sim_up 910C-24 4
  configure '{"pools": {"a": {"chips": "0", "mode": "shared"}, "s": {"chips": "1", "mode": "sliced"}}}'
  examine
  assert_finding problem pools.split-card "the pool 'a' cannot give chip 0 without chip 1"
  sim set host independent-dies=on
  examine
  refute_finding pools.split-card
}
