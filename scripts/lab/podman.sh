#!/bin/bash
# Podman in the lab, with the runtime "ascend" and the test image.
#
#   podman.sh up               for root
#   podman.sh up rootless      for the ordinary user "rootless"
#   podman.sh as-user ARG...   run podman as that user
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"
user=rootless

write_settings() {
  mkdir -p /etc/containers/oci/hooks.d
  cat >/etc/containers/containers.conf <<'TOML'
[containers]
netns = "none"
# Podman's own defaults cannot be set if root lacks CAP_SYS_RESOURCE.
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[engine]
cgroup_manager = "cgroupfs"
events_logger = "file"
runtime = "runc"
hooks_dir = ["/etc/containers/oci/hooks.d"]
[engine.runtimes]
ascend = ["/usr/local/bin/vnpu-runtime"]
TOML
}

add_user() {
  id $user &>/dev/null || useradd --system --user-group --no-log-init --create-home --home /var/lib/$user $user
  echo $user:200000:65536 | tee -a /etc/subuid >>/etc/subgid
  install -d -m 700 -o $user "/run/user/$(id -u $user)"
}

# vfs, because an ordinary user's overlay on tmpfs needs Linux 6.6.
as_user() {
  setpriv --reuid $user --regid $user --init-groups env HOME=/var/lib/$user USER=$user STORAGE_DRIVER=vfs \
    XDG_RUNTIME_DIR="/run/user/$(id -u $user)" podman "$@"
}

case "${1:-} ${2:-}" in
"up ")
  write_settings
  podman load --quiet --input "$("$here/image.sh" archive)" >/dev/null
  ;;
"up rootless")
  write_settings
  add_user
  as_user load --quiet --input "$("$here/image.sh" archive)" >/dev/null
  ;;
as-user*) as_user "${@:2}" ;;
*) usage ;;
esac
