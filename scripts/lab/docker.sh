#!/bin/bash
# A Docker daemon in the lab, with the runtime "ascend" and the test image.
#
#   docker.sh up [SETTINGS]   SETTINGS: a JSON object merged into daemon.json
#   docker.sh restart         with daemon.json as it now is
#   docker.sh reload          as `systemctl reload docker` does
#   docker.sh power-cut       ends Docker and its containers, and reboots the simulated host; "restart" comes next
#   docker.sh down
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

write_settings() { # JSON
  mkdir -p /etc/docker
  jq -n --argjson settings "$1" '{
    runtimes: {ascend: {path: "/usr/local/bin/vnpu-runtime"}},
    bridge: "none", iptables: false, "ip-forward": false, "ip-masq": false,
    "exec-opts": ["native.cgroupdriver=cgroupfs"]} * $settings' >/etc/docker/daemon.json
}

add_remap_user() {
  getent passwd dockremap >/dev/null || useradd --system --user-group --no-log-init dockremap
  echo dockremap:100000:65536 | tee -a /etc/subuid >>/etc/subgid
}

start_daemon() {
  start dockerd dockerd
  wait_for dockerd docker version
}

# Everything is killed at once, so that no hook runs. The host comes back with a new boot id.
power_cut() {
  local victims pid
  mapfile -t victims < <(ps -C containerd,containerd-shim,containerd-shim-runc-v2 -o pid= | tr -d ' '
    runc --root /run/docker/runtime-runc/moby list --format json | jq '.[]?.pid')
  victims=("$(</run/lab/dockerd.pid)" "${victims[@]}")
  kill -KILL "${victims[@]}"
  for pid in "${victims[@]}"; do timeout 60 tail -s 0.1 --pid="$pid" -f /dev/null; done
  rm -rf /run/lab/dockerd.pid /run/docker.pid /run/docker/containerd /run/containerd /run/docker/runtime-runc/moby/*
  vnpu-sim reboot
  cat /proc/sys/kernel/random/uuid >/run/boot_id
  mount --bind /run/boot_id /proc/sys/kernel/random/boot_id
}

case ${1:-} in
up)
  stop dockerd
  write_settings "${2:-"{}"}"
  if [[ ${2:-} == *userns-remap* ]]; then add_remap_user; fi
  start_daemon
  docker load --quiet --input "$("$here/image.sh" archive)" >/dev/null
  ;;
restart)
  stop dockerd
  start_daemon
  ;;
reload) kill -HUP "$(</run/lab/dockerd.pid)" ;;
power-cut) power_cut ;;
down) stop dockerd ;;
*) usage ;;
esac
