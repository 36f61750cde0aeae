#!/bin/bash
# Tries every target of compute sharing, and prints each as held or missed. It takes about three minutes.
#
#   sudo bench/compute-targets.sh [--json] [--clock real|virtual] [--only ROW,...] [--seconds 4]
#
# The rows are: steps caps weights alone priority settling cost. On the real clock, containers run on the simulated
# driver, and the machine should be quiet. On the virtual clock, the library's code runs in a model that gives the
# same figures everywhere. The status is 3 if a target is missed. VNPU_BUILD names the build tree.
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2016 # The programs in single quotes are for jq.
. "$(dirname "$0")/../scripts/lib/common.sh"
. "$checkout/bench/compute/containers.sh"

all_rows=(steps caps weights alone priority settling cost)
declare -A jobs=(
  [50us]='kernel=50us'
  [1ms]='kernel=1ms'
  [5ms]='kernel=5ms'
  [20ms]='kernel=20ms'
  [graph]='kernel=20us graph=1000'
  [decode]='kernel=100us graph=100 batch=1'
)

start_job() { # name chip job [setting...]
  start_container "$1" "$2" "exec npu-demo compute ${jobs[$3]} for=600s" "${@:4}"
}

# Reads one JSON value, and prints a figure. The filter turns the value into {value, detail}.
figure() { # work what at_most|at_least target filter
  jq -c --arg row "$row" --arg work "$1" --arg figure "$2" --arg bound "$3" --argjson target "$4" '
    def listed: map(. * 10 | round / 10 | tostring) | join(" ");
    '"$5"' | .value |= (. * 100 | round / 100) | {$row, clock: "real", $work, $figure, value, ($bound): $target,
      held: (if $bound == "at_most" then .value <= $target else .value >= $target end), detail: (.detail // "")}'
}

measure_steps() {
  local work cap caps=(100 10 25 50 75 90)
  for work in 'decode' 'ranks' 'ranks mode=eager'; do
    for cap in "${caps[@]}"; do
      start_container job 0,1 "sleep 0.2; exec npu-demo $work steps=24" COMPUTE="$cap"
      await_line job 'each step'
      remove_containers
    done |
      jq -Rs --argjson caps "[$(IFS=, && echo "${caps[*]}")]" '
        [splits("\n") | select(. != "") | split(": ")[2] | split(" ") | map(tonumber)[8:]] | (.[0] | sort[length / 2 | floor]) as $alone |
        [range(1; length) as $run | .[$run] | map(. * $caps[$run] / $alone - 100 | fabs) | max]' |
      figure "$work" 'worst step, % off' at_most 15 '{value: max, detail: "caps 10 25 50 75 90: \(listed)"}'
  done
}

measure_caps() {
  local group job
  for group in '50us 50us 50us 50us' '20ms 20ms 20ms 20ms' '50us 1ms 20ms graph'; do
    for job in $group; do start_job "job${#running[@]}" 0 "$job" COMPUTE=25; done
    await_work
    shares_during sleep "$seconds" | figure "$group" 'least share, %' at_least 22 '[.[]] | {value: min, detail: listed}'
    remove_containers
  done
}

measure_weights() {
  local group job shares
  for group in '50us:300 50us:100' '50us:900 20ms:100' 'graph:100 20ms:100' 'decode:300 1ms:100' \
    '50us:100 1ms:200 20ms:300 graph:400' '50us:800 1ms:700 5ms:600 20ms:500 graph:400 1ms:300 decode:200 50us:100'; do
    for job in $group; do start_job "job${#running[@]}-${job#*:}" 0 "${job%:*}" WEIGHT="${job#*:}"; done
    await_work
    shares=$(shares_during sleep "$seconds")
    figure "$group" 'largest miss, points' at_most 2 'to_entries | sort_by(.key) | map(.key |= (split("-")[1] | tonumber)) |
      (map(.key) | add) as $sum | {value: (map(.value - 100 * .key / $sum | fabs) | max), detail: (map(.value) | listed)}' <<<"$shares"
    figure "$group" 'chip busy, %' at_least 97 '{value: add}' <<<"$shares"
    remove_containers
  done
}

measure_alone() {
  local job
  for job in 50us 20ms graph; do
    start_job bare 0 "$job"
    start_job weighted 1 "$job" WEIGHT=100
    start_job low 2 "$job" PRIORITY=low
    start_job beside 3 "$job" WEIGHT=100
    start_container idle 3 'exec npu-demo hold' WEIGHT=100
    await_work 4
    shares_during sleep "$seconds" | figure "$job" 'of bare speed, %' at_least 99 \
      '[(.weighted, .low, .beside) * 100 / .bare] | {value: min, detail: "weighted, low, beside an idle one: \(listed)"}'
    remove_containers
  done
}

# Prints the P99 in milliseconds of a new container on chip 0.
p99_of() { # options [setting...]
  start_container service 0 "sleep 0.5; exec npu-demo latency $1" "${@:2}"
  await_line service P99 | sed -E 's/.*P99 ([0-9.]+) ms/\1/'
  vnpu-runtime delete --force service
  unset 'running[-1]'
}

measure_priority() {
  local request
  for request in 'kernels=50 pause=5ms requests=600' 'kernels=200 mode=graph requests=300'; do
    {
      p99_of "$request"
      start_job batch 0 50us
      p99_of "$request"
      remove_containers
      start_job batch 0 50us PRIORITY=low
      p99_of "$request" PRIORITY=high
      remove_containers
    } | jq -s . | figure "$request beside 50us" 'P99, times alone' at_most 1.1 \
      '{value: (.[2] / .[0]), detail: "ms alone, without priority, with it: \(listed)"}'
  done
}

pause_ten_times() { # pid
  for _ in {1..10}; do
    kill -STOP "$1"
    sleep 0.1
    kill -CONT "$1"
    sleep 0.1
  done
}

# The simulator's account has no history, so this takes the idle time that ten changes add.
measure_settling() {
  local idle_ms
  start_job staying 0 50us WEIGHT=100
  p99_of 'kernel=50us kernels=1 pause=100ms requests=20' WEIGHT=100 >/run/bench/p99
  figure '50us beside 50us' "a newcomer's longest wait, ms" at_most 10 '{value: .}' </run/bench/p99
  start_job changing 0 50us WEIGHT=100
  await_work
  idle_ms="{value: ([($(shares_during sleep 2 | jq add) - add) * 2, 0] | max)}"
  shares_during pause_ten_times "$(runc state changing | jq .pid)" |
    figure '50us beside 50us' 'chip idle for each pause, ms' at_most 10 "$idle_ms"
  remove_containers
  start_job staying 0 50us WEIGHT=100
  start_container changing 0 'while :; do npu-demo compute for=600s & sleep 0.2; kill -9 $!; done' WEIGHT=100
  await_work
  shares_during sleep 2 | figure '50us beside 50us' 'chip idle for each kill, ms' at_most 10 "$idle_ms"
  remove_containers
}

measure_cost() {
  local neighbours pid before
  for neighbours in 0 1 7; do
    "$VNPU_BUILD/bench/launch-cost" "$neighbours" |
      figure "$neighbours neighbours" 'added to a launch, ns' at_most 30 '{value: .}'
  done
  start_job busy 0 1ms WEIGHT=100
  start_container resting 0 'exec npu-demo compute launches=2000 hold' WEIGHT=100
  await_line resting hold >/dev/null
  pid=$(runc state resting | jq .pid)
  wake_ups() { awk '/ctxt_switches/ { sum += $2 } END { print sum }' "/proc/$pid/status"; }
  before=$(wake_ups)
  sleep 1
  figure 'idle beside a busy one' 'wake-ups in a second' at_most 0 '{value: .}' <<<$(($(wake_ups) - before))
  awk '/^Threads/ { print $2 - 1 }' "/proc/$pid/status" | figure 'idle beside a busy one' 'threads added' at_most 0 '{value: .}'
  remove_containers
}

measure_in_lab() { # clock seconds row...
  seconds=$2
  start_simulated_host 4
  for row in "${@:3}"; do
    say "measuring $row" >&2
    if [[ $1 != virtual ]]; then "measure_$row"; fi
    if [[ $1 != real ]]; then "$VNPU_BUILD/bench/sharing-model" "$row"; fi
  done
}

as_table() {
  jq -r '[.row, .clock, .figure, .value, if .at_most then "<= \(.at_most)" else ">= \(.at_least)" end,
    if .held then "held" else "MISSED" end, .work + if .detail == "" then "" else " (\(.detail))" end] | @tsv' |
    awk -F '\t' '{ printf "%-8s %-7s %-30s %7s %-7s %-6s %s\n", $1, $2, $3, $4, $5, $6, $7 }'
}

clock=both seconds=4 rows=("${all_rows[@]}") show=as_table
while (($#)); do
  case $1 in
  --in-lab)
    measure_in_lab "${@:2}"
    exit
    ;;
  --json) show='cat' ;;
  --clock) clock=${2:-} && shift ;;
  --seconds) seconds=${2:-} && shift ;;
  --only) IFS=, read -ra rows <<<"${2:-none}" && shift ;;
  -h | --help) usage 0 ;;
  *) usage 2 >&2 ;;
  esac
  shift || true
done
[[ $clock =~ ^(real|virtual|both)$ && $seconds =~ ^[1-9][0-9]*$ ]] || usage 2 >&2
for row in "${rows[@]}"; do
  [[ " ${all_rows[*]} " == *" $row "* ]] || die "there is no row '$row'; choose from: ${all_rows[*]}"
done
figures=$(run_in_new_lab "$clock" "$seconds" "${rows[@]}")
"$show" <<<"$figures"
jq -es 'all(.held)' <<<"$figures" >/dev/null || exit 3
