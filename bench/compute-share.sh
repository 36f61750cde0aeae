#!/bin/bash
# Measures the share of a simulated chip's time that capped containers get, by the simulator's own account.
#
#   sudo bench/compute-share.sh [--json]      VNPU_BUILD names the build tree (default: build, or another that the scripts made)
#
# The last row is an uncapped container beside a neighbour capped at 25, in percent of its rate alone.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../scripts/lib/common.sh"

seconds=10
declare -A commands=(
  [kernels-50us]='npu-demo compute kernel=50us for=600s'
  [kernels-20ms]='npu-demo compute kernel=20ms for=600s'
  [graph-replays]='npu-demo compute kernel=20us graph=1000 for=600s'
  [four-processes]='for i in 1 2 3 4; do npu-demo compute kernel=50us for=600s & done; wait'
)

start_container() { # name chip workload [cap]
  local bundle=/run/bench/$1
  mkdir -p "$bundle"
  runc spec --bundle "$bundle"
  jq --arg root "$rootfs" --arg name "$1" --arg chip "$2" --arg script "${commands[$3]}" --arg cap "${4:-}" '
    .root.path = $root | .linux.cgroupsPath = $name | .process += {terminal: false, args: ["sh", "-c", $script],
      env: ["PATH=/usr/local/bin:/bin", "LD_LIBRARY_PATH=/usr/local/Ascend/ascend-toolkit/latest/lib64",
            "ASCEND_VISIBLE_DEVICES=\($chip)", "ASCEND_VNPU_COMPUTE=\($cap)"]}' "$bundle/config.json" >"$bundle/new.json"
  mv "$bundle/new.json" "$bundle/config.json"
  vnpu-runtime run --detach --bundle "$bundle" "$1" </dev/null >>/run/bench/log 2>&1 || die "$(cat /run/bench/log)"
  running+=("$1")
}

# {"now_us": N, "busy_us": {NAME: N}} for the containers that are running.
snapshot() {
  vnpu-sim status --json | jq -c '{now_us, busy_us: ([.containers[] | select((.ended | not) and .busy_us > 0) |
    {key: (.cgroup | split("/") | last), value: .busy_us}] | from_entries)}'
}

# Prints {NAME: PERCENT} for the running containers, and removes them.
measure_and_remove() {
  local deadline=$((SECONDS + 60)) before name
  until [[ $(snapshot | jq '.busy_us | length') == "${#running[@]}" ]]; do
    ((SECONDS < deadline)) || die "a workload did not start: $(cat /run/bench/log)"
    sleep 0.2
  done
  # Long enough for the last one to spend what it saved while idle.
  sleep 0.5
  before=$(snapshot)
  sleep "$seconds"
  snapshot | jq -c --argjson before "$before" '(.now_us - $before.now_us) as $period |
    .busy_us | with_entries(.value = 100 * (.value - $before.busy_us[.key]) / $period)'
  for name in "${running[@]}"; do vnpu-runtime delete --force "$name" & done
  wait
  running=()
}

start_capped() { # first-chip workload
  local chip=$1 cap
  for cap in 10 25 50; do start_container "$2_$cap" $((chip++)) "$2" "$cap"; done
}

run_rounds() {
  start_capped 0 kernels-50us
  start_capped 3 kernels-20ms
  start_container alone 6 kernels-50us
  start_container beside 7 kernels-50us
  start_container neighbour 7 kernels-50us 25
  measure_and_remove
  start_capped 0 graph-replays
  start_capped 3 four-processes
  measure_and_remove
}

measure_in_lab() {
  running=()
  vnpu-sim up --model 910B3 --chips 8 --share all >/dev/null
  rootfs=$("$checkout/scripts/lab/image.sh" rootfs)
  run_rounds | jq -s 'add | [
    (to_entries[] | (.key | split("_")) as [$workload, $cap] | select($cap) |
      {workload: $workload, cap: ($cap | tonumber), measured: .value}),
    {workload: "uncapped-beside-25", cap: null, measured: (100 * .beside / .alone)}] |
    map(.measured |= (. * 10 | round) / 10)'
}

as_table() {
  jq -r '["WORKLOAD", "CAP", "MEASURED"], (.[] | [.workload, .cap // "-", .measured]) | @tsv' |
    xargs printf '%-20s %4s %9s\n'
}

case ${1:-} in
--in-lab)
  measure_in_lab
  exit
  ;;
--json) show='cat' ;;
'') show=as_table ;;
-h | --help) usage 0 ;;
*) usage 2 >&2 ;;
esac

need_root
for tree in "$checkout"/build{,-bench,-test}; do
  if [[ -x $tree/bin/vnpu-runtime ]]; then export VNPU_BUILD=${VNPU_BUILD:-$tree}; fi
done
[[ -x ${VNPU_BUILD:-/nonexistent}/bin/vnpu-runtime ]] || die "nothing is built; run scripts/test.sh, or set VNPU_BUILD"
LAB=$(mktemp -d)
export LAB
trap '"$checkout/scripts/lab/lab.sh" down; rm -rf "$LAB"' EXIT
LAB_OWNER=$$ "$checkout/scripts/lab/lab.sh" up >&2
"$checkout/scripts/lab/lab.sh" run "$checkout/bench/compute-share.sh" --in-lab | "$show"
