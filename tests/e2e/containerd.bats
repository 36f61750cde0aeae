#!/usr/bin/env bats
# ctr run, with the shim as its runc.

load helpers/all

setup_file() {
  lab_up
  sim_up
  containerd_up
}

teardown() {
  unconfigure
  wait_until assert_nothing_held
}

ctr_run() { ctr run --rm --runc-binary vnpu-runtime "$@"; }

@test "whole chips, by variable and by annotation" {
  local show=("$IMAGE" job sh -c 'npu-smi info >/dev/null && list-npus')
  prints '2 5' ctr_run --env ASCEND_VISIBLE_DEVICES=2,5 "${show[@]}"
  prints '3 4' ctr_run --annotation vnpu.ascend/devices=3-4 "${show[@]}"
}

@test "a slice, by variable and by annotation" {
  assert_memory_limit 16 ctr_run --env ASCEND_VISIBLE_DEVICES=1 --env ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" job
  assert_memory_limit 32 ctr_run --annotation vnpu.ascend/devices=1 --annotation vnpu.ascend/template=vir10_3c_32g \
    "$IMAGE" job
}

@test "a limit, by variable and by annotation; the smaller holds" {
  assert_memory_limit 8 ctr_run --env ASCEND_VISIBLE_DEVICES=0 --env ASCEND_VNPU_MEMORY=8Gi "$IMAGE" job
  assert_memory_limit 4 ctr_run --env ASCEND_VISIBLE_DEVICES=0 --env ASCEND_VNPU_MEMORY=8Gi \
    --annotation vnpu.ascend/memory=4Gi "$IMAGE" job
}

@test "exec keeps the limit, and deleting the task gives it back" {
  lab_detached ctr run --detach --runc-binary vnpu-runtime --env ASCEND_VISIBLE_DEVICES=0 --env ASCEND_VNPU_MEMORY=8Gi \
    "$IMAGE" waiter
  assert_memory_limit 8 ctr task exec --exec-id probe waiter
  prints 1 lease_count
  ctr task delete --force waiter
}

@test "the same container id in two namespaces holds two slices" {
  local namespace
  for namespace in default k8s.io; do
    lab_detached ctr --namespace "$namespace" run --detach --runc-binary vnpu-runtime \
      --env ASCEND_VISIBLE_DEVICES=1 --env ASCEND_VNPU_SPECS=vir05_1c_16g "$IMAGE" twin
  done
  prints 2 sim_status '.slices | length'

  ctr --namespace k8s.io task delete --force twin

  wait_until prints '1 vir05_1c_16g' slices
  assert_memory_limit 16 ctr task exec --exec-id probe twin
  ctr task delete --force twin
}

@test "ctr shows a refusal" {
  run ctr_run --env ASCEND_VISIBLE_DEVICES=2 --annotation vnpu.ascend/devices=3 "$IMAGE" job true
  assert_failure_with "ASCEND_VISIBLE_DEVICES='2'" 'make them agree'
}

@test "every spec handed to runc passes the OCI schema" {
  use_capturing_runtime
  ctr_run --env ASCEND_VISIBLE_DEVICES=1 --env ASCEND_VNPU_SPECS=vir05_1c_16g --env ASCEND_VNPU_MEMORY=8Gi "$IMAGE" job true
  ctr_run --env ASCEND_VISIBLE_DEVICES=all --privileged "$IMAGE" job true
  assert_captured_specs_valid 2
}
