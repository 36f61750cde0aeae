#!/bin/bash
# One Kubernetes node in the lab: containerd, etcd, API server, scheduler and kubelet.
#
#   kubernetes.sh up DIRECTORY          with the shipped runtime handler and RuntimeClass
#   kubernetes.sh stock DIRECTORY       with the controller manager and no vnpu-runtime, and the chart's image loaded
#   kubernetes.sh bare-node DIRECTORY   the same node with no cluster, after "containerd.sh up"
#   kubernetes.sh controllers           add the controller manager, for Deployments, DaemonSets and quotas
#   kubernetes.sh restart-kubelet
#   kubernetes.sh reboot                stop kubelet, end every container, reboot the simulated driver, start kubelet
#
# DIRECTORY holds etcd, kube-apiserver, kube-scheduler, kube-controller-manager, kubelet, kubectl and helm.
# STATUS_PERIOD, set inside the lab, is how often kubelet publishes the node's status (default: 1s).
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"
state=/var/lib/kubernetes
programs=/run/lab/kubernetes
PATH=$programs:$PATH
address=192.0.2.1 # kubelet refuses 127.0.0.1, so the lab's loopback gets a second address.

write_credentials() {
  local token
  token=$(openssl rand -hex 16)
  echo "$token,admin,1,system:masters" >$state/tokens.csv
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab \
    -addext subjectAltName=IP:127.0.0.1 -keyout $state/key.pem -out $state/cert.pem 2>/dev/null
  cat >"$KUBECONFIG" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: lab, cluster: {server: "https://127.0.0.1:6443", certificate-authority: $state/cert.pem}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: lab, context: {cluster: lab, user: admin}}]
current-context: lab
YAML
  chmod 600 "$KUBECONFIG"
}

start_api_server() {
  # etcd 3.4 wants to be told that arm64 is meant.
  if [[ $(uname -m) == aarch64 ]]; then export ETCD_UNSUPPORTED_ARCH=arm64; fi
  start etcd etcd --data-dir $state/etcd
  start apiserver kube-apiserver --etcd-servers=http://127.0.0.1:2379 \
    --bind-address=127.0.0.1 --advertise-address=$address --endpoint-reconciler-type=none \
    --tls-cert-file=$state/cert.pem --tls-private-key-file=$state/key.pem \
    --token-auth-file=$state/tokens.csv --service-cluster-ip-range=10.96.0.0/24 \
    --service-account-issuer=lab --service-account-key-file=$state/cert.pem \
    --service-account-signing-key-file=$state/key.pem --kubelet-preferred-address-types=Hostname \
    --allow-privileged --disable-admission-plugins=ServiceAccount,TaintNodesByCondition
}

# Nothing may be evicted or collected because of the host's disk or memory.
write_kubelet_settings() {
  cat >$state/kubelet.yaml <<YAML
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
address: 127.0.0.1
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
cgroupsPerQOS: false
enforceNodeAllocatable: []
oomScoreAdj: 0
evictionHard: {memory.available: "0%", nodefs.available: "0%", imagefs.available: "0%"}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
nodeStatusUpdateFrequency: ${STATUS_PERIOD:-1s}
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 1s}
YAML
}

# kubelet sets machine-wide sysctls, which no namespace covers. It gets a read-only /proc/sys with plain
# files over those. Never start it any other way.
run_kubelet_behind_stand_ins() {
  local sysctl
  mount --make-rprivate /proc
  mount --bind -o ro /proc/sys /proc/sys
  for sysctl in vm/{overcommit_memory,panic_on_oom} kernel/{panic,panic_on_oops} kernel/keys/root_max{keys,bytes}; do
    cat "/proc/sys/$sysctl" >"/run/lab/${sysctl##*/}" || exit
    mount --bind "/run/lab/${sysctl##*/}" "/proc/sys/$sysctl" || exit
  done
  exec kubelet "$@"
}

start_kubelet() {
  ln -sf null /dev/kmsg
  start kubelet unshare --mount --propagation unchanged bash -ec \
    "$(declare -f run_kubelet_behind_stand_ins); run_kubelet_behind_stand_ins \"\$@\"" bash \
    --config $state/kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip $address --volume-plugin-dir $state/volumes
}

link_programs() { # directory
  ln -sfn "$1" $programs
  ln -sf "$1"/{kubectl,helm} /usr/local/bin/
}

start_cluster() { # directory
  link_programs "$1"
  mkdir -p $state
  ip address replace $address/32 dev lo
  write_credentials
  start_api_server
  "$here/containerd.sh" up
  wait_for apiserver kubectl get --raw /readyz
  start scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port=0
  write_kubelet_settings
}

wait_for_node() {
  wait_for kubelet kubectl wait --for=create node/node1 --timeout=5s
  wait_for kubelet kubectl wait --for=condition=Ready node/node1 --timeout=5s
}

start_controllers() {
  start controllers kube-controller-manager --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port=0 \
    --controllers=deployment,replicaset,daemonset,resourcequota,garbagecollector,namespace \
    --flex-volume-plugin-dir $state/volumes
}

restart_containerd() {
  stop containerd
  start containerd containerd
  wait_for containerd ctr --connect-timeout 1s version
}

# The lab has no systemd. Its systemctl hands the work to this loop, because a containerd that the installer's pod
# started itself would stay in that pod's namespaces and cgroup.
serve_systemctl() {
  local request
  while read -r request </run/lab/systemctl.request; do
    echo "$request" >>/var/log/systemctl.log
    if [[ $request == *restart\ containerd* ]]; then restart_containerd; fi
    echo >/run/lab/systemctl.done
  done
}

add_systemctl() {
  mkfifo /run/lab/systemctl.{request,done}
  install /dev/stdin /usr/local/bin/systemctl <<'SCRIPT'
#!/bin/sh
echo "$*" >/run/lab/systemctl.request && read -r _ </run/lab/systemctl.done
SCRIPT
  start systemctl-server "$here/kubernetes.sh" serve-systemctl
}

# The lab's copy of the product goes into the chart's image, and then leaves the node.
move_product_into_image() {
  "$here/../../packaging/image/build.sh" --from /usr/local --output /run/lab/vnpu-runtime.tar >/dev/null
  ctr --namespace k8s.io images import /run/lab/vnpu-runtime.tar >/dev/null
  rm -r /usr/local/bin/{vnpu-runtime,vnpu-hook,vnpuctl,vnpu-device-plugin} /usr/local/lib/vnpu-runtime
  sed -i '/runtimes\.ascend/,$d' /etc/containerd/config.toml
  restart_containerd
}

reboot_node() {
  local task
  stop kubelet
  for task in $(ctr --namespace k8s.io tasks list --quiet); do
    ctr --namespace k8s.io tasks kill --all --signal KILL "$task" 2>/dev/null || true
  done
  wait_for containerd bash -c '! ctr --namespace k8s.io tasks list | grep -q RUNNING'
  vnpu-sim reboot >/dev/null
  start_kubelet
}

case ${1:-}:$# in
up:2)
  start_cluster "$2"
  start_kubelet
  kubectl apply --validate=false -f "$here/../../config/kubernetes/runtime-class.yaml" >/dev/null
  wait_for_node
  ;;
stock:2)
  start_cluster "$2"
  start_controllers
  move_product_into_image
  add_systemctl
  start_kubelet
  wait_for_node
  ;;
bare-node:2)
  link_programs "$2"
  move_product_into_image
  add_systemctl
  ;;
controllers:1) start_controllers ;;
restart-kubelet:1)
  stop kubelet
  start_kubelet
  ;;
reboot:1) reboot_node ;;
serve-systemctl:1) serve_systemctl ;;
*) usage ;;
esac
