#!/usr/bin/env bats
# A slice never leaks: whoever is killed, and wherever the runtime fails.

load helpers/all

setup_file() {
  require strace crun
  lab_up
  [[ -z ${LAB_LACKS:-} ]] || return 0
  sim_up 910A 2
  given_bystander_slices
}

setup() {
  skip_if_lacking
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir02 ASCEND_VNPU_MEMORY=1Gi
}

teardown() { unconfigure; }

assert_walk_kills() { # victim least-number-of-kills
  run lab_detached "$CHECKOUT/tests/faults/kill_walk.sh" "$1" "$BUNDLE"
  assert_success
  ((output >= $2)) || fail "only $output kills hit the $1"
  run run_bundle
  assert_success
  prints '100 101' slice_ids
}

@test "the shim killed at each step" {
  assert_walk_kills shim 30
}

@test "the prestart hook killed at each step" {
  assert_walk_kills prestart 6
}

@test "the poststop hook killed at each step" {
  assert_walk_kills poststop 15
}

@test "the driver's child killed at each step" {
  assert_walk_kills driver 10
}

@test "the runtime killed at each step" {
  assert_walk_kills runtime 5
}

# No hook, delete or gc follows: only the next start can reclaim. The chip has room for 13 more slices.
assert_failed_creates_leak_nothing() { # runtime
  local stage filter bundles=()
  configure "{\"runtime\": \"$1\"}"
  while read -r stage filter; do
    mkdir "$BUNDLE/$stage"
    jq --arg root "$BUNDLE/rootfs" ".root.path = \$root | $filter" "$BUNDLE/config.json" >"$BUNDLE/$stage/config.json"
    bundles+=("$BUNDLE/$stage")
  done <<'STAGES'
validation .linux.sysctl = {"kernel.no_such_key": "1"}
working-folder .process.cwd = "/bin/sh"
console .process.terminal = true
namespace .linux.namespaces += [{type: "cgroup", path: "/no/such/namespace"}]
mount .mounts += [{destination: "/mnt", type: "no-such-type", source: "none"}]
earlier-hook .hooks.prestart = [{path: "/bin/false"}]
later-hook .hooks.createContainer = [{path: "/bin/false"}]
executable .process.args = ["/no/such/program"]
STAGES
  run lab_detached bash -c 'for round in {0..55}; do
      bundle=${*:round % $# + 1:1}
      if vnpu-runtime create --bundle "$bundle" "failing$round" &>/run/failure; then echo "$bundle started"; fi
      grep -h "^vnpu-runtime:" /run/failure
    done; true' bash "${bundles[@]}"
  assert_output ''
  prints_part "made slice" lab tail -n 4 /var/log/vnpu-runtime/runtime.log
  run run_bundle
  assert_success
  prints '100 101' slice_ids
}

@test "runc failing at each stage of create, 56 times" {
  assert_failed_creates_leak_nothing runc
}

@test "crun failing at each stage of create, 56 times" {
  assert_failed_creates_leak_nothing crun
}

@test "a few random kills" {
  run lab_detached "$CHECKOUT/tests/faults/random_kills.sh" "$BUNDLE" 12 7
  assert_success
  assert_output_has '12 kills'
}
