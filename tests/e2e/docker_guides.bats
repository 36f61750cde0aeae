#!/usr/bin/env bats
# The guides for Docker, run from their text. Each one gets a new host like that of `scripts/demo.sh --shell`.

load helpers/all

setup() {
  export LAB_PATH=$CHECKOUT/scripts/demo/commands${LAB_PATH:+:$LAB_PATH}
  lab_up
  sim_up 910B3 8 --share 0 --driver-version 25.5.0
  docker_up
  docker tag "$IMAGE" demo
}

teardown() { lab_down; }

@test "the guide to a shared server prints what it shows" {
  run_guide "$CHECKOUT/docs/guides/shared-server.md"
  assert_nothing_held
}

@test "the guide to vLLM beside other work prints what it shows" {
  run_guide "$CHECKOUT/docs/guides/vllm.md"
  assert_nothing_held
}

@test "the guide to moving from the vendor's runtime and back prints what it shows" {
  run_guide "$CHECKOUT/docs/guides/from-ascend-docker-runtime.md"
  assert_nothing_held
}
