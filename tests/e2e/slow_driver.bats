#!/usr/bin/env bats
# Starts behind a driver that is slow, hangs or fails. Calls are held and released, so no test depends on timing.
# The driver's timeout is ten minutes: a start that waited for a held call would end the test by `timeout`.

load helpers/all

SLICE=ASCEND_VNPU_SPECS=vir05_1c_16g
STATE=/var/lib/vnpu-runtime

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  sim_up 910B3 8
  configure '{"driver_timeout_seconds": 600}'
  new_bundle sleep inf
  edit_spec '.root.path = $root' --arg root "$BUNDLE/rootfs"
}

teardown() {
  sim fault clear
  [[ -z ${MONITOR:-} ]] || lab kill "$MONITOR"
  remove_containers
  unconfigure
}

bundle_for() { # id NAME=VALUE...
  mkdir -p "$BUNDLE/$1"
  jq '.process.env += $env' --argjson env "$(json_array "${@:2}")" "$BUNDLE/config.json" >"$BUNDLE/$1/config.json"
}

# Creates a container and prints its devices.
grant() { # id NAME=VALUE...
  bundle_for "$@"
  lab_detached timeout 60 vnpu-runtime create --bundle "$BUNDLE/$1" "$1" && devices_of "$1"
}

grant_in_background() { # id NAME=VALUE...
  bundle_for "$@"
  shim create --bundle "$BUNDLE/$1" "$1" 3>&- &
  BACKGROUND+=($!)
}

await_background() {
  local pid
  for pid in "${BACKGROUND[@]}"; do wait "$pid" || return; done
}

devices_of() { leases "select(.container == \"$1\") | [.devices[].id] | join(\",\")"; }

calls() { sim_status ".calls.$1 // 0"; }

leave_slices() { # chip...
  local chip ids=()
  for chip; do
    ids+=("old${#ids[@]}")
    grant "${ids[-1]}" "ASCEND_VISIBLE_DEVICES=$chip" "$SLICE" >/dev/null
  done
  for chip in "${ids[@]}"; do kill_holder "$chip"; done
}

@test "a destroy that hangs on one chip holds up no start on another" {
  leave_slices 0 0 1
  sim fault dcmi_set_destroy_vdevice hold
  prints 212 grant slice ASCEND_VISIBLE_DEVICES=7 "$SLICE"
  wait_until_held dcmi_set_destroy_vdevice
  prints 2 grant whole ASCEND_VISIBLE_DEVICES=auto
  prints 3 grant limited ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=1Gi
  prints 213 grant any-slice ASCEND_VISIBLE_DEVICES=auto "$SLICE"
  sim fault release
  wait_until prints '212 213' slice_ids
}

@test "a create that hangs on one chip holds up no other start, on that chip or with auto" {
  sim fault dcmi_create_vdevice hold --times 1
  grant_in_background stuck ASCEND_VISIBLE_DEVICES=0 "$SLICE"
  wait_until_held dcmi_create_vdevice
  prints 116 grant elsewhere ASCEND_VISIBLE_DEVICES=auto "$SLICE"
  prints 101 grant beside ASCEND_VISIBLE_DEVICES=0 "$SLICE"
  prints 2 grant whole ASCEND_VISIBLE_DEVICES=auto
  sim fault release
  await_background
}

@test "a chip whose queries hang is passed over, and is not asked again by the next start" {
  sim fault dcmi_get_device_health hang --chip 0
  prints 5 grant named ASCEND_VISIBLE_DEVICES=5 ASCEND_VNPU_MEMORY=1Gi
  prints 1 grant first ASCEND_VISIBLE_DEVICES=auto
  local hung
  hung=$(calls dcmi_get_device_health)
  prints 2 grant second ASCEND_VISIBLE_DEVICES=auto
  # Chips 1 and 5 are taken, so five chips remain to be asked.
  assert_equal "$(calls dcmi_get_device_health)" $((hung + 5))
}

@test "slices with auto are made side by side, and spread takes one chip for each" {
  local index
  configure '{"driver_timeout_seconds": 600, "placement": "spread"}'
  sim fault dcmi_create_vdevice hold
  for index in 1 2 3 4 5 6; do grant_in_background "burst$index" ASCEND_VISIBLE_DEVICES=auto "$SLICE"; done
  wait_until_held dcmi_create_vdevice 6
  prints 6 sim_status '[.held_calls[].chip] | unique | length'
  sim fault release
  await_background
}

@test "deletes on one chip initialise the driver side by side, outside every lock" {
  local index
  for index in 1 2 3; do grant "part$index" ASCEND_VISIBLE_DEVICES=0 "$SLICE"; done
  sim fault dcmi_init hold
  for index in 1 2 3; do
    shim delete --force "part$index" 3>&- &
    BACKGROUND+=($!)
  done
  wait_until_held dcmi_init 3
  lab_sh 'for lock in "$1"/locks/*; do flock --nonblock "$lock" true; done' "$STATE"
  sim fault release
  await_background
  assert_nothing_held
}

@test "nothing is synced or asked of the driver under the host-wide lock" {
  bundle_for traced ASCEND_VISIBLE_DEVICES=auto "$SLICE"
  lab_detached strace -f -y -e trace=flock,close,fsync,fdatasync,sendto -o "$BUNDLE/trace" \
    vnpu-runtime run --bundle "$BUNDLE/traced" traced 3>&- &
  wait_until prints_part running lab runc state traced
  lab runc kill traced KILL
  wait $! || true
  run awk '/flock\(.*locks\/leases>.*(= 0|unfinished)/ { held[$1] = 1; locks++ }
    /close\(.*locks\/leases>/ { held[$1] = 0 }
    /(fsync|fdatasync)\(/ { syncs++ }
    /(fsync|fdatasync|sendto)\(/ && held[$1] { print }
    END { if (!locks || !syncs) print "the trace shows no lock or no sync" }' "$BUNDLE/trace"
  assert_output ''
  assert_nothing_held
}

@test "with the monitor running, auto and a second tenant make no driver call" {
  sim_up 910B3 4 --share all
  MONITOR=$(lab_sh 'vnpuctl monitor --interval 3600 &>/dev/null </dev/null & echo $!')
  wait_until lab test -e "$STATE/reading.json"
  sim fault dcmi_init hang
  prints 0 grant first ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=4Gi
  prints 0 grant second ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=4Gi
  prints 0 grant third ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_MEMORY=4Gi
  prints 1 grant whole ASCEND_VISIBLE_DEVICES=auto
}

@test "links are read only for several chips, and once for each boot" {
  grant one ASCEND_VISIBLE_DEVICES=auto
  prints 0 calls dcmi_get_topo_info_by_device_id
  grant two ASCEND_VISIBLE_DEVICES=auto:2
  grant more ASCEND_VISIBLE_DEVICES=auto:2
  prints 28 calls dcmi_get_topo_info_by_device_id
  sim reboot
  grant later ASCEND_VISIBLE_DEVICES=auto:2
  prints 56 calls dcmi_get_topo_info_by_device_id
}

@test "a chip whose links cannot be read holds up no start that has other chips to take" {
  sim fault dcmi_get_topo_info_by_device_id hang --chip 3
  run -0 grant first ASCEND_VISIBLE_DEVICES=auto:2
  refute_output --partial 3
  local asked
  asked=$(calls dcmi_get_topo_info_by_device_id)
  grant second ASCEND_VISIBLE_DEVICES=auto:2
  prints "$asked" calls dcmi_get_topo_info_by_device_id
}

@test "a mistyped id is refused without the driver" {
  sim fault dcmi_init hang
  run grant typo ASCEND_VISIBLE_DEVICES=9 ASCEND_VNPU_MEMORY=1Gi
  assert_failure_with 'cannot attach chip 9' 'this host has chips 0, 1'
}

@test "a start outlasts a passing failure of any driver call" {
  local fault index=0
  for fault in 'dcmi_init fail --times 3' 'dcmi_init crash --times 1' 'dcmi_get_card_list fail --times 2' \
    'dcmi_get_device_info fail --times 2' 'dcmi_create_vdevice fail --times 2' 'dcmi_get_device_hbm_info fail --times 1'; do
    lab rm -f "$STATE/chips.json"
    # shellcheck disable=SC2086 # The fault is several words.
    sim fault $fault
    prints $((100 + 16 * index)) grant "try$index" "ASCEND_VISIBLE_DEVICES=$index" "$SLICE"
    ((++index))
  done
}

@test "a chip with an unanswered create is not given whole until the call has landed and is undone" {
  sim fault dcmi_create_vdevice hold
  bundle_for lost ASCEND_VISIBLE_DEVICES=0 "$SLICE"
  local pid
  pid=$(lab_sh 'vnpu-runtime create --bundle "$1" lost &>/dev/null </dev/null & echo $!' "$BUNDLE/lost")
  wait_until_held dcmi_create_vdevice
  lab kill -KILL "$pid" "$(leases .slice.pending.worker.pid)"
  run grant whole ASCEND_VISIBLE_DEVICES=0
  assert_failure_with 'cannot attach chip 0' 'may still take effect'
  prints 1 grant other ASCEND_VISIBLE_DEVICES=auto
  sim fault release
  wait_until prints 0 grant whole ASCEND_VISIBLE_DEVICES=0
  prints '' slices
}

@test "a reader in another PID or time namespace frees no living container's lease" {
  prints 100 grant living ASCEND_VISIBLE_DEVICES=0 "$SLICE"
  prints 1 grant whole ASCEND_VISIBLE_DEVICES=1
  lab unshare --pid --fork --mount-proc vnpuctl gc
  lab unshare --pid --fork vnpuctl gc
  lab unshare --time --fork --boottime 100000 vnpuctl gc
  assert_equal "$(slice_ids) $(lease_count)" '100 2'
  kill_holder whole
  lab unshare --time --fork --boottime 100000 vnpuctl gc
  prints 1 lease_count
}

@test "after a reboot a start waits for the chips that it needs, on a host that only ever gave whole ones" {
  grant before ASCEND_VISIBLE_DEVICES=0
  remove_containers
  configure '{"device_wait_seconds": 600}'
  sim reboot --late 2-7
  grant_in_background last ASCEND_VISIBLE_DEVICES=7
  grant_in_background every ASCEND_VISIBLE_DEVICES=all
  prints 1 grant early ASCEND_VISIBLE_DEVICES=1
  run grant typo ASCEND_VISIBLE_DEVICES=9
  assert_failure_with 'cannot attach chip 9'
  prints early leases .container
  local chip
  for chip in 2 3 4 5 6 7; do sim set "$chip" present=on; done
  await_background
  assert_equal "$(devices_of last) $(devices_of every)" '7 0,1,2,3,4,5,6,7'
}

@test "a start that meets a stopped holder of the lock fails and names it" {
  grant first ASCEND_VISIBLE_DEVICES=0
  local pid
  pid=$(lab_sh 'flock --no-fork "$1" sleep inf &>/dev/null </dev/null & echo $!' "$STATE/locks/leases")
  wait_until refute lab flock --nonblock "$STATE/locks/leases" true
  lab kill -STOP "$pid"
  run grant second ASCEND_VISIBLE_DEVICES=1
  lab kill -KILL "$pid"
  assert_failure_with "process $pid (" 'holds it and is stopped' "kill -CONT $pid"
}

@test "each NPU start has the driver forget ended containers first" {
  sim set host stale-namespaces=on
  new_bundle npu-demo count
  given_env ASCEND_VISIBLE_DEVICES=0,1
  run_bundle
  new_bundle npu-demo count
  given_env ASCEND_VISIBLE_DEVICES=5
  run with_proc_uda vnpu-runtime run --bundle "$BUNDLE" "$CONTAINER"
  assert_output_has 1
  assert_output_lacks 2
}
