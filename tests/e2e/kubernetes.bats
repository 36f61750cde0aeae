#!/usr/bin/env bats
# Pods of the runtime class "ascend" on a real kubelet, set up from the files in config/.

load helpers/all

setup_file() {
  lab_up
  sim_up
  kubernetes_up
  ctr --namespace k8s.io images tag "$IMAGE" docker.io/library/debian:12 # The image that the examples name.
}

teardown() {
  delete_pods
  unconfigure
  wait_until assert_nothing_held
}

@test "the example pods get chips, a slice and a limit, and deleting them gives it all back" {
  use_capturing_runtime
  kubectl apply -f "$CHECKOUT/config/kubernetes"
  wait_for_pod chips slice memory

  prints '2 5' in_pod chips model list-npus
  wait_until prints_part 910B3 kubectl logs chips
  prints '1 vir05_1c_16g' slices
  assert_memory_limit 16 in_pod slice model
  assert_memory_limit 8 in_pod memory model
  prints '' in_pod memory sidecar list-npus
  prints 3 lease_count # None for a sandbox or the sidecar.
  assert_captured_specs_valid 7

  delete_pods
  wait_until assert_nothing_held
}

@test "each container of a pod has its own request, by annotation or by variable" {
  start_pod mixed '.metadata.annotations = {
      "vnpu.ascend/devices.model": "2-3",
      "vnpu.ascend/devices.slice": "1", "vnpu.ascend/template.slice": "vir10_3c_32g"}
    | .spec.containers += [container("slice"),
        (container("limit") | env({ASCEND_VISIBLE_DEVICES: "0", ASCEND_VNPU_MEMORY: "4Gi"}))]'
  wait_for_pod mixed

  prints '2 3' in_pod mixed model list-npus
  assert_memory_limit 32 in_pod mixed slice
  assert_memory_limit 4 in_pod mixed limit
}

@test "a bare limit covers the pod's NPU containers unless one is named, and bare chips reach nobody" {
  start_pod bare '.metadata.annotations = {
      "vnpu.ascend/devices": "7", "vnpu.ascend/devices.model": "0", "vnpu.ascend/devices.big": "1",
      "vnpu.ascend/memory": "4Gi", "vnpu.ascend/memory.big": "12Gi"}
    | .spec.containers += [container("big"), container("sidecar")]'
  wait_for_pod bare

  assert_memory_limit 4 in_pod bare model
  assert_memory_limit 12 in_pod bare big
  prints '' in_pod bare sidecar list-npus
}

@test "an init container hands its chip on to the main one, and a native sidecar keeps its own" {
  start_pod staged 'def all_of_chip: env({ASCEND_VISIBLE_DEVICES: "0", ASCEND_VNPU_MEMORY: "60Gi"});
    model(all_of_chip) | .spec.initContainers = [
      (container("probe") | .restartPolicy = "Always" | env({ASCEND_VISIBLE_DEVICES: "6"})),
      (container("warm-up") | all_of_chip | .command = ["npu-demo", "alloc", "50Gi"])]'
  wait_for_pod staged

  assert_memory_limit 60 in_pod staged model
  prints 6 in_pod staged probe list-npus
  prints 2 lease_count
}

@test "a restarted container has one slice, not two" {
  start_pod again '.spec.restartPolicy = "Always"
    | model(env({ASCEND_VISIBLE_DEVICES: "1", ASCEND_VNPU_SPECS: "vir10_3c_32g"}))'
  wait_for_pod again
  local restarts
  for restarts in 1 2; do # The chip holds two such slices, so a leak would stop the third start.
    in_pod again model kill 1 || true
    wait_until prints "$restarts true" pod_status again '.containerStatuses[0] | "\(.restartCount) \(.ready)"'
  done

  prints '1 vir10_3c_32g' slices
  assert_memory_limit 32 in_pod again model
}

@test "a pod that has finished holds nothing, though it is not deleted" {
  start_pod batch 'model(env({ASCEND_VISIBLE_DEVICES: "1", ASCEND_VNPU_SPECS: "vir05_1c_16g"})
    | .command = ["npu-demo", "alloc", "1Gi"])'
  wait_until prints Succeeded pod_status batch .phase
  wait_until assert_nothing_held
}

@test "a refusal is in the pod's status" {
  start_pod typo '.metadata.annotations = {"vnpu.ascend/devices.model": "0", "vnpu.ascend/memory": "8Gigs"}'
  assert_start_refused typo "vnpu.ascend/memory='8Gigs'" 'write a size such as 8Gi'
}

@test "'scheduled' takes what Koordinator, Volcano or HAMi assigned, and their annotations alone give nothing" {
  local scheduled='model(env({ASCEND_VISIBLE_DEVICES: "scheduled"})) | .spec.containers += [container("sidecar")]'
  start_pod koordinator "$scheduled"' | .metadata.annotations["scheduling.koordinator.sh/device-allocated"] =
    ({gpu: [{minor: 1, extension: {gpuSharedResourceTemplate: "vir05_1c_16g"}}]} | tojson)'
  start_pod volcano "$scheduled"' | .metadata.annotations["huawei.com/Ascend910"] = "Ascend910-2,Ascend910-3"'
  start_pod hami "$scheduled"' | "A0000000-00000000-00000000-00000000-00000005" as $die | .metadata.annotations = {
    "huawei.com/vnpu-mode": "hami-core", "huawei.com/Ascend910B3": ([{UUID: $die, memory: 10240}] | tojson),
    "hami.io/Ascend910B3-devices-allocated": "\($die),Ascend910B3,10240,0:;;"}'
  kubectl run job --image "$IMAGE" --env ASCEND_VISIBLE_DEVICES=scheduled \
    --annotations huawei.com/npu-core=1-vir05_1c_16g --overrides '{"spec": {"runtimeClassName": "ascend"}}'
  wait_for_pod koordinator volcano hami job

  prints $'1 vir05_1c_16g\n1 vir05_1c_16g' slices
  prints '2 3' in_pod volcano model list-npus
  prints 5 in_pod hami model list-npus
  assert_memory_limit 10 in_pod hami model
  prints 4 lease_count
}

@test "'scheduled' is refused when HAMi's annotation covers two containers" {
  start_pod two 'model(env({ASCEND_VISIBLE_DEVICES: "scheduled"})) | "A0000000-00000000-00000000-00000000-0000000" as $die
    | .metadata.annotations = {"huawei.com/Ascend910B3": ([{UUID: "\($die)4"}, {UUID: "\($die)5"}] | tojson),
      "hami.io/Ascend910B3-devices-allocated": "\($die)4,Ascend910B3,65536,0:;\($die)5,Ascend910B3,65536,0:;"}'
  assert_start_refused two 'covers 2 containers'
}
