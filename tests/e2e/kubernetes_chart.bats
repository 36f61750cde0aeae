#!/usr/bin/env bats
# The Helm chart on a Kubernetes node that has only the simulated driver. The tests follow each other.

load helpers/all

CHART=$CHECKOUT/packaging/helm/vnpu-runtime
DEFAULT_RUNTIME='del(.spec.runtimeClassName)'

setup_file() {
  lab_up
  sim_up 910B3 8 --hccs-group 4
  stock_cluster_up
  lab cp /etc/containerd/config.toml /run/config.toml.stock
}

teardown() {
  [[ -n ${BATS_TEST_COMPLETED:-}${LAB_LACKS:-} ]] ||
    { kubectl get pods --all-namespaces && kubectl --namespace vnpu logs daemonset/vnpu --all-containers --tail 20; } || true
}

deploy() { # helm-option...
  helm upgrade --install vnpu "$CHART" --namespace vnpu --create-namespace --reuse-values "$@" >/dev/null
  kubectl --namespace vnpu rollout status daemonset/vnpu --timeout=180s >/dev/null
}

containerd_restarts() { grep -c 'restart containerd' "$LAB/log/systemctl.log"; }

# The id of each running container in the namespace "team", which changes if it restarts.
team_containers() {
  kubectl --namespace team get pods -o json |
    jq -r '.items[].status.containerStatuses[]? | select(.ready) | .containerID' | sort
}

assert_team_runs() { prints "$1" count_pods Running --namespace team; }

in_team() { kubectl --namespace team exec "$1" -- "${@:2}"; }

start_in_team() { start_pod "$1" "$DEFAULT_RUNTIME | .metadata.namespace = \"team\" | model($2)"; } # name container-filter

@test "one command gives shares, slices, chips and quotas, through a cordon, a kubelet restart and an upgrade" {
  refute lab sh -c 'command -v vnpu-runtime || command -v vnpuctl || grep runtimes.ascend /etc/containerd/config.toml'
  deploy --set pools.dev.chips=0-1,pools.dev.mode=shared \
    --set pools.small.chips=2,pools.small.mode=sliced,pools.small.template=vir05_1c_16g
  wait_until node_offers vnpu.ascend/{chip,memory-gib,vir05_1c_16g}
  prints 1 containerd_restarts
  prints ascend kubectl get runtimeclass ascend -o 'jsonpath={.handler}'

  kubectl create namespace team
  kubectl --namespace team create quota npus --hard requests.vnpu.ascend/memory-gib=24
  wait_until prints_part '"used"' kubectl --namespace team get quota npus -o json
  start_deployment shares 3 "$DEFAULT_RUNTIME"' | .metadata.namespace = "team" | model(gib(8))'
  start_in_team slice 'wants("vnpu.ascend/vir05_1c_16g"; 1)'
  start_in_team pair 'wants("vnpu.ascend/chip"; 2)'
  kubectl --namespace team wait --for=condition=Available --timeout=120s deployment/shares
  kubectl --namespace team wait --for=condition=Ready --timeout=120s pods --all
  prints '0:8 0:8 0:8' shares
  assert_memory_limit 8 in_team deployment/shares
  prints '2 vir05_1c_16g' slices
  prints '4 5' in_team pair list-npus # Chip 3 is free too, but is not linked to these.
  run start_in_team one-too-many 'gib(1)'
  assert_failure_with 'exceeded quota: npus'
  local containers address
  containers=$(team_containers)

  address=$(kubectl --namespace vnpu get pods -o 'jsonpath={.items[0].status.podIP}')
  wait_until prints_part 'pod_name="pair"' lab curl --silent "http://$address:9394/metrics"

  vnpuctl cordon 0,4,7 --reason 'a fan is loud'
  wait_until prints 4 allocatable chip # The pod's chip 4 stays.
  start_pod elsewhere "$DEFAULT_RUNTIME | model(gib(8))"
  wait_until prints '0:8 0:8 0:8 1:8' shares

  lab_script kubernetes restart-kubelet
  wait_until prints 84 allocatable memory-gib
  vnpuctl uncordon 0,4,7
  wait_until prints 5 allocatable chip

  deploy --set pools.night.chips=7,pools.night.mode=shared,pools.night.auto=false
  wait_until prints 60 allocatable night.memory-gib
  prints 1 containerd_restarts
  prints "$containers" team_containers
  assert_memory_limit 8 in_team deployment/shares
  prints 0 count_pods Failed --all-namespaces

  kubectl --namespace team delete deployment/shares pod/slice pod/pair
  delete_pods
  wait_until assert_nothing_held
  wait_until prints 60 allocatable memory-gib
}

@test "a Deployment recovers from a reboot by itself" {
  start_deployment survivor 2 'model(gib(40))'
  wait_until prints '0:40 1:40' shares
  reboot_and_wait_for_leases 2
  wait_until prints '0:40 1:40' shares
  prints 1 containerd_restarts
}

@test "removal waits for the pods that hold NPUs, and then leaves containerd as it was" {
  helm upgrade vnpu "$CHART" --namespace vnpu --reuse-values --set remove=true
  wait_until prints_part 'containers hold NPUs' kubectl --namespace vnpu logs daemonset/vnpu --container installer
  prints '0:40 1:40' shares

  kubectl delete deployment survivor
  kubectl --namespace vnpu rollout status daemonset/vnpu --timeout=180s
  helm uninstall vnpu --namespace vnpu --wait
  lab cmp /etc/containerd/config.toml /run/config.toml.stock
  prints 2 containerd_restarts
  prints /opt/vnpu-runtime/bin/vnpu-runtime lab find /opt/vnpu-runtime /etc/vnpu-runtime ! -type d
  start_pod afterwards "$DEFAULT_RUNTIME"
  wait_for_pod afterwards
}
