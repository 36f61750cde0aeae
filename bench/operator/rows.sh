# shellcheck shell=bash
# The rows of bench/rows.sh that time the operator's commands.
# shellcheck disable=SC2016 # The dollars in single quotes are jq's.

# Prints the median time of a shell command, in seconds, as a figure.
time_command() { # work target default-rounds command
  local plan
  plan=$(jq -nc --arg command "$4 >/dev/null" '{ours: {timed: [["sh", "-c", $command]]}}')
  figure "$1" "$(logged "${PROGRAMS:?}/interleave" "${ROUNDS:-$3}" "$plan" | jq '.ours / 1e6')" s "$2"
}

fill_usage_record() { # names
  rm -rf "${state:?}/usage"
  logged "$PROGRAMS/fill-usage-record" "${RECORDS:?}" "$1"
}

row_usage() {
  local cost names=$((RECORDS / 100 + 1)) reported
  cost=$(fill_usage_record "$names")
  figure "adding one record" "$cost" us 50
  time_command "usage, $RECORDS records of $names names" 2 5 'vnpuctl usage'
  fill_usage_record "$RECORDS" >/dev/null
  time_command "usage --csv, each record with its own name" 2 5 'vnpuctl usage --csv'
  time_command "the same with --json" 2 5 'vnpuctl usage --json'
  reported=$(vnpuctl usage --csv | grep -c '^container,')
  ((reported >= RECORDS)) || die "usage reported $reported containers, not $RECORDS"
  rm -rf "$state/usage"
}

# The driver serves at most 128 containers at once, so only the first 120 use their NPU.
start_crowd() {
  local index script
  for ((index = 0; index < ${LEASES:?}; index++)); do
    script='exec sleep inf'
    if ((index < 120)); then script='exec npu-demo alloc 256Mi hold'; fi
    start_container "crowd-$index" "$script" ASCEND_VISIBLE_DEVICES=$((index % 32)) ASCEND_VNPU_MEMORY=1Gi
  done
}

crowd_is_on_the_page() {
  local page
  page=$(curl -fs http://127.0.0.1:9394/metrics) || return
  (($(grep -c '^vnpu_container_info' <<<"$page") == LEASES)) &&
    (($(grep -c '^vnpu_container_memory_driver_bytes.* 268435456$' <<<"$page") == (LEASES < 120 ? LEASES : 120)))
}

# The containers run throughout. Only their leases come and go, by renaming the directory that holds the state.
time_starts_in_crowd() {
  local devices
  rm -f "$state/reading.json"
  vnpuctl monitor --interval 3600 </dev/null &>"${work:?}/monitor.log" &
  until [[ -e $state/reading.json ]]; do sleep 0.1; done
  mv "$state" "$state.ours"
  mkdir "$state.baseline"
  cp "$state.ours"/{chips,reading}.json "$state.baseline/"
  for devices in 0 auto; do
    plain_spec true "ASCEND_VISIBLE_DEVICES=$devices" ASCEND_VNPU_MEMORY=1Gi >"$work/crowd.json"
    without_runc compare "a limit on chip $devices, added by the crowd" 5 100 '{baseline: 0, ours: 0} | with_entries(
      "\($state).\(.key)" as $aside | .value = (creation([$shim]; "crowd") |
        .before += [["mv", $aside, $state]] | .after += [["mv", $state, $aside]]))' |
      jq -c '.value = (.ours - .baseline) / 1000 | .unit = "ms"'
  done
}

# This row needs a lab of its own, with 32 chips.
row_crowd() {
  local deadline monitor
  start_crowd
  vnpuctl monitor --interval 1 </dev/null &>"${work:?}/monitor.log" &
  monitor=$! deadline=$((SECONDS + 60))
  until crowd_is_on_the_page; do
    ((SECONDS < deadline)) || die "the monitor does not show every container: $(<"$work/monitor.log")"
    sleep 0.5
  done
  time_command "a scrape, 32 chips and $LEASES containers" 0.5 20 'curl -fs http://127.0.0.1:9394/metrics'
  kill "$monitor"
  wait "$monitor" || true
  time_command "a whole reading, by monitor --once" 0.5 10 'vnpuctl monitor --once'
  time_command "status" 0.5 10 'vnpuctl status'
  time_command "list" 0.5 10 'vnpuctl list'
  time_starts_in_crowd
}
