#!/bin/bash
# Measures the share of a simulated chip's time that capped containers get, by the simulator's own account.
#
#   sudo bench/compute-share.sh [--json] [--seconds 10]
#
# VNPU_BUILD names the build tree (default: build, or another that the scripts made).
# The last row is an uncapped container beside a neighbour capped at 25, in percent of its rate alone.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../scripts/lib/common.sh"
. "$checkout/bench/compute/containers.sh"

declare -A commands=(
  [kernels-50us]='npu-demo compute kernel=50us for=600s'
  [kernels-20ms]='npu-demo compute kernel=20ms for=600s'
  [graph-replays]='npu-demo compute kernel=20us graph=1000 for=600s'
  [four-processes]='for i in 1 2 3 4; do npu-demo compute kernel=50us for=600s & done; wait'
)

measure_and_remove() {
  await_work "${#running[@]}"
  shares_during sleep "$seconds"
  remove_containers
}

start_capped() { # first-chip workload
  local chip=$1 cap
  for cap in 10 25 50; do start_container "$2_$cap" $((chip++)) "${commands[$2]}" COMPUTE="$cap"; done
}

run_rounds() {
  start_capped 0 kernels-50us
  start_capped 3 kernels-20ms
  start_container alone 6 "${commands[kernels-50us]}"
  start_container beside 7 "${commands[kernels-50us]}"
  start_container neighbour 7 "${commands[kernels-50us]}" COMPUTE=25
  measure_and_remove
  start_capped 0 graph-replays
  start_capped 3 four-processes
  measure_and_remove
}

measure_in_lab() {
  start_simulated_host 8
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

seconds=10 show=as_table
while (($#)); do
  case $1 in
  --in-lab)
    seconds=$2
    measure_in_lab
    exit
    ;;
  --json) show='cat' ;;
  --seconds)
    [[ ${2:-} =~ ^[1-9][0-9]*$ ]] || usage 2 >&2
    seconds=$2
    shift
    ;;
  -h | --help) usage 0 ;;
  *) usage 2 >&2 ;;
  esac
  shift
done
run_in_new_lab "$seconds" | "$show"
