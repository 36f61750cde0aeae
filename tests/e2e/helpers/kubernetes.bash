# shellcheck shell=bash
# A real kubelet, and pods on it.

kubernetes_up() {
  require kubernetes containerd ctr openssl
  lab_script kubernetes up "$kubernetes_prefix/bin"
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
start_pod() { # name [jq-filter]
  jq -n --arg name "$1" --arg image "$IMAGE" '
    def container($name): {name: $name, image: $image};
    def env($variables): .env += ($variables | to_entries | map({name: .key, value}));
    def model(edit): .spec.containers[0] |= edit;
    def wants($resource; $count): .resources.limits[$resource] = $count;
    {apiVersion: "v1", kind: "Pod", metadata: {name: $name},
     spec: {runtimeClassName: "ascend", restartPolicy: "Never", containers: [container("model")]}}
    | '"${2:-.}" | kubectl create --validate=false -f - >/dev/null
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
