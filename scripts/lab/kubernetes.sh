#!/bin/bash
# One Kubernetes node in the lab: containerd, etcd, API server, scheduler and kubelet, with the shipped
# RuntimeClass. There is no controller manager, so it runs bare pods only.
#
#   kubernetes.sh up FOLDER   FOLDER holds kubelet, kube-apiserver, kube-scheduler, kubectl and etcd
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"
state=/var/lib/kubernetes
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
nodeStatusUpdateFrequency: 1s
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
  write_kubelet_settings
  ln -sf null /dev/kmsg
  start kubelet unshare --mount --propagation unchanged bash -ec \
    "$(declare -f run_kubelet_behind_stand_ins); run_kubelet_behind_stand_ins \"\$@\"" bash \
    --config $state/kubelet.yaml --kubeconfig "$KUBECONFIG" --node-ip $address --volume-plugin-dir $state/volumes
}

[[ ${1:-} == up && -n ${2:-} ]] || usage
PATH=$2:$PATH
ln -sf "$2/kubectl" /usr/local/bin/
mkdir -p $state
ip address replace $address/32 dev lo
write_credentials
start_api_server
"$here/containerd.sh" up
wait_for apiserver kubectl get --raw /readyz
start scheduler kube-scheduler --kubeconfig "$KUBECONFIG" --leader-elect=false --secure-port=0
start_kubelet
kubectl apply --validate=false -f "$here/../../config/kubernetes/runtime-class.yaml" >/dev/null
wait_for kubelet kubectl wait --for=create node/node1 --timeout=5s
wait_for kubelet kubectl wait --for=condition=Ready node/node1 --timeout=5s
