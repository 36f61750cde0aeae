# shellcheck shell=bash
# The row "slow-driver" of run.sh. Here the driver takes 2 s to start and 1 s for each slice call, as on hardware.
# shellcheck disable=SC2154 # rows.sh sets $work, $shim and $state.

slow_host() {
  runc list -q | xargs -r -P 16 -n 1 "$shim" delete --force
  vnpu-sim down >/dev/null
  rm -rf "$state"
  vnpu-sim up --model 910B3 --chips 16 --share 0-3
  vnpu-sim fault dcmi_init late=2
  vnpu-sim fault dcmi_create_vdevice late=1
  vnpu-sim fault dcmi_set_destroy_vdevice late=1
} >/dev/null

driver_starts() { vnpu-sim status --json | jq '.calls.dcmi_init // 0'; }

slow_bundle() { # name variable...
  mkdir -p "$work/$1"
  plain_spec 'exec sleep inf' "${@:2}" >"$work/$1/config.json"
}

create_slow_bundle() { "$shim" create --bundle "$work/$1" "$1" </dev/null &>"$work/$1/output"; }

count_driver_starts() { # work target variable...
  local before name=counted-$RANDOM$RANDOM
  before=$(driver_starts)
  slow_bundle "$name" "${@:3}"
  create_slow_bundle "$name" || die "$(<"$work/$name/output")"
  figure "driver starts: $1" $(($(driver_starts) - before)) '' "$2"
}

# Prints the seconds until the last of sixteen slices is made. DEVICE stands for each start's own number.
sixteen_slices() { # ASCEND_VISIBLE_DEVICES-value
  local index began pids=()
  slow_host
  for index in {0..15}; do
    slow_bundle "slice-$index" "ASCEND_VISIBLE_DEVICES=${1/DEVICE/$index}" ASCEND_VNPU_SPECS=vir05_1c_16g
  done
  began=$EPOCHREALTIME
  for index in {0..15}; do
    create_slow_bundle "slice-$index" &
    pids+=($!)
  done
  for index in {0..15}; do wait "${pids[index]}" || die "$(<"$work/slice-$index/output")"; done
  jq -n "$EPOCHREALTIME - $began"
}

row_slow_driver() {
  local by_id automatic monitor limit=ASCEND_VNPU_MEMORY=1Gi
  slow_host
  count_driver_starts "whole chips by id" 0 ASCEND_VISIBLE_DEVICES=15
  count_driver_starts "the first limit of a boot" 1 ASCEND_VISIBLE_DEVICES=0 "$limit"
  count_driver_starts "a limit on a free chip" 0 ASCEND_VISIBLE_DEVICES=1 "$limit"
  count_driver_starts "a second tenant" 1 ASCEND_VISIBLE_DEVICES=1 "$limit"
  count_driver_starts "auto" 1 ASCEND_VISIBLE_DEVICES=auto
  count_driver_starts "auto:2" 1 ASCEND_VISIBLE_DEVICES=auto:2
  count_driver_starts "a slice" 1 ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_SPECS=vir05_1c_16g
  vnpuctl monitor </dev/null &>"$work/monitor.log" &
  monitor=$!
  # shellcheck disable=SC2016
  timeout 60 sh -c 'until [ -e "$1" ]; do sleep 0.1; done' sh "$state/reading.json" || die "$(<"$work/monitor.log")"
  # The monitor's slower readings start a driver of their own.
  sleep 3
  count_driver_starts "with the monitor, a second tenant" 0 ASCEND_VISIBLE_DEVICES=1 "$limit"
  count_driver_starts "with the monitor, auto" 0 ASCEND_VISIBLE_DEVICES=auto
  count_driver_starts "with the monitor, auto:2" 0 ASCEND_VISIBLE_DEVICES=auto:2
  kill "$monitor"
  by_id=$(sixteen_slices DEVICE)
  automatic=$(sixteen_slices auto)
  jq -nc --arg row "$row" --argjson baseline "$by_id" --argjson ours "$automatic" '{$row, $baseline, $ours,
    work: "sixteen slices with auto, to the same by id", time_unit: "s", value: ($ours / $baseline), unit: "x", target: 2}'
}
