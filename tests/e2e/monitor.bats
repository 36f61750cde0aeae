#!/usr/bin/env bats
load helpers/all
load helpers/vnpuctl

setup_file() {
  require curl promtool prometheus
  lab_up
  sim_up 910B3 2 --share all
  docker_up
  [[ -z ${LAB_LACKS:-} ]] || return 0
  start_demo honest "$(holding 6Gi); npu-demo alloc 9Gi" -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi -e ASCEND_VNPU_COMPUTE=25
  wait_until prints_part ready docker logs honest
}

# Starts a command in the lab, for teardown to stop.
background() { lab_sh '"$@" </dev/null &>>"$LAB/log/background.log" & echo $! >>/run/lab/background' "$@"; }

teardown() {
  lab_sh 'touch /run/lab/background; xargs -r kill -KILL </run/lab/background 2>/dev/null || true; rm /run/lab/background
    vnpu-sim fault clear; rm -f /etc/vnpu-runtime/config.json'
}

scrape() { lab curl -fsS --max-time 60 http://127.0.0.1:9394/metrics; }

# The value of the series with this name and a label.
metric() { scrape | grep "^$1[{ ]" | grep -F -- "${2:-}" | sed 's/.* //'; } # name [label]

monitor_up() {
  background vnpuctl monitor --interval 1
  wait_until scrape
}

@test "it listens on loopback only, with npu-exporter's names and each container's figures" {
  sim set 1 temperature=71 power=150 health=2 utilization=40
  monitor_up
  prints 127.0.0.1:9394 lab sh -c "ss -Hltn 'sport = 9394' | awk '{print \$4}'"
  wait_until prints 6442450944 metric vnpu_container_memory_used_bytes 'container_name="honest"'
  run -0 scrape
  assert_contains "$(sed -E 's/\{(id="."),.*\}/ \1/' <<<"$output")" 'machine_npu_nums 2' \
    'npu_chip_info_'{'temperature id="1" 71','power id="1" 150','utilization id="1" 40','health_status id="1" 0','health_status id="0" 1'} \
    'npu_chip_info_hbm_'{'total_memory id="0" 65536','used_memory id="0" 9344'} \
    'vnpu_container_'{'memory_limit_bytes id="0" 8589934592','compute_cap_ratio id="0" 0.25','over_limit id="0" 0'}
  (($(metric vnpu_container_memory_refusals_total) > 0))
  promtool check metrics <<<"$output"
  run -1 vnpuctl monitor
  assert_output_has 'another program listens there'
}

@test "the alert rules fire when they should, and only then" {
  promtool check config "$CHECKOUT/config/prometheus/scrape.yml"
  promtool test rules "$CHECKOUT/tests/fixtures/alerts_test.yml"
}

@test "Prometheus scrapes it with the shipped files, and raises the alerts" {
  sim set 1 temperature=99
  leave_slice_behind 1
  monitor_up
  cp "$CHECKOUT"/config/prometheus/*.yml "$BATS_TEST_TMPDIR"
  sed -i 's/15s/1s/; 1i global: {evaluation_interval: 1s}' "$BATS_TEST_TMPDIR/scrape.yml"
  background prometheus --config.file="$BATS_TEST_TMPDIR/scrape.yml" --web.listen-address=127.0.0.1:9090 --storage.tsdb.path=/run/lab/tsdb
  query() { lab promtool query instant http://127.0.0.1:9090 "$1"; }
  wait_until prints_part 'alertname="NpuTooHot"' query 'ALERTS{id="1"}'
  wait_until prints_part 'alertname="NpuSliceCannotBeFreed"' query 'ALERTS{v_dev_id="116"}'
  prints_part '=> 8589934592' query 'vnpu_container_memory_limit_bytes{container_name="honest"}'
  vnpuctl gc
}

@test "a program that goes around libvnpu is reported, and killed only if so configured" {
  ascend_start around -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=2Gi
  without_limiter around 4Gi
  monitor_up
  prints 1 metric vnpu_container_over_limit 'container_name="around"'
  first=$(metric vnpu_reading_timestamp_seconds)
  has_read_often() { (($(metric vnpu_reading_timestamp_seconds) > first + 3)); }
  wait_until has_read_often
  prints_part 'container around uses 4 GiB of chip 0, above its limit of 2 GiB' cat "$LAB/log/background.log"
  prints true docker inspect -f '{{.State.Running}}' around

  configure '{"monitor": {"listen": "127.0.0.1:9395", "kill_over_limit": true}}'
  background vnpuctl monitor --interval 1
  wait_until prints 137 docker inspect -f '{{.State.ExitCode}}' around
  wait_until prints_part 'vnpu_over_limit_kills_total 1' lab curl -fsS http://127.0.0.1:9395/metrics
  prints true docker inspect -f '{{.State.Running}}' honest
}

@test "it goes on serving while the driver hangs, and recovers" {
  configure '{"driver_timeout_seconds": 2}'
  monitor_up
  sim fault dcmi_get_device_temperature hang
  wait_until prints 0 metric vnpu_driver_up
  prints 6442450944 metric vnpu_container_memory_used_bytes 'container_name="honest"'
  sim fault clear
  wait_until prints 1 metric vnpu_driver_up
}

@test "clients that trickle their requests are cut off" {
  monitor_up
  # More of them than the server has threads. Each goes on for as long as its connection lasts.
  lab timeout 80 bash -c 'trap "" PIPE; for _ in {1..12}; do
    (exec 3<>/dev/tcp/127.0.0.1/9394; while printf G >&3; do sleep 0.5; done; true) 2>/dev/null & done; wait'
  prints 2 metric machine_npu_nums
}

@test "where the driver lists no processes, its count is unknown and not 0" {
  sim fault dcmi_get_device_resource_info fail=-8255
  run -0 vnpuctl monitor --once
  assert_output_has vnpu_container_memory_limit_bytes
  assert_output_lacks vnpu_container_memory_driver_bytes vnpu_container_over_limit
}
