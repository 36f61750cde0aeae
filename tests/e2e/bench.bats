#!/usr/bin/env bats
# The benchmark still runs. Its times are not judged here.

load helpers/all

setup() { require root dockerd docker runc busybox /usr/bin/time; }

export VNPU_BUILD=${VNPU_BUILD:-$CHECKOUT/build}

@test "the benchmark measures the chosen rows, with another runtime beside ours" {
  printf '#!/bin/sh\nexec runc "$@"\n' >"$BATS_TEST_TMPDIR/other"
  chmod +x "$BATS_TEST_TMPDIR/other"

  # Status 3 is a missed target, which a busy machine may cause.
  "$CHECKOUT/bench/run.sh" --json --rounds 1 --leases 2 --only leases,state,create,large-spec,memory \
    "$BATS_TEST_TMPDIR/other" >"$BATS_TEST_TMPDIR/figures" || assert_equal $? 3

  run jq -rs 'map(select(.value > 0 and .met == (.value <= .target)) | .row + (if .other then "+other" else "" end)) |
    join(" ")' "$BATS_TEST_TMPDIR/figures"
  assert_output 'state+other create+other large-spec memory+other leases'
}

@test "the compute benchmark shows each workload held to each cap, and has a figure for the neighbour" {
  run --separate-stderr -0 "$CHECKOUT/bench/compute-share.sh" --json --seconds 3 3>&-
  # A busy machine can only lower a share, so there is no lower bound but 0. Without a cap, each would be near 100.
  prints '[]' jq -c 'map(select(.measured <= 0 or (.cap != null and .measured > .cap + 15)))' <<<"$output"
  prints '[[null,1],[10,4],[25,4],[50,4]]' jq -c 'group_by(.cap) | map([.[0].cap, length])' <<<"$output"
}

@test "the benchmark times the operator's commands" {
  "$CHECKOUT/bench/run.sh" --json --rounds 1 --leases 2 --records 1000 --only usage,crowd \
    >"$BATS_TEST_TMPDIR/figures" || assert_equal $? 3
  prints 'usage usage usage usage crowd crowd crowd crowd crowd crowd' jq -rs \
    'map(select(.value > 0 or .ours > 0).row) | join(" ")' "$BATS_TEST_TMPDIR/figures"
}

@test "the device plugin's benchmark times Allocate and weighs the plugin" {
  require "$VNPU_BUILD/bin/vnpu-device-plugin"
  "$CHECKOUT/bench/run.sh" --json --rounds 2 --leases 2 --only device-plugin >"$BATS_TEST_TMPDIR/figures" 3>&- ||
    assert_equal $? 3
  prints 'ms ms ms MiB' jq -rs 'map(select(.value > 0) | .unit) | join(" ")' "$BATS_TEST_TMPDIR/figures"
}

@test "the benchmark of compute sharing judges each figure against its target" {
  "$CHECKOUT/bench/compute-targets.sh" --json --seconds 1 --only caps,cost >"$BATS_TEST_TMPDIR/figures" 3>&- ||
    assert_equal $? 3
  prints '{"caps real":3,"caps virtual":4,"cost real":5}' jq -cs 'map(select(.held == (if .at_most then .value <= .at_most
    else .value >= .at_least end)) | "\(.row) \(.clock)") | group_by(.) | map({(.[0]): length}) | add' "$BATS_TEST_TMPDIR/figures"
}

@test "an unknown row is refused with the list of rows" {
  run "$CHECKOUT/bench/run.sh" --only stat
  assert_failure_with "there is no row 'stat'" 'state create'
}
