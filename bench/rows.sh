#!/bin/bash
# The rows of run.sh, which starts this inside a lab. Prints a line of JSON for each figure.
# shellcheck source-path=SCRIPTDIR
# shellcheck disable=SC2016 # The dollars in single quotes are jq's.
. "$(dirname "$0")/../scripts/lib/common.sh"
[[ -d /run/lab ]] || die "this changes the machine it runs on; use bench/run.sh"
: "${PROGRAMS:?}" "${LEASES:?}" "${ROUNDS=}" "${OTHER=}" "${RELEASED=}"
. "$checkout/bench/bundles.sh"
. "$checkout/bench/operator/rows.sh"
. "$checkout/bench/start/slow_driver.sh"
. "$checkout/bench/device-plugin/row.sh"

shim=/usr/local/bin/vnpu-runtime
state=/var/lib/vnpu-runtime
log=$work/log
released=
# The last release runs from the same kind of file system as the build.
if [[ -x $RELEASED/bin/vnpu-runtime ]]; then
  cp -R "$RELEASED" /opt/last-release
  released=/opt/last-release/bin/vnpu-runtime
fi

# The words that plans are made of. Each case gets a fresh spec, since a wrapper edits it in place.
plan_words='
  def engine($runtime): $runtime + ["--root", "\($work)/root", "--log", "\($work)/log.json", "--log-format", "json"];
  def fresh($spec): ["cp", "\($work)/\($spec).json", "\($work)/bundle/config.json"];
  def create($runtime): engine($runtime) + ["create", "--bundle", "\($work)/bundle", "--pid-file", "\($work)/pid", "timed"];
  def delete($runtime): engine($runtime) + ["delete", "--force", "timed"];
  def state($runtime): {timed: [engine($runtime) + ["state", "timed"]]};
  def creation($runtime; $spec): {before: [fresh($spec)], timed: [create($runtime)], after: [delete($runtime)]};
  def life($runtime):
    {before: [fresh("plain")], timed: [create($runtime), engine($runtime) + ["start", "timed"], delete($runtime)]};
  def wrappers($baseline): {baseline: $baseline, ours: [$shim], other: [$other], released: [$released]} |
    with_entries(select(.value != [""]));
  def without_runc: wrappers(["\($work)/exec-only", "\($work)/no-op/runc"]);'

plan() {
  jq -nr --arg work "$work" --arg shim "$shim" --arg other "$OTHER" --arg released "$released" --arg state "$state" \
    "$plan_words $1"
}

logged() { "$@" </dev/null 2>"$log" || die "$(tail -n 5 "$log")"; }

compare() { # work target default-rounds plan
  logged "$PROGRAMS/interleave" "${ROUNDS:-$3}" "$(plan "$4")" |
    jq -c --arg row "$row" --arg work "$1" --argjson target "$2" '
      {$row, $work, baseline, ours, time_unit: "us", value: (.ours / .baseline), unit: "x", $target} +
      (.baseline as $baseline | {other, released} | map_values(values / $baseline))'
}

figure() { # work value unit target [other]
  jq -nc --arg row "$row" --arg work "$1" --argjson value "$2" --arg unit "$3" --argjson target "$4" \
    --argjson other "${5:-null}" '{$row, $work, $value, $unit, $target} + if $other then {$other} else {} end'
}

without_runc() { PATH=$work/no-op:$PATH "$@"; }

row_state() {
  without_runc compare "state, no-op runc, to a bare exec" 1.5 300 'without_runc | map_values(state(.))'
}

row_create() {
  capture_docker_spec
  without_runc compare "create, no-op runc, to a bare exec" 2 300 'without_runc | map_values(creation(.; "docker"))'
}

row_large_spec() {
  capture_docker_spec
  enlarge_docker_spec 10
  without_runc compare "create, ten times the spec, to Docker's own" 10 300 \
    '{baseline: creation([$shim]; "docker"), ours: creation([$shim]; "large")}'
}

row_life() { compare "create, start and delete, to bare runc" 1.15 500 'wrappers(["runc"]) | map_values(life(.))'; }

# The largest of five creates, in MiB.
peak_memory() { # runtime
  for _ in 1 2 3 4 5; do
    cp "$work/docker.json" "$work/bundle/config.json"
    without_runc logged /usr/bin/time -f %M -o /dev/stdout "$1" create --bundle "$work/bundle" timed
    without_runc logged "$1" delete --force timed
  done | jq -s 'max / 1024'
}

row_memory() {
  local ours theirs=null
  capture_docker_spec
  ours=$(peak_memory "$shim")
  [[ -z $OTHER ]] || theirs=$(peak_memory "$OTHER")
  figure "peak memory of the shim in create" "$ours" MiB 4 "$theirs"
}

row_allocation() {
  logged "$PROGRAMS/limiter-cost" --json | jq -c --arg row "$row" 'INDEX(.work) |
    def added($work; $target): {$row, $work, baseline: .bare_ns, ours: .limited_ns, value: .extra_ns, unit: "ns", $target};
    (.allocation | added("allocation and free, added by a limit"; 100)),
    (."allocation-64-processes" | added("the same in 64 processes"; 100)),
    ({$row, work: "the same, a million live to a thousand", unit: "x", target: 1.2,
      baseline: ."allocation-1000-live".extra_ns, ours: ."allocation-1000000-live".extra_ns} |
      .value = .ours / .baseline),
    (.launch | added("a launch, added by a compute cap"; 50)) | .time_unit = "ns"'
}

# limiter-cost reads its processor time, which is a system call, before and after each stretch of allocations.
calls_while_allocating() { # work
  rm -f "$work"/trace.*
  logged strace -ff -o "$work/trace" "$PROGRAMS/limiter-cost" "$1" >/dev/null
  awk 'FNR == 1 { timing = 0 }
    /^clock_gettime\(CLOCK_THREAD_CPUTIME_ID/ { timing = !timing; stretches++; next }
    timing { calls++ }
    END { if (!stretches) exit 1; print calls + 0 }' "$work"/trace.* || die "the trace of $1 shows no allocations"
}

row_system_calls() {
  local alone together
  alone=$(calls_while_allocating allocation)
  together=$(calls_while_allocating allocation-64-processes)
  figure "system calls in allocation and free" "$alone" '' 0
  figure "the same in 64 processes" "$together" '' 0
}

# Starts a container that has allocated and computed, and waits until it rests.
start_resting() { # name variable...
  local deadline=$((SECONDS + 60))
  start_container "$1" 'exec npu-demo alloc 1Gi compute launches=100 info hold' "${@:2}"
  until grep -q '^info' "$work/$1/output"; do
    ((SECONDS < deadline)) || die "the workload did not start: $(<"$work/$1/output")"
    sleep 0.1
  done
  sleep 1
}

# A line for each thread of a container: how often it has left a processor.
thread_switches() { # name
  local pid
  for pid in $(runc ps --format json "$1" | jq '.[]'); do
    awk '/ctxt_switches/ { sum[FILENAME] += $2 } END { for (file in sum) print sum[file] }' "/proc/$pid"/task/*/status
  done
}

row_idle() {
  local whole before after
  start_resting whole ASCEND_VISIBLE_DEVICES=1
  start_resting limited ASCEND_VISIBLE_DEVICES=2 ASCEND_VNPU_MEMORY=8Gi ASCEND_VNPU_COMPUTE=25
  whole=$(thread_switches whole | jq -s length)
  before=$(thread_switches limited | jq -s add)
  sleep 5
  after=$(thread_switches limited | jq -sc .)
  figure "threads that limits add to a container" "$(($(jq length <<<"$after") - whole))" '' 0
  figure "its wake-ups in 5 s of rest" "$(($(jq add <<<"$after") - before))" '' 0
  "$shim" delete --force whole
  "$shim" delete --force limited
}

# The containers run throughout. Only their leases come and go, by renaming the folder that holds the state.
row_leases() {
  local index held
  for ((index = 0; index < LEASES; index++)); do
    start_container "neighbour-$index" 'exec sleep inf' ASCEND_VISIBLE_DEVICES=$((1 + index % 7)) ASCEND_VNPU_MEMORY=64Mi
  done
  mv "$state" "$state.ours"
  mkdir "$state.baseline"
  compare "a whole life beside $LEASES leases, to none" 2 100 '{baseline: 0, ours: 0} | with_entries(
    "\($state).\(.key)" as $aside |
    .value = (life([$shim]) | .before += [["mv", $aside, $state]] | .after = [["mv", $state, $aside]]))'
  held=$(find "$state.ours/leases" -name '*.json' | wc -l)
  ((held == LEASES)) || die "$held leases were live, not $LEASES"
}

furnish_lab
for row; do
  echo "run.sh: measuring $row" >&2
  "row_${row//-/_}"
done
