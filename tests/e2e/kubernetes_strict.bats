#!/usr/bin/env bats
# "allocation": "kubelet": a pod gets no more than a device plugin granted it.

load helpers/all

CHIPS='wants("huawei.com/Ascend910"; 2)'
SLICE='wants("example.com/slice"; 1)'
QUOTA='wants("example.com/quota"; 1)'

setup_file() {
  lab_up
  sim_up
  kubernetes_up
  device_plugin_up huawei.com/Ascend910 2,3 ASCEND_RUNTIME_OPTIONS=
  device_plugin_up example.com/slice 1 ASCEND_VNPU_SPECS=vir05_1c_16g
  device_plugin_up example.com/quota 0 NPU_MEM_QUOTA=8192
}

setup() {
  skip_if_lacking
  wait_until node_offers huawei.com/Ascend910 example.com/slice example.com/quota
  configure '{"allocation": "kubelet"}'
}

teardown() {
  delete_pods
  wait_until assert_nothing_held
}

@test "a pod gets the chips, the slice or the quota that it was granted" {
  start_pod chips "model($CHIPS)"
  start_pod slice "model($SLICE)"
  start_pod quota "model($QUOTA)"
  wait_for_pod chips slice quota

  prints '2 3' in_pod chips model list-npus
  assert_memory_limit 16 in_pod slice model
  assert_memory_limit 8 in_pod quota model
}

@test "a pod that was granted nothing cannot help itself, unless allocation is open" {
  start_pod variable 'model(env({ASCEND_VISIBLE_DEVICES: "7"}))'
  start_pod annotation '.metadata.annotations["vnpu.ascend/devices.model"] = "all"'
  start_pod scheduled 'model(env({ASCEND_VISIBLE_DEVICES: "scheduled"})) | .metadata.annotations["huawei.com/npu-core"] = "7"'
  start_pod plain
  assert_start_refused variable 'no device plugin granted' resources.limits
  assert_start_refused annotation 'no device plugin granted'
  assert_start_refused scheduled 'no device plugin granted'
  wait_for_pod plain

  unconfigure
  start_pod open 'model(env({ASCEND_VISIBLE_DEVICES: "7"}))'
  wait_for_pod open
  prints 7 in_pod open model list-npus
}

@test "a pod cannot add a chip, nor raise its template or quota" {
  start_pod chips "model($CHIPS"' | env({ASCEND_VISIBLE_DEVICES: "2-4"}))'
  start_pod slice "model($SLICE"' | env({ASCEND_VNPU_SPECS: "vir10_3c_32g"}))'
  start_pod quota "model($QUOTA"' | env({NPU_MEM_QUOTA: "32768"}))'
  assert_start_refused chips 'was granted 2' ASCEND_VISIBLE_DEVICES
  assert_start_refused slice 'granted the template vir05_1c_16g, not vir10_3c_32g'
  assert_start_refused quota 'memory quota is above'
}

@test "a pod cannot shed its template or quota by emptying the variable" {
  start_pod slice "model($SLICE"' | env({ASCEND_VNPU_SPECS: ""}))'
  start_pod quota "model($QUOTA"' | env({NPU_MEM_QUOTA: ""}))'
  assert_start_refused slice 'not the whole chip'
  assert_start_refused quota 'memory quota is above'
}

@test "a pod may restate its chips by name, as Volcano's jobs do, or ask for less" {
  start_pod volcano '.metadata.annotations["huawei.com/Ascend910"] = "Ascend910-2,Ascend910-3" | '"model($CHIPS"' |
    .env = [{name: "ASCEND_VISIBLE_DEVICES",
             valueFrom: {fieldRef: {fieldPath: "metadata.annotations[\u0027huawei.com/Ascend910\u0027]"}}}])'
  start_pod modest "model($QUOTA"' | env({ASCEND_VNPU_MEMORY: "4Gi"}))'
  wait_for_pod volcano modest

  prints Ascend910-2,Ascend910-3 in_pod volcano model sh -c 'echo "$ASCEND_VISIBLE_DEVICES"'
  prints '2 3' in_pod volcano model list-npus
  assert_memory_limit 4 in_pod modest model
}

@test "a grant belongs to one container, not to its pod" {
  start_pod pair 'model(env({ASCEND_VISIBLE_DEVICES: "2"})) | .spec.containers += [container("worker") | '"$CHIPS]"
  assert_start_refused pair 'no device plugin granted'
  wait_until prints '2 3' in_pod pair worker list-npus
}

@test "a grant covers an init container, and outlasts a restart" {
  start_pod staged ".spec.restartPolicy = \"Always\" | model($CHIPS)
    | .spec.initContainers = [container(\"warm-up\") | $CHIPS"' | .command = ["npu-demo", "alloc", "1Gi"]]'
  wait_for_pod staged
  in_pod staged model kill 1 || true
  wait_until prints '1 true' pod_status staged '.containerStatuses[0] | "\(.restartCount) \(.ready)"'
  prints '2 3' in_pod staged model list-npus
}

@test "a container that is no pod's is not held to kubelet's record" {
  prints 7 ctr run --rm --runc-binary vnpu-runtime --env ASCEND_VISIBLE_DEVICES=7 "$IMAGE" job list-npus
}
