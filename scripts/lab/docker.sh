#!/bin/bash
# A Docker daemon in the lab, with the runtime "ascend" and the test image.
#
#   docker.sh up [SETTINGS]   SETTINGS: a JSON object merged into daemon.json
#   docker.sh restart         with daemon.json as it now is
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
down) stop dockerd ;;
*) usage ;;
esac
