#!/usr/bin/env bats
# Every kind of edit that the shim makes leaves a spec that passes the OCI schema.

load helpers/all

setup_file() {
  lab_up
  use_recording_runtime
}

setup() {
  skip_if_lacking
  SPECS=()
}

# Keeps the spec as the shim leaves it for these variables, after the filter has shaped the container.
edited_for() { # jq-filter NAME=VALUE...
  new_bundle
  edit_spec "$1"
  given_env "${@:2}"
  create_bundle
  prints true spec '.process.env | any(. == "ASCEND_DOCKER_RUNTIME=True")'
  SPECS+=("$BUNDLE/config.json")
}

@test "each request, also in a user namespace and in a spec with no optional part" {
  local shape maps='[{containerID: 0, hostID: 100000, size: 65536}]'
  sim_up 910B3 4 --share all
  for shape in 'del(.linux.resources, .mounts)' \
    ".linux += {uidMappings: $maps, gidMappings: $maps} | .linux.namespaces += [{type: \"user\"}]"; do
    edited_for "$shape" ASCEND_VISIBLE_DEVICES=none
    edited_for "$shape" ASCEND_VISIBLE_DEVICES=2,3
    edited_for "$shape" ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_SPECS=vir05_1c_16g
    edited_for "$shape" ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=8Gi ASCEND_VNPU_COMPUTE=25
  done
  assert_valid_specs "${SPECS[@]}"
}

@test "the nodes and mounts of each product family" {
  local model
  for model in 310B 310P3 950; do
    sim_up "$model" 1 --prefix /opt/Ascend
    edited_for . ASCEND_VISIBLE_DEVICES=all
  done
  assert_valid_specs "${SPECS[@]}"
}
