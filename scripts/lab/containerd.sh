#!/bin/bash
# containerd in the lab, for ctr and for kubelet, with the shipped runtime handler and the test image.
#
#   containerd.sh up | down
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

write_settings() {
  mkdir -p /etc/containerd /etc/cni/net.d
  echo '{"cniVersion": "0.4.0", "name": "lab", "plugins": [
    {"type": "ptp", "ipam": {"type": "host-local", "subnet": "198.51.100.0/24"}}]}' >/etc/cni/net.d/lab.conflist
  cat - "$here/../../config/containerd/ascend-v2.toml" >/etc/containerd/config.toml <<TOML
version = 2
[plugins."io.containerd.grpc.v1.cri"]
  sandbox_image = "localhost/npu:lab"
  restrict_oom_score_adj = true # Root may lack CAP_SYS_RESOURCE.
  disable_apparmor = true
[plugins."io.containerd.grpc.v1.cri".cni]
  bin_dir = "$(cni_folder)"
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
TOML
}

cni_folder() {
  local folder
  for folder in /usr/lib/cni /usr/libexec/cni /opt/cni/bin; do
    if [[ -x $folder/ptp ]]; then break; fi
  done
  echo "$folder"
}

case ${1:-} in
up)
  write_settings
  start containerd containerd
  archive=$("$here/image.sh" archive)
  wait_for containerd ctr --connect-timeout 1s version
  for namespace in default k8s.io; do ctr --namespace "$namespace" images import "$archive" >/dev/null; done
  ;;
down) stop containerd ;;
*) usage ;;
esac
