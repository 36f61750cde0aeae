#!/usr/bin/env bats
# One operator's eight-chip server under Docker: services on one chip, developers on two, slices on one and
# training on four. The tests tell one story, and each goes on from the one before.

load helpers/all
load helpers/vnpuctl

setup_file() {
  lab_up
  sim_up 910B3 8
  docker_up
  configure '{"pools": {
    "prod":  {"chips": "0",   "mode": "shared", "auto": false, "weight": 100},
    "dev":   {"chips": "1-2", "mode": "shared", "max_priority": "normal"},
    "small": {"chips": "3",   "mode": "sliced", "template": "vir05_1c_16g"},
    "train": {"chips": "4-7", "mode": "exclusive"}}}'
}

keep_running() { ascend_start "$1" --restart=always --stop-timeout 0 -e ASCEND_VISIBLE_DEVICES="$2" "${@:3}"; }

layout() { view '[.containers[] | "\(.name)=\([.devices[].chip] | join(","))"] | sort | join(" ")' status; }

LAYOUT='alice=1 asr=0 bob=2 embed=0 job=6,7 ocr=0 tiny=3'

@test "each kind of request goes to its pool, and shared pools need no share command" {
  local name
  for name in embed ocr asr; do keep_running "$name" auto -e ASCEND_VNPU_POOL=prod -e ASCEND_VNPU_MEMORY=16Gi; done
  keep_running alice auto -e ASCEND_VNPU_MEMORY=40Gi
  keep_running bob auto -e ASCEND_VNPU_MEMORY=30Gi
  keep_running tiny auto -e ASCEND_VNPU_SPECS=auto
  ascend_start earlier --stop-timeout 0 -e ASCEND_VISIBLE_DEVICES=auto:2
  keep_running job auto:2
  docker rm -f earlier
  prints "$LAYOUT" layout
  for name in embed ocr; do docker exec --detach "$name" npu-demo alloc 1Gi hold; done
  wait_until prints '["prod",48,2]' view '.chips[0] | [.pool, .memory_promised_bytes / 1073741824, (.memory_used_bytes > 2147483648 | if . then 2 else 0 end)]' list
}

@test "a pool's rules hold for chips named by id, and the refusal names the pool and the neighbour" {
  run ascend_run -e ASCEND_VISIBLE_DEVICES=1 "$IMAGE" true
  assert_failure_with "the shared pool 'dev', where every container needs a memory limit" ASCEND_VNPU_MEMORY
  run ascend_run -e ASCEND_VISIBLE_DEVICES=6 "$IMAGE" true
  assert_failure_with "the exclusive pool 'train'" "container job ($(docker ps -qf name=job)) holds it"
  prints not_allowed view .refusal.kind explain -e ASCEND_VISIBLE_DEVICES=auto -e ASCEND_VNPU_MEMORY=1Gi -e ASCEND_VNPU_PRIORITY=high
}

@test "a live update takes effect at once, and a refused one changes nothing" {
  prints_part 'container embed now has chip 0 with 24 GiB and weight 300 and high priority' \
    vnpuctl update embed --memory 24Gi --weight 300 --priority high
  assert_memory_limit 23 docker exec embed
  run -1 vnpuctl update embed --memory 40Gi
  assert_output_has 'cannot give 40 GiB of chip 0' 'is left beside container'
  prints_part 'total 24576 MiB' docker exec embed npu-demo info

  vnpuctl update ocr --memory 512Mi
  run docker exec ocr npu-demo alloc 2Mi
  assert_failure_with 207001
  prints true view '.containers[] | select(.name == "ocr") | .devices[0].driver_used_bytes >= 1073741824' status
  vnpuctl update "$(docker inspect -f '{{.Id}}' ocr)" --memory 8Gi

  run -1 vnpuctl update job --memory 8Gi
  assert_output_has 'lacks the library' ASCEND_VNPU_MEMORY
  run -1 vnpuctl update alice --weight 200
  assert_output_has 'lacks the library' ASCEND_VNPU_WEIGHT
  run -2 vnpuctl update alice
  run -2 vnpuctl update alice --memory lots
}

@test "a cordon keeps new containers away, and wait returns when it is lifted" {
  prints_part 'Still running on chip 6: container job' vnpuctl cordon 5,6 --reason 'fan noise'
  prints 4 ascend_run -e ASCEND_VISIBLE_DEVICES=auto "$IMAGE" list-npus
  run ascend_run -e ASCEND_VISIBLE_DEVICES=5 "$IMAGE" true
  assert_failure_with 'it is cordoned (fan noise)' 'vnpuctl uncordon 5'
  prints_part 'Chip 5 is cordoned: fan noise' vnpuctl list
  run -1 vnpuctl wait -e ASCEND_VISIBLE_DEVICES=auto:2 --timeout 0
  assert_output_has 'gave up' 'only 1 can take the request'
  run -1 lab timeout 60 vnpuctl wait -e ASCEND_VISIBLE_DEVICES=auto:5
  assert_output_lacks 'waiting'

  vnpuctl wait -e ASCEND_VISIBLE_DEVICES=auto:2 --timeout 5m &>"$BATS_TEST_TMPDIR/waiter" &
  local waiter=$!
  wait_until grep -q waiting "$BATS_TEST_TMPDIR/waiter"
  vnpuctl uncordon 5,6
  wait "$waiter"
  assert_contains "$(<"$BATS_TEST_TMPDIR/waiter")" 'It would get chips 4, 5.'
  vnpuctl cordon 4 --reason 'ECC errors'
}

@test "after a power cut the layout, the update and the cordon are back" {
  lab_script docker power-cut
  prints '[]' sim_status '[.chips[] | select(.shared).id]'
  lab_script docker restart
  wait_until prints "$LAYOUT" layout
  local name
  for name in embed ocr asr; do docker exec --detach "$name" npu-demo alloc 1Gi hold; done
  wait_until prints 3 view '[.containers[] | select(.devices[0].driver_used_bytes > 0)] | length' status
  prints_part 'total 24576 MiB' docker exec embed npu-demo info
  prints '[300,"high"]' view '.containers[] | select(.name == "embed") | .devices[0] | [.weight, .priority]' status
  prints 'ECC errors' view '.chips[4].cordon.reason' list
  wait_until prints '3 vir05_1c_16g' slices
}

@test "a changed layout harms no running container, and nothing is left at the end" {
  configure '{"pools": {"train": {"chips": "0-7", "mode": "exclusive"}}}'
  docker exec embed npu-demo alloc 1Gi
  vnpuctl update embed --memory 20Gi
  prints "$LAYOUT" layout
  remove_docker_containers
  assert_nothing_held
}
