#!/usr/bin/env bats
# Input beyond a stated limit gets one line, without being read whole or waited for.
load helpers/all

setup_file() {
  require prlimit timeout
  lab_up
  sim_up 910B3 8
  use_recording_runtime
  export CONFIGURATION
  CONFIGURATION=$(lab cat /etc/vnpu-runtime/config.json)
}

setup() {
  skip_if_lacking
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=0
}

teardown() {
  lab rm -rf /etc/vnpu-runtime /etc/ascend-docker-runtime.d /var/lib/kubelet /var/lib/vnpu-runtime
  configure "${CONFIGURATION:-}"
}

# With 128 MiB of address space and 5 s of CPU. The clock's limit only catches a wait for a FIFO.
capped() { lab timeout 120 prlimit --as=$((128 << 20)) --cpu=5 "$@"; }

capped_create() { capped vnpu-runtime create --bundle "$BUNDLE" "$CONTAINER"; }

assert_one_line() { # part...
  assert_failure_with "$@"
  assert_equal "$status ${#lines[@]}" '1 1'
  ((${#output} < 1000))
}

assert_create_refuses() { # part...
  run capped_create
  assert_one_line "$@"
  prints '' leases
}

make_fifo() { lab_sh 'mkdir -p "${1%/*}"; rm -f "$1"; mkfifo "$1"' "$1"; }

make_huge() { lab_sh 'mkdir -p "${1%/*}"; rm -f "$1"; truncate -s 200M "$1"' "$1"; }

# Puts a FIFO and then 200 MiB where a small file belongs.
assert_only_a_small_file_is_read() { # path limit command...
  make_fifo "$1"
  run "${@:3}"
  assert_one_line 'not a regular file'
  make_huge "$1"
  run "${@:3}"
  assert_one_line "larger than $2"
  lab rm "$1"
}

repeated() { head -c "$2" /dev/zero | tr '\0' "$1"; } # character count

deep_json() { printf '{"a": %s%s}' "$(repeated '[' 100000)" "$(repeated ']' 100000)"; }

@test "a spec of 200 MiB, or a FIFO" {
  assert_only_a_small_file_is_read "$BUNDLE/config.json" '16 MiB' capped_create
}

@test "JSON nested 100,000 deep, as a spec, an annotation, the configuration and a hook's state" {
  run capped vnpu-hook prestart < <(deep_json)
  assert_one_line 'nested more than 64 deep'
  deep_json | lab_write /etc/vnpu-runtime/config.json
  assert_create_refuses /etc/vnpu-runtime/config.json 'nested more than 64 deep'
  configure "$CONFIGURATION"
  given_env ASCEND_VISIBLE_DEVICES=scheduled
  given_annotation huawei.com/Ascend910B3 "$(repeated '[' 60000)"
  assert_create_refuses annotation 'nested more than 64 deep'
  given_annotation huawei.com/Ascend910B3 "$(repeated '[' 100000)"
  assert_create_refuses 'longer than 64 KiB'
  deep_json >"$BUNDLE/config.json"
  assert_create_refuses "$BUNDLE/config.json" 'nested more than 64 deep'
}

@test "a spec within the size limit, but with millions of values" {
  { printf '{"mounts": ['; yes '{},' | head -n 3000000; echo '{}]}'; } >"$BUNDLE/config.json"
  assert_create_refuses 'more than 500000 values'
}

@test "a range of a billion ids, a billion chips, and a value of 100 KB" {
  given_env ASCEND_VISIBLE_DEVICES=0-1000000000
  assert_create_refuses 'above the highest device id'
  given_env ASCEND_VISIBLE_DEVICES=auto:1000000000
  assert_create_refuses 'from 1 to 100'
  given_env "ASCEND_VISIBLE_DEVICES=$(repeated 0 100000)"
  assert_create_refuses 'longer than 4096 bytes'
  given_env ASCEND_VISIBLE_DEVICES=0
  configure "$(jq '.allowed_devices = "0-1000000000"' <<<"$CONFIGURATION")"
  assert_create_refuses allowed_devices 'above the highest device id'
}

@test "a hook's state that never ends" {
  run capped vnpu-hook prestart --lease "$(repeated 0 32)" </dev/zero
  assert_one_line 'larger than 16 MiB'
}

@test "the host's small files" {
  assert_only_a_small_file_is_read /etc/ascend-docker-runtime.d/base.list '65536 bytes' capped_create
  lab mv /etc/ascend_install.info /run/lab/
  assert_only_a_small_file_is_read /etc/ascend_install.info '65536 bytes' capped_create
  lab mv /run/lab/ascend_install.info /etc/
  given_env ASCEND_VNPU_SPECS=vir05_1c_16g
  assert_only_a_small_file_is_read /etc/vnpu-runtime/chips.json '1 MiB' capped_create
  assert_only_a_small_file_is_read /etc/vnpu-runtime/config.json '1 MiB' capped_create
  assert_nothing_held
}

@test "the files that an image or a pod brings" {
  given_env ASCEND_VNPU_MEMORY=1Gi
  assert_only_a_small_file_is_read "$BUNDLE/rootfs/etc/ld.so.preload" '65536 bytes' capped_create
  edit_spec '.mounts += [{source: "quota", destination: "/etc/enpu/vcann-rt", type: "bind"}]'
  assert_only_a_small_file_is_read "$BUNDLE/quota/npu_info.config" '16384 bytes' capped_create
  assert_nothing_held
}

@test "kubelet's checkpoint" {
  configure "$(jq '.allocation = "kubelet"' <<<"$CONFIGURATION")"
  given_annotation io.kubernetes.cri.container-name model
  assert_only_a_small_file_is_read /var/lib/kubelet/device-plugins/kubelet_internal_checkpoint '16 MiB' capped_create
}

@test "an engine's configuration" {
  assert_only_a_small_file_is_read /etc/docker/daemon.json '1 MiB' \
    capped bash -o pipefail -c 'vnpuctl configure docker --dry-run 2>&1 | grep "cannot read"'
}

@test "our own cache, leases and log, and exec's process file, stop no container" {
  local make file
  given_env ASCEND_VNPU_MEMORY=1Gi
  for make in make_fifo make_huge; do
    for file in /var/lib/vnpu-runtime/{chips.json,"leases/$(repeated 0 32).json"} /var/log/vnpu-runtime/runtime.log \
      "$BUNDLE/process.json"; do "$make" "$file"; done
    : >"$LAB_ROOT/run/lab/runtime-calls"
    capped_create
    capped vnpu-runtime exec --process "$BUNDLE/process.json" "$CONTAINER"
    assert_equal "$(runtime_calls | cut -d' ' -f1 | xargs)" 'create exec'
  done
}
