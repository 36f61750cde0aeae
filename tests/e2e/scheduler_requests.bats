#!/usr/bin/env bats
# What HAMi, Volcano with MindCluster, Koordinator and GPUStack hand to a runtime. The cases in
# fixtures/scheduler-requests.json are derived from their source.

load helpers/all

setup_file() { lab_up; }

# What each case needs of the host, and its expected result in the words of outcome().
CASE_FIELDS='.expect as $e | .name, .node, tojson,
  ([.existing_vnpus[]? | "\(.chip),\(.template),--id,\(.id)"] | join(" ")), ([.existing_vnpus[]?.id] | join(" ")),
  (.host_files // {} | keys | join(" ")),
  if $e.action == "reject" then "refused" else {
    nodes: (if $e.action == "create" then $e.devices | map(100 + 16 * .) else $e.devices end),
    made: (if $e.action == "create" then $e.template else null end),
    limited: false, driver: $e.add_driver_mounts, kept: true, missing_env: []} | tojson end'

given_host() {
  local slice path
  if [[ ${host:-} != "$model $existing" ]]; then
    host="$model $existing"
    sim_up "$model" "$([[ $model == 310B ]] && echo 1 || echo 8)"
    for slice in $existing; do lab_sh 'IFS=,; vnpu-sim slice create $1 >/dev/null' "$slice"; done
  fi
  for path in $files; do
    jq -j --arg path "$path" '.host_files[$path]' <<<"$case" | lab_write "$path"
  done
}

# The files that HAMi's and MindCluster's mounts name.
given_limiters() {
  lab_write /usr/local/hami-vnpu-core/libvnpu.so </dev/null
  lab_write /usr/local/hami-vnpu-core/ld.so.preload <<</hami-vnpu-core/libvnpu.so
  lab_write /opt/enpu/vcann-rt/lib/libvruntime.so </dev/null
  lab_write /opt/enpu/ld.so.preload <<</opt/enpu/vcann-rt/lib/libvruntime.so
}

given_spec() { # jq-filter-on-the-case
  jq --argjson case "$case" "(\$case | $1)"' as $case
    | .process.env = ["PATH=/bin"] + ($case.env_list // ($case.env | to_entries | map("\(.key)=\(.value)")))
    | .annotations = $case.annotations
    | .mounts += [$case.mounts[] | {source, destination, type: "bind", options: ["rbind", if .readonly then "ro" else "rw" end]}]
    | .linux.devices = [$case.spec_devices[]? | {path, type: "c", major: 1, minor: 3}]
    | if $case.privileged then .linux.resources.devices = [{allow: true, access: "rwm"}]
      | .process.capabilities.bounding += ["CAP_SYS_ADMIN"] else . end' "$BUNDLE/clean.json" | tee "$BUNDLE/before.json" >"$BUNDLE/config.json"
}

outcome() {
  create_bundle &>/dev/null || { echo refused && return; }
  jq -c --slurpfile before "$BUNDLE/before.json" --argjson case "$case" --arg made "$(leases '.slice.template_name // empty')" '
    $before[0] as $b | (.mounts - $b.mounts | map(.destination)) as $added | {
    nodes: [(.linux.devices - $b.linux.devices)[].path | capture("davinci(?<id>[0-9]+)$").id | tonumber],
    made: (if $made == "" then null else $made end),
    limited: ($added | any(. == "/.vnpu")),
    driver: ($added | any(test("^/usr/local/(Ascend|dcmi)|npu-smi"))),
    kept: ($b.mounts - .mounts + $b.linux.devices - .linux.devices == [] and (.mounts | map(.destination) | length == (unique | length))),
    missing_env: (({ASCEND_DOCKER_RUNTIME: "True"} + ($case.env | del(.LD_LIBRARY_PATH)) + $case.expect.added_env
      | to_entries | map("\(.key)=\(.value)")) - .process.env)}' "$BUNDLE/config.json"
}

check_cases() { # name-pattern number-of-cases
  local name model case existing existing_ids files expected variant checked=0
  new_bundle
  mv "$BUNDLE/config.json" "$BUNDLE/clean.json"
  use_recording_runtime
  given_limiters
  while IFS=$'\x1f' read -r name model case existing existing_ids files expected <&5; do
    given_host
    # The result must not depend on whether the engine passes annotations on.
    for variant in . '.annotations = {}'; do
      given_spec "$variant"
      assert_equal "$name $(outcome)" "$name $expected"
      shim delete --force "$CONTAINER"
      [[ $case != *'"annotations":{}'* ]] || break
    done
    assert_equal "$(slice_ids)" "$existing_ids"
    ((++checked))
  done 5< <(jq -r --arg pattern "$1" "map(select(.name | test(\$pattern))) | sort_by(.node)[] |
    [$CASE_FIELDS] | join(\"\u001f\")" "$CHECKOUT/tests/fixtures/scheduler-requests.json")
  assert_equal "$checked" "$2"
}

@test "HAMi" {
  check_cases '^hami' 11
}

@test "MindCluster, Volcano, Koordinator, GPUStack and plain Docker" {
  check_cases '^(?!hami)' "$(($(jq length "$CHECKOUT/tests/fixtures/scheduler-requests.json") - 11))"
}

@test "a soft quota whose own limiter is not mounted is enforced by ours" {
  sim_up 910B3 2
  unconfigure
  new_bundle npu-demo info
  given_env ASCEND_VISIBLE_DEVICES=0 NPU_MEM_QUOTA=10240
  prints_part "total 10240 MiB" run_bundle

  new_bundle sh -c 'npu-demo info; cat /.vnpu/limits'
  given_env ASCEND_VISIBLE_DEVICES=1
  printf 'physical-npu-id=1\naicore-quota=50\nmemory-quota=2048\nscheduling-policy=1' | lab_write /etc/enpu/job/npu_info.config
  edit_spec '.mounts += [{source: "/etc/enpu/job", destination: "/etc/enpu/vcann-rt/", type: "bind", options: ["rbind", "ro"]}]'
  run run_bundle
  assert_output_has "total 2048 MiB" "device 1 2147483648 50"
}

@test "'scheduled' finds HAMi's chip by its die id" {
  sim_up 910B3 8
  unconfigure
  new_bundle list-npus
  given_env ASCEND_VISIBLE_DEVICES=scheduled
  given_annotation huawei.com/Ascend910B3 '[{"UUID":"A0000000-00000000-00000000-00000000-00000005","temp":"vir10_3c_32g"}]'
  prints 180 run_bundle
}
