#!/usr/bin/env bats
# Too slow for CI. Run it with scripts/soak.sh.

load ../e2e/helpers/all

@test "random kills leak no slice or lease, and take nobody else's" {
  lab_up
  sim_up 910A 2
  given_bystander_slices
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir02 ASCEND_VNPU_MEMORY=1Gi
  run lab_detached "$CHECKOUT/tests/faults/random_kills.sh" "$BUNDLE" "${KILLS:-1000}" "${SEED:-1}"
  echo "$output" >&3
  assert_success
}

teardown() { lab_down; }
