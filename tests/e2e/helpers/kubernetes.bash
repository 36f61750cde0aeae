# shellcheck shell=bash
# A real kubelet, and pods on it.

kubernetes_up() {
  require kubernetes containerd ctr openssl
  lab STATUS_PERIOD="${STATUS_PERIOD:-}" "$CHECKOUT/scripts/lab/kubernetes.sh" up "$kubernetes_prefix/bin"
}

kubectl() { lab kubectl "$@"; }

device_plugin_up() { # resource chips [NAME=VALUE...]
  require python:grpc
  lab setsid --fork "$CHECKOUT/tests/device-plugin/device_plugin.py" "$@" &>>"$BATS_FILE_TMPDIR/device-plugin.log"
}

node_offers() { # resource...
  kubectl get node node1 -o json | jq -e --argjson wanted "$(json_array "$@")" \
    '[.status.allocatable[$wanted[]] // "0"] | all(. != "0")' >/dev/null
}

# Starts a pod of the runtime class "ascend". Its one container, "model", waits until it is told to stop.
# The filter edits the manifest, and can use:
#   container(NAME)      another such container
#   env({NAME: VALUE})   adds variables to a container
#   model(FILTER)        edits the container "model"
#   wants(RESOURCE; N)   makes a container ask a device plugin for devices
#   gib(N)               makes a container ask vnpu-device-plugin for a share
start_pod() { pod_manifest "$@" | kubectl create --validate=false -f - >/dev/null; } # name [jq-filter]

pod_manifest() { # name [jq-filter]
  jq -n --arg name "$1" --arg image "$IMAGE" '
    def container($name): {name: $name, image: $image};
    def env($variables): .env += ($variables | to_entries | map({name: .key, value}));
    def model(edit): .spec.containers[0] |= edit;
    def wants($resource; $count): .resources.limits[$resource] = $count;
    def gib($count): wants("vnpu.ascend/memory-gib"; $count);
    {apiVersion: "v1", kind: "Pod", metadata: {name: $name},
     spec: {runtimeClassName: "ascend", restartPolicy: "Never", containers: [container("model")]}}
    | '"${2:-.}"
}

pod_status() { kubectl get pod "$1" -o json | jq -rc ".status | $2"; } # name jq-filter

wait_for_pod() { # name...
  kubectl wait --for=condition=Ready --timeout=120s "${@/#/pod/}" >/dev/null ||
    fail "$(kubectl get pods -o json | jq -c '.items[].status.containerStatuses[]?.state')"
}

in_pod() { kubectl exec "$1" --container "$2" -- "${@:3}"; } # pod container command...

# The container "model" could not start, and the pod's status says why in these words.
assert_start_refused() { # name part...
  local model='.status.containerStatuses[?(@.name=="model")].state.terminated'
  kubectl wait --for=jsonpath="{$model.reason}"=StartError --timeout=120s "pod/$1" >/dev/null || return
  assert_contains "$(kubectl get pod "$1" -o jsonpath="{$model.message}")" "${@:2}"
}

delete_pods() { kubectl delete pods --all --grace-period=1 --timeout=120s >/dev/null; }

# A cluster as it is before the Helm chart: controllers, the simulated driver and no vnpu-runtime.
stock_cluster_up() {
  require kubernetes containerd ctr openssl "${VNPU_BUILD:-$CHECKOUT/build}/bin/vnpu-device-plugin"
  lab_script kubernetes stock "$kubernetes_prefix/bin"
}

helm() { lab helm "$@"; }

allocatable() { # resource without vnpu.ascend/
  kubectl get node node1 -o json | jq -r --arg name "vnpu.ascend/$1" '.status.allocatable[$name] // "none"'
}

# A Deployment whose pods are those of start_pod, with the label app=NAME.
start_deployment() { # name replicas [jq-filter]
  pod_manifest "$1" "${3:-.}" | jq --argjson replicas "$2" '{app: .metadata.name} as $labels |
    {apiVersion: "apps/v1", kind: "Deployment", metadata, spec: {$replicas, selector: {matchLabels: $labels},
      template: {metadata: {$labels}, spec: (.spec | del(.restartPolicy))}}}' |
    kubectl create --validate=false -f - >/dev/null
}

count_pods() { # phase [kubectl-option...]
  kubectl get pods -o json --field-selector "status.phase=$1" "${@:2}" | jq '.items | length'
}

assert_unschedulable() { # pod
  prints_part 'Insufficient vnpu.ascend/' pod_status "$1" '.conditions[]? | select(.type == "PodScheduled") | .message'
}

# The chip and the GiB of each running share, in order, such as "0:8 0:40 1:16".
shares() { leases '.devices[] | select(.memory_limit > 0) | "\(.id):\(.memory_limit / 1073741824)"' | sort -V | xargs; }

# Reboots the Kubernetes node, waits for that many new leases, and reports how many pods kubelet has failed.
reboot_and_wait_for_leases() { # count
  local before failed
  before=$(leases .id) failed=$(count_pods Failed)
  lab_script kubernetes reboot
  WAIT_SECONDS=180 wait_until prints "$1" count_leases_other_than "$before"
  echo "# Failed pods after the reboot: $(($(count_pods Failed) - failed))" >&3
}

count_leases_other_than() { leases .id | grep -cvxF "$1"; } # lines-of-ids
