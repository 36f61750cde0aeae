#!/usr/bin/env bats
load helpers/all
load helpers/vnpuctl
load helpers/monitor

setup_file() {
  require curl promtool prometheus
  lab_up
  sim_up 910B3 2 --share all
  docker_up
  [[ -z ${LAB_LACKS:-} ]] || return 0
  start_demo honest "$(holding 6Gi); npu-demo alloc 9Gi" -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi -e ASCEND_VNPU_COMPUTE=25
  wait_until prints_part ready docker logs honest
}

teardown() { stop_background; }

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
  assert_valid_page "$output"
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

@test "a scheduler's quota is checked although another limiter should enforce it" {
  lab_write /opt/hami/libvnpu.so </dev/null
  lab_write /opt/hami/ld.so.preload <<</hami-vnpu-core/libvnpu.so
  start_demo quota "$(holding 4Gi)" -e ASCEND_VISIBLE_DEVICES=1 -e NPU_MEM_QUOTA=2048 \
    -v /opt/hami:/hami-vnpu-core -v /opt/hami/ld.so.preload:/etc/ld.so.preload
  wait_until prints '[2147483648,"hami-vnpu-core",true]' \
    view '.containers[] | select(.name == "quota") | [.quota.memory_bytes, .quota.enforcer, .devices[0].over_limit]' status
  prints 2147483648 metric_once vnpu_container_memory_limit_bytes '"quota"'
  docker rm --force quota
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

@test "one chip that hangs does not take the other chips' series with it" {
  configure '{"driver_timeout_seconds": 2}'
  sim fault dcmi_get_device_temperature hang --chip 1
  monitor_up
  wait_until prints $'1\n0' metric vnpu_chip_up
  wait_until prints 6442450944 metric vnpu_container_memory_driver_bytes '"honest"'
  run -1 vnpuctl status
  assert_output_has 'cannot read the sensors of chip 1' honest
  sim fault clear
  wait_until prints $'1\n1' metric vnpu_chip_up
}

@test "a start uses the monitor's reading in place of the driver" {
  monitor_up
  sim fault dcmi_init fail
  docker run --rm --runtime=ascend -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=2Gi "$IMAGE" true
}

@test "idle and trickling clients cost no scrape and no reading, even with few descriptors" {
  background prlimit --nofile=64 vnpuctl monitor --interval 1
  wait_until scrape
  background bash -c 'trap "" PIPE; while :; do
    for _ in {1..100}; do exec {client}<>/dev/tcp/127.0.0.1/9394; clients+=($client); done; touch /run/lab/crowded
    for _ in 1 2 3 4; do for client in "${clients[@]::50}"; do printf G >&$client; done 2>/dev/null; sleep 0.5; done
    for client in "${clients[@]}"; do exec {client}>&-; done; clients=(); done'
  wait_until lab test -e /run/lab/crowded
  first=$(metric vnpu_reading_timestamp_seconds)
  until (($(metric vnpu_reading_timestamp_seconds) > first + 2)); do prints 1 metric vnpu_driver_up; done
}

@test "a container that was created and never started is not shown as running" {
  new_bundle sleep inf
  given_env ASCEND_VISIBLE_DEVICES=1 ASCEND_VNPU_MEMORY=2Gi
  create_bundle
  prints created view ".containers[] | select(.container == \"$CONTAINER\").state" status
  prints_part 'created, not started' vnpuctl status
  prints 0 metric_once vnpu_container_started "$CONTAINER"
  shim start "$CONTAINER"
  wait_until prints running view ".containers[] | select(.container == \"$CONTAINER\").state" status
  shim delete --force "$CONTAINER"
}

@test "status and the monitor say when a container's preload file no longer names libvnpu" {
  ascend_start replaced -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_MEMORY=2Gi
  monitor_up
  prints 1 metric vnpu_container_limiter_preloaded replaced
  lab_sh 'nsenter -t "$(docker inspect -f "{{.State.Pid}}" replaced)" -m \
    sh -c "umount /etc/ld.so.preload; echo \"# /.vnpu/libvnpu.so\" >/etc/ld.so.preload"'
  prints '{"honest":true,"replaced":false}' view '.containers | map({(.name): .limiter_preloaded}) | add' status
  prints_part 'new processes are not limited' vnpuctl status
  wait_until prints 0 metric vnpu_container_limiter_preloaded replaced
  prints_part 'container replaced has changed its /etc/ld.so.preload' cat "$LAB/log/background.log"
  docker rm --force replaced
}

@test "a hung file system in one container holds up neither the readings nor status" {
  grep -qw fuse /proc/filesystems || unavailable 'FUSE in the kernel'
  ascend_start hung -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_MEMORY=2Gi
  docker exec --detach hung npu-demo alloc 1Gi hold
  monitor_up
  wait_until prints 1073741824 metric vnpu_container_memory_used_bytes '"hung"'
  # This FUSE file system has a server that never answers.
  background bash -c 'mknod /dev/test-fuse c 10 229; exec 9<>/dev/test-fuse; rm /dev/test-fuse
    nsenter -t "$(docker inspect -f "{{.State.Pid}}" hung)" -m \
      mount -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0,allow_other none /etc && exec sleep inf'
  wait_until prints 1 metric vnpu_container_files_hang '"hung"'
  sim set 1 temperature=77
  wait_until prints 77 metric npu_chip_info_temperature 'id="1"'
  prints 1073741824 metric vnpu_container_memory_used_bytes '"hung"'
  prints '{"honest":[false,6442450944],"hung":[true,null]}' \
    view '.containers | map({(.name): [.files_hang, .devices[0].ledger_used_bytes]}) | add' status

  lab_sh 'kill "$(tail -n 1 /run/lab/background)"'
  wait_until prints 0 metric vnpu_container_files_hang '"hung"'
  docker rm --force hung
}

@test "a container whose first process has lost its main thread is still counted" {
  require g++
  g++ -x c -static -pthread -o "$BATS_TEST_TMPDIR/init" - <<'C'
#include <pthread.h>
#include <unistd.h>
static void* rest(void* unused) { for (;;) pause(); }
int main(int count, char** words) {
  pthread_t thread;
  if (fork() == 0) execvp(words[1], words + 1);
  pthread_create(&thread, 0, rest, 0);
  pthread_exit(0);
}
C
  docker run --detach --runtime=ascend --name threaded -v "$BATS_TEST_TMPDIR/init:/init" \
    -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_MEMORY=2Gi "$IMAGE" /init npu-demo alloc 1Gi hold
  wait_until prints_part 'Z (zombie)' lab cat "/proc/$(docker inspect -f '{{.State.Pid}}' threaded)/status"
  wait_until prints '[1073741824,1073741824]' \
    view '.containers[] | select(.name == "threaded").devices[0] | [.driver_used_bytes, .ledger_used_bytes]' status
  examine threaded
  assert_finding ok container.grant 'container threaded holds'
  docker run --detach --name leaseless -v "$BATS_TEST_TMPDIR/init:/init" -e ASCEND_VISIBLE_DEVICES=1 "$IMAGE" /init sleep inf
  wait_until prints_part 'Z (zombie)' lab cat "/proc/$(docker inspect -f '{{.State.Pid}}' leaseless)/status"
  examine leaseless
  assert_finding problem container.wrong-runtime
  # runc takes such a process for dead, and so cannot kill it.
  lab_sh 'docker inspect -f "{{.State.Pid}}" "$@" | xargs kill -KILL; docker wait "$@"' threaded leaseless
}

@test "two slices of one chip are each counted against their own limit" {
  sim set 1 share=off
  sim slice create 1 vir05_1c_16g
  sim slice create 1 vir05_1c_16g
  start_demo pair '(npu-demo device 0 alloc 3Gi hold &); (npu-demo device 1 alloc 3Gi hold &)' \
    -e ASCEND_VISIBLE_DEVICES=116,117 -e ASCEND_RUNTIME_OPTIONS=VIRTUAL -e ASCEND_VNPU_MEMORY=4Gi
  wait_until prints '[[3221225472,false],[3221225472,false]]' \
    view '.containers[] | select(.name == "pair").devices | map([.driver_used_bytes, .over_limit])' status
  assert_valid_page "$(vnpuctl monitor --once)"
  prints 6144 metric_once container_npu_used_memory '"pair"'
  docker rm --force pair
  wait_until sim slice destroy 116
  sim slice destroy 117
  sim set 1 share=on
}

@test "status counts a container's own device nodes in the index, as the doctor does" {
  ascend_start own-node -e ASCEND_VISIBLE_DEVICES=1 --device /dev/davinci0
  prints 1 view '.containers[] | select(.name == "own-node").devices[0].index' status
  examine own-node
  assert_finding note container.order 'chip 1 is device 1'
  docker rm --force own-node
}

@test "where the driver lists no processes, its count is unknown and not 0" {
  sim fault dcmi_get_device_resource_info fail=-8255
  run -0 vnpuctl monitor --once
  assert_output_has vnpu_container_memory_limit_bytes
  assert_output_lacks vnpu_container_memory_driver_bytes vnpu_container_over_limit
}
