#!/usr/bin/env bats
# vnpuctl usage, with real containers. Their leases are made older, so that there are hours to count.
load helpers/all
load helpers/vnpuctl

STATE=/var/lib/vnpu-runtime

setup_file() {
  lab_up
  docker_up
}

setup() {
  skip_if_lacking
  sim_up 910B3 4
  configure '{"pools": {"dev": {"chips": "0", "mode": "shared"}, "train": {"chips": "2-3", "mode": "exclusive"}}}'
}

teardown() {
  lab_sh 'umount -q /proc/sys/kernel/random/boot_id || true; docker ps -aq | xargs -r docker rm --force'
  remove_containers
}

started_hours_ago() { # hours
  edit_leases ".created -= $1 * 3600"
}

# Prints "NAME CHIP-HOURS GIB-PER-CHIP" for each entry of a list. The hours are rounded, since the test takes time.
used() { # list [usage-option...]
  view "[.$1[] | \"\\(.name // .pool // .namespace) \\(.chip_hours | round) \\(.gib_hours / .chip_hours | round)\"] | sort | join(\", \")" usage "${@:2}"
}

@test "it counts running and ended containers by name and pool, with no monitor" {
  prints_part 'No container held an NPU' vnpuctl usage
  ascend_start train -e ASCEND_VISIBLE_DEVICES=2,3
  ascend_start web -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi
  ascend_start ocr -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g
  started_hours_ago 10
  docker rm --force train ocr
  prints 'ocr 10 16, train 20 64, web 10 8' used containers
  prints 'dev 10 8, null 10 16, train 20 64' used pools
  prints 'ocr 2 16, train 4 64, web 2 8' used containers --since 5h --until 3h
  prints '["web"]' view '[.containers[] | select(.running).name]' usage

  run -0 vnpuctl usage
  assert_line --regexp '^train +20\.0. +128.\... +train$'
  assert_line --regexp '^web +10\.0. +80\... +dev +running$'
  assert_line --regexp '^\(none\) +10\.0. +160\...$'
}

@test "each limit of an updated container is counted for its own time" {
  ascend_start web -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi
  started_hours_ago 10
  vnpuctl update web --memory 32Gi
  docker rm --force web
  prints 'web 10 8' used containers
}

@test "a container that crashed unseen is counted once, and no further after it was found" {
  start_holder ASCEND_VISIBLE_DEVICES=1
  started_hours_ago 3
  kill_holder
  prints "$CONTAINER 3 64" used containers
  first=$(view '.containers' usage)
  sleep 1.1
  vnpuctl gc
  prints "$first" view '.containers' usage
}

@test "a slice of a chip with twice its model's memory counts at its real size" {
  sim_up 300I-Duo 2
  configure '{}'
  start_holder ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir02
  started_hours_ago 2
  prints "$CONTAINER 2 12" used containers
}

@test "a container that a reboot ended is counted until the last sign of life" {
  start_holder ASCEND_VISIBLE_DEVICES=1
  started_hours_ago 10
  # The timer's gc is the last thing to run before the host is down for four hours.
  lab_sh 'touch -d "1 day ago" "$1"/usage/alive-*; vnpuctl gc; cd "$1/usage"; touch -r alive-* -d "-4 hours" alive-*' "$STATE"
  lab_sh 'cat /proc/sys/kernel/random/uuid >/run/boot_id; mount --bind /run/boot_id /proc/sys/kernel/random/boot_id'
  vnpuctl gc
  prints '' leases
  prints "$CONTAINER 6 64" used containers
}

@test "pods and namespaces have their sums, and a name stays text in CSV" {
  for name in '=cmd|"x",1' $'main\n\e[2J'; do
    new_bundle sleep inf
    given_annotation io.kubernetes.cri.container-type container
    given_annotation io.kubernetes.cri.sandbox-namespace team
    given_annotation io.kubernetes.cri.sandbox-name demo
    given_annotation io.kubernetes.cri.container-name "$name"
    given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=4Gi
    start_bundle
  done
  started_hours_ago 5
  remove_containers
  prints 'demo 10 4' used pods
  prints 'team 10 4' used namespaces
  run -0 vnpuctl usage --csv
  assert_equal "${#lines[@]}" 6
  assert_line --index 0 scope,name,container_id,namespace,pod,pool,chip_hours,gib_hours
  assert_output_has "container,\"'=cmd|\"\"x\"\",1\",test-" 'container,main\x0a\x1b[2J,test-' 'pod,demo,,team,demo,,10.'
}

@test "a record that cannot be written fails no start and no delete" {
  lab_sh 'mkdir -p "$1"; touch "$1/usage"' "$STATE"
  start_holder ASCEND_VISIBLE_DEVICES=1
  shim delete --force "$CONTAINER"
  assert_nothing_held
  prints_part "its use is missing from 'vnpuctl usage'" lab cat /var/log/vnpu-runtime/runtime.log
}

@test "a torn line is left out with a warning" {
  ascend_start web -e ASCEND_VISIBLE_DEVICES=1
  docker rm --force web
  lab truncate --size -20 "$STATE/usage/record.log"
  ascend_start next -e ASCEND_VISIBLE_DEVICES=1
  docker rm --force next
  run --separate-stderr -0 vnpuctl usage --json
  prints '[["next"],1]' jq -c '[[.containers[].name], .unreadable_records]' <<<"$output"
  assert_contains "$stderr" 'left out 1 damaged line'
}

@test "a time that cannot be read, and two formats at once, are bad usage" {
  run -2 vnpuctl usage --since 30
  assert_output_has "cannot read the time '30'" 'write it like 90m'
  run -2 vnpuctl usage --json --csv
  run -1 vnpuctl usage --since 1h --until 2h
  assert_output_has 'give an earlier --since'
  run -1 as_user vnpuctl usage
  assert_output_has 'that needs root'
}
