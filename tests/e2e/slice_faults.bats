#!/usr/bin/env bats
# A slice never leaks, and nobody else's is taken: faults of the driver, the disk and the host.

load helpers/all

SLICE=(ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g)
STATE=/var/lib/vnpu-runtime

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  sim_up 910B3 8
  new_bundle
  given_env "${SLICE[@]}"
}

teardown() {
  sim fault clear
  remove_containers
  unconfigure
  lab_sh 'umount -q /proc/sys/kernel/random/boot_id "$1" || true' "$STATE"
}

gc() { vnpuctl gc >/dev/null || true; }

gc_leaves_nothing() { gc && assert_nothing_held; }

@test "the lease and its directory are synced before the driver is asked for the slice" {
  require strace
  lab_detached strace -y -s 200 -e trace=fsync,sendto -o "$BUNDLE/trace" vnpu-runtime create --bundle "$BUNDLE" "$CONTAINER"
  run sed '/^sendto.*"create\\"/q' "$BUNDLE/trace"
  assert_output_has '"create\"' '.json>)' "<$STATE/leases>)"
}

@test "delete frees a slice by itself where the poststop hook does nothing" {
  start_bundle
  lab mount --bind /bin/true /usr/local/bin/vnpu-hook
  run shim delete --force "$CONTAINER"
  lab umount /usr/local/bin/vnpu-hook
  assert_success
  assert_nothing_held
}

@test "a create that the driver refuses leaves nothing" {
  sim fault dcmi_create_vdevice fail
  run run_bundle
  assert_failure_with "cannot make a vir05_1c_16g slice on chip 0" "-8005"
  assert_nothing_held
}

@test "a driver that crashes or hangs fails the start in one line" {
  configure '{"driver_timeout_seconds": 2}'
  sim fault dcmi_create_vdevice crash --times 1
  run run_bundle
  assert_failure_with "crashed (Segmentation fault)"
  sim fault dcmi_create_vdevice hang --times 1
  run run_bundle
  assert_failure_with "did not answer within 2 s"
  assert_equal "${#lines[@]}" 1
  sim fault clear
  wait_until gc_leaves_nothing
}

@test "a slice that appears after our deadline is destroyed, though gc ran before it appeared" {
  configure '{"driver_timeout_seconds": 4}'
  sim fault dcmi_create_vdevice hold
  run run_bundle
  assert_failure_with "did not answer"
  gc
  assert_held dcmi_create_vdevice
  assert_equal "$(lease_count) $(slice_ids)" "1 "
  sim fault release
  prints 100 slice_ids
  wait_until gc_leaves_nothing
  prints '[1,1]' sim_status '.calls | [.dcmi_create_vdevice, .dcmi_set_destroy_vdevice]'
}

@test "a destroy that lands late cannot strike the next container's slice" {
  start_holder "${SLICE[@]}"
  configure '{"driver_timeout_seconds": 4}'
  sim fault dcmi_set_destroy_vdevice hold --times 1
  shim delete --force "$CONTAINER"
  # With the slice gone, its id looks free while the first destroy is still on its way.
  [[ -z $(slice_ids) ]] || sim slice destroy 100
  start_holder "${SLICE[@]}"
  assert_held dcmi_set_destroy_vdevice
  sim fault release
  prints 101 slice_ids
}

@test "a failed destroy keeps the lease for another try, and does not fail the delete" {
  start_holder "${SLICE[@]}"
  sim fault dcmi_set_destroy_vdevice fail
  run shim delete --force "$CONTAINER"
  assert_success
  assert_contains "$(leases .slice.last_failure)" "-8005"
  sim fault clear
  gc_leaves_nothing
}

@test "a hung driver holds up no whole-chip start, even one that finds a leftover slice" {
  start_holder "${SLICE[@]}"
  kill_holder
  configure '{"driver_timeout_seconds": 600}'
  sim fault dcmi_init hang
  new_bundle list-npus
  given_env ASCEND_VISIBLE_DEVICES=3
  run run_bundle
  assert_output 3
  wait_until prints 1 sim_status .hung_calls
  sim fault clear
  wait_until gc_leaves_nothing
}

@test "the next start reclaims a killed container's slice, whichever chip it wants" {
  local chip
  for chip in 0 3; do
    start_holder "${SLICE[@]}"
    kill_holder
    new_bundle
    given_env "ASCEND_VISIBLE_DEVICES=$chip"
    run_bundle
    wait_until assert_nothing_held
  done
}

@test "on a full disk no slice is made, and an existing one is still freed" {
  lab_sh 'mkdir -p "$1"; mount -t tmpfs -o size=64k,mode=700 tmpfs "$1"' "$STATE"
  start_holder "${SLICE[@]}"
  refute lab cp /dev/zero "$STATE/filler" 2>/dev/null
  run create_with second "${SLICE[@]}"
  assert_failure_with "No space left on device" "free some space"
  assert_equal "$(slice_ids)" 100
  shim delete --force "$CONTAINER"
  assert_nothing_held
}

@test "a truncated or garbled lease keeps its live container's slice, and frees it afterwards" {
  local damage
  for damage in 'truncate -s 0' 'truncate -s 40' 'shred -n 1 -s 300' 'rm'; do
    start_holder "${SLICE[@]}"
    lab_sh "$damage $STATE/leases/*.json"
    gc
    assert_equal "$(slice_ids)" 100
    kill_holder
    gc_leaves_nothing
    prints '' lab ls "$STATE/leases"
  done
}

@test "a lease from a later release is left alone, and stops no start" {
  local file=$STATE/leases/0123456789abcdef0123456789abcdef.json
  lab_write "$file" <<<'{"format": 2}'
  run_bundle
  gc
  prints '{"format": 2}' lab cat "$file"
}

@test "after a reboot that restores the slices, ours go and others' stay" {
  sim slice create 0 vir05_1c_16g
  start_holder "${SLICE[@]}"
  start_holder ASCEND_VISIBLE_DEVICES=1
  sim reboot
  # The old containers' pids are still in use, as they may be by strangers after a real reboot.
  lab_sh 'cat /proc/sys/kernel/random/uuid >/run/boot_id; mount --bind /run/boot_id /proc/sys/kernel/random/boot_id'
  assert_equal "$(slice_ids)" "100 101"
  gc
  assert_equal "$(slice_ids) $(lease_count)" "100 0"
}

@test "a duplicate container id takes nothing from the first container" {
  start_holder "${SLICE[@]}"
  run create_with "$CONTAINER" "${SLICE[@]}"
  assert_failure_with "exists"
  gc
  assert_equal "$(slice_ids) $(lease_count)" "100 1"

  shim --root /run/other-runc create --bundle "$BUNDLE" "$CONTAINER"
  shim --root /run/other-runc delete --force "$CONTAINER"
  assert_equal "$(slice_ids) $(lease_count)" "100 1"
}

@test "a slice removed behind our back is not destroyed again under its new owner" {
  local template
  for template in vir10_3c_32g vir05_1c_16g; do
    start_holder "${SLICE[@]}"
    sim slice destroy 100
    sim slice create 0 "$template" --id 100
    shim delete --force "$CONTAINER"
    assert_equal "$(slices) $(lease_count)" "0 $template 0"
    sim slice destroy 100
  done
}

@test "the id of a slice removed behind our back stays with its container" {
  start_holder "${SLICE[@]}"
  local first=$CONTAINER
  sim slice destroy 100
  start_holder "${SLICE[@]}"
  shim delete --force "$first"
  assert_equal "$(slice_ids)" 101
}

@test "in the host's PID namespace, the slice stays until the last process has ended" {
  new_bundle sh -c 'sleep inf & exec sleep inf'
  given_env "${SLICE[@]}"
  edit_spec '.linux.namespaces -= [{type: "pid"}]'
  start_bundle
  wait_until prints 2 lab_sh 'runc ps --format json "$1" | jq length' "$CONTAINER"
  kill_holder
  gc
  assert_equal "$(slice_ids)" 100
  lab runc kill --all "$CONTAINER" KILL
  wait_until gc_leaves_nothing
}

start_many() { # count prefix NAME=VALUE...
  new_bundle sleep inf
  given_env "${@:3}"
  edit_spec '.root.path = $root' --arg root "$BUNDLE/rootfs"
  lab_detached bash -c 'for i in $(seq "$2"); do
      mkdir "$1/$i" && cp "$1/config.json" "$1/$i/"
      vnpu-runtime create --bundle "$1/$i" "$3$i" &
    done; wait' bash "$BUNDLE" "$1" "$2"
}

@test "64 concurrent starts fill 8 chips exactly, and concurrent stops and starts keep them exact" {
  sim_up 910B2 8
  configure '{"driver_timeout_seconds": 120}'
  # Each chip has AI CPUs for six of these.
  local request=(ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_SPECS=vir03_1c_8g) room=48
  run start_many 64 first "${request[@]}"
  assert_equal "$(grep -c 'no chip can take the slice' <<<"$output")" $((64 - room))
  assert_equal "$(leases .slice.id | sort -nu | xargs)" "$(slice_ids)"
  assert_equal "$(lease_count) $(slices | wc -l)" "$room $room"

  lab_sh 'runc list -q | sed -n 1,16p | xargs -P 16 -n 1 vnpu-runtime delete --force'
  lab_sh 'runc list -q | grep first | xargs -P 32 -n 1 vnpu-runtime delete --force' &
  local stopping=$!
  run start_many 16 second "${request[@]}"
  wait "$stopping"
  assert_output ''
  assert_equal "$(leases .slice.id | sort -nu | xargs)" "$(slice_ids)"
  remove_containers
  assert_nothing_held
}
