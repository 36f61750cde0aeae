#!/usr/bin/env bats
# Each test sets up one fault of a host, and expects its cause and its fix.
load helpers/all
load helpers/vnpuctl

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  lab rm -rf /etc/vnpu-runtime /etc/docker /etc/containerd /var/lib/{kubelet,rancher} /run/systemd
  sim_up 910B3 2
}

@test "a sound host has no problem, and the report names the versions and the share mode" {
  run -0 vnpuctl doctor
  assert_output_has 'driver 25.2.0 in /usr/local/Ascend/driver reports 2 chips' "$(lab runc --version | head -n 1)" \
    'share mode is off for chips 0,1' 'sudo vnpuctl share on 0,1'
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

@test "driver files that others than root can change" {
  lab chmod 777 /usr/local/sbin
  examine
  lab chmod 755 /usr/local/sbin
  assert_finding warning driver.files '/usr/local/sbin has mode 0777' chmod
  lab chmod 777 /usr/local/Ascend/driver/lib64
  examine
  assert_finding problem driver.files 'lib64 has mode 0777' chmod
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

@test "nodes without links in /dev/char under systemd, which the printed command makes" {
  lab mkdir -p /run/systemd/system
  examine
  assert_finding warning nodes.char-links daemon-reload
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

@test "the limiter's library is missing" {
  lab mv /usr/local/lib/vnpu-runtime/libvnpu.so{,.away}
  examine
  lab mv /usr/local/lib/vnpu-runtime/libvnpu.so{.away,}
  assert_finding problem install.files 'libvnpu.so is missing' 'install vnpu-runtime again'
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
  lab_write /etc/docker/daemon.json <<<'{"a": 1 "b": 2}'
  examine
  assert_finding warning engine.unreadable daemon.json 'line 1'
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

@test "slices that were left behind: by us, by another runtime, and one that cannot be freed" {
  sim slice create 1 vir05_1c_16g
  leave_slice_behind 0
  examine
  assert_finding warning leases.leftover 'slice 100' 'vnpuctl gc'
  assert_finding warning leases.foreign-slice 'npu-smi set -t destroy-vnpu -i 1 -c 0 -v 116'
  sim fault dcmi_set_destroy_vdevice fail
  refute vnpuctl gc
  examine
  assert_finding problem leases.stuck-slice 'slice 100' -8005
}

@test "a damaged lease, which the printed command removes" {
  lab_write /var/lib/vnpu-runtime/leases/0123456789abcdef0123456789abcdef.json <<<'{"trunc'
  examine
  assert_finding problem leases.damaged 0123456789abcdef.json
  lab sh -c "$(jq -r '.findings[] | select(.check == "leases.damaged").fix | sub(".*sudo "; "")' <<<"$findings")"
  run -0 vnpuctl doctor
}
