#!/usr/bin/env bats
# vnpu-device-plugin as a host's service, under the stock scheduler and a real kubelet.
# Chips 0 and 1 have 60 GiB each to share, chip 2 makes four slices, and chips 3 to 7 are given whole.
# STATUS_PERIOD=10s gives kubelet its default period for publishing the node, which the counts of Failed pods depend on.

load helpers/all

CHIP=vnpu.ascend/chip
SLICE=vnpu.ascend/vir05_1c_16g

start_plugin() { lab_sh 'setsid vnpu-device-plugin </dev/null &>>/var/log/device-plugin.log & echo $! >/run/plugin.pid'; }

plugin_log() { cat "$LAB/log/device-plugin.log"; }

count_registrations() { grep -c 'registered vnpu.ascend/memory-gib' "$LAB/log/device-plugin.log"; }

offered() { echo "$(allocatable memory-gib) $(allocatable vir05_1c_16g) $(allocatable chip)"; }

setup_file() {
  lab_up
  sim_up
  require "${VNPU_BUILD:-$CHECKOUT/build}/bin/vnpu-device-plugin"
  configure '{"allocation": "kubelet", "driver_timeout_seconds": 5, "pools": {
    "dev": {"chips": "0-1", "mode": "shared", "weight": 100, "max_priority": "normal"},
    "small": {"chips": "2", "mode": "sliced", "template": "vir05_1c_16g"}}}'
  start_plugin # It comes up before kubelet, as its systemd unit has it.
  kubernetes_up
  lab_script kubernetes controllers
}

setup() {
  skip_if_lacking
  wait_until prints '60 4 5' offered
}

teardown() {
  [[ -z ${LAB_LACKS:-} ]] || return 0
  [[ -n ${BATS_TEST_COMPLETED:-} ]] || { kubectl get pods && plugin_log | tail -n 20; }
  kubectl delete deployments --all --cascade=foreground >/dev/null
  delete_pods
  wait_until assert_nothing_held
}

@test "a burst of shares is packed, and those that fit only the sum of two chips stay Pending" {
  start_deployment burst 7 'model(gib(24))'
  wait_until prints '0:24 0:24 1:24 1:24' shares
  wait_until prints 108 allocatable memory-gib # 96 are held, and 12 are left on either chip.
  start_pod small 'model(gib(12))'
  wait_for_pod small

  assert_memory_limit 12 in_pod small model
  prints 3 count_pods Pending
  prints 0 count_pods Failed
}

@test "after a delete, a pod that still fits no chip goes back to Pending" {
  start_pod left 'model(gib(35))'
  start_pod right 'model(gib(35))'
  wait_for_pod left right
  start_pod leaving 'model(gib(20))'
  wait_for_pod leaving
  wait_until prints 115 allocatable memory-gib
  start_deployment large 1 'model(gib(40))'

  # For a moment the scheduler adds these 20 GiB to the 25 of the other chip.
  kubectl delete pod leaving --grace-period=1
  wait_until prints 95 allocatable memory-gib
  wait_until prints_part 'Insufficient vnpu.ascend/' kubectl get pods --field-selector status.phase=Pending -o json
  prints '0:35 1:35' shares
  local failed
  failed=$(count_pods Failed)
  echo "# Failed pods after the delete: $failed" >&3

  kubectl delete pod right --grace-period=1
  wait_until prints_part :40 shares
  prints "$failed" count_pods Failed
}

@test "an init container's memory passes to the next container, and a restart keeps the grant" {
  start_pod staged '.spec.restartPolicy = "Always" | model(gib(8))
    | .spec.initContainers = [container("warm-up") | gib(50) | .command = ["npu-demo", "alloc", "40Gi"]]'
  wait_for_pod staged
  wait_until prints 110 allocatable memory-gib # The scheduler counts the pod's largest container.

  vnpuctl cordon 0 --reason fan
  in_pod staged model kill 1 || true
  wait_until prints '1 true' pod_status staged '.containerStatuses[0] | "\(.restartCount) \(.ready)"'
  vnpuctl uncordon 0
  prints 0:8 shares
}

@test "weight and priority come from annotations, and neither they nor variables exceed the grant" {
  start_pod heavy '.metadata.annotations = {"vnpu.ascend/weight": "300", "vnpu.ascend/priority": "low"} | model(gib(8))'
  start_pod plain 'model(gib(8))'
  start_pod urgent '.metadata.annotations["vnpu.ascend/priority"] = "high" | model(gib(8))'
  start_pod greedy 'model(gib(8) | env({ASCEND_VNPU_MEMORY: "30Gi"}))'
  start_pod forged 'model(env({ASCEND_VISIBLE_DEVICES: "granted:7"}))'
  start_pod two-slices "model(wants(\"$SLICE\"; 2))"
  start_pod mixed "model(gib(8) | wants(\"$CHIP\"; 1))"
  wait_for_pod heavy plain

  assert_contains "$(vnpuctl status --json | jq -r '.. | objects | select(.weight) | "\(.weight) \(.priority)"')" '300 low' '100 normal'
  assert_start_refused urgent max_priority
  assert_start_refused greedy granted
  assert_start_refused forged 'no device plugin granted'
  assert_start_refused two-slices 'a container can have one slice'
  assert_start_refused mixed 'one NPU resource'
}

@test "chips that are unhealthy, or held by a container outside Kubernetes, are withheld and come back" {
  sim set 2,3 health=2
  ctr run --detach --runc-binary vnpu-runtime --env ASCEND_VISIBLE_DEVICES=4,5 "$IMAGE" whole
  ctr run --detach --runc-binary vnpu-runtime --env ASCEND_VISIBLE_DEVICES=0,1 --env ASCEND_VNPU_MEMORY=20Gi "$IMAGE" part
  wait_until prints '40 0 2' offered
  start_pod pair "model(wants(\"$CHIP\"; 2))"
  wait_for_pod pair
  prints '6 7' in_pod pair model list-npus
  prints_part "chip 3 is not offered as $CHIP" plugin_log

  sim set 2,3 health=0
  ctr tasks delete --force whole part
  wait_until prints '60 4 5' offered
}

@test "a hung driver withholds the free chips, and the plugin still sees pods end" {
  start_pod share 'model(gib(8))'
  wait_for_pod share
  sim fault dcmi_init hang
  sim fault dcmi_get_device_health hang
  wait_until prints '8 0 0' offered
  delete_pods
  wait_until prints '0 0 0' offered

  sim fault clear
  wait_until prints '60 4 5' offered
}

@test "a broken configuration withholds the free chips, and keeps the grants" {
  start_pod share 'model(gib(8))'
  wait_for_pod share
  lab cp /etc/vnpu-runtime/config.json /run/config.json
  configure '{"pools": {"dev": {"chips": "0-1", "mode": "shard"}}}'
  wait_until prints '8 0 0' offered
  prints_part 'nothing is offered to new pods' plugin_log
  lab cp /run/config.json /etc/vnpu-runtime/config.json
  wait_until prints '68 4 5' offered
}

@test "a pod under another runtime gets no chip, and the plugin's log says why" {
  start_pod lost 'del(.spec.runtimeClassName) | model(gib(8))'
  wait_for_pod lost
  prints '' in_pod lost model list-npus
  wait_until prints_part "pod default/lost (model) holds 8 of vnpu.ascend/memory-gib but has not started" plugin_log
}

@test "a grant whose container has not started outlasts restarts of the plugin and of kubelet" {
  start_pod waiting 'model(gib(50)) | .spec.initContainers = [container("download")
    | .command = ["sh", "-c", "until [ -e /tmp/done ]; do sleep 0.2; done"]]'
  wait_until prints true pod_status waiting '.initContainerStatuses[0].started'
  lab_sh 'kill $(</run/plugin.pid)'
  wait_until prints '0 0 0' offered
  start_plugin
  wait_until prints '110 4 5' offered

  start_pod next 'model(gib(50))'
  wait_for_pod next
  prints 1:50 shares
  in_pod waiting download touch /tmp/done || true
  wait_until prints '0:50 1:50' shares

  local registrations
  registrations=$(count_registrations)
  lab_script kubernetes restart-kubelet
  has_registered_again() { (($(count_registrations) > registrations)); }
  wait_until has_registered_again
  start_pod last 'model(gib(10))'
  start_pod none 'model(gib(11))'
  wait_until prints '0:10 0:50 1:50' shares
  wait_until assert_unschedulable none
}

@test "a Deployment comes back from a reboot in which the plugin is up before kubelet" {
  start_deployment survivor 2 'model(gib(40))'
  wait_until prints '0:40 1:40' shares
  reboot_and_wait_for_leases 2
  wait_until prints '0:40 1:40' shares
}
