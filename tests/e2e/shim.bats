#!/usr/bin/env bats
# The shim as runc's stand-in: its command line, its edits and its errors.

load helpers/all

setup_file() {
  lab_up
  sim_up 910B3 8
}

setup() {
  skip_if_lacking
  new_bundle list-npus
}

teardown() {
  remove_containers
  unconfigure
  vnpuctl gc >/dev/null
}

# The create fails with one line, in stderr and in the engine's log, and leaves everything as it was.
assert_refused() { # part...
  local before
  before=$(cat "$BUNDLE/config.json" && leases && slices)
  rm -f "$BUNDLE/log.json"
  run shim --log "$BUNDLE/log.json" --log-format json create --bundle "$BUNDLE" refused
  assert_failure_with "$@"
  assert_equal "${#lines[@]}" 1
  assert_equal "$(jq -r '"\(.level) \(.msg)"' "$BUNDLE/log.json")" "error $output"
  assert_equal "$(cat "$BUNDLE/config.json" && leases && slices)" "$before"
}

@test "a container gets exactly its chips, with no driver call and nothing printed" {
  local calls
  calls=$(sim_status .calls)
  given_env ASCEND_VISIBLE_DEVICES=5,2
  run run_bundle
  assert_output "2 5"
  assert_equal "$(sim_status .calls)" "$calls"
  assert_nothing_held
}

@test "the device cgroup keeps a container from the other chips" {
  new_bundle sh -c 'mknod /dev/other c 60 3; cat /dev/other /dev/davinci2'
  given_env ASCEND_VISIBLE_DEVICES=2
  edit_spec '.process.capabilities[] += ["CAP_MKNOD"] | del(.process.capabilities.ambient)'
  run run_bundle
  assert_output_has "/dev/other': Operation not permitted" "/dev/davinci2': No such device or address"
}

@test "a container without NPUs gains one variable, even with a broken configuration and log" {
  given_env ASCEND_VNPU_SPECS=nonsense ASCEND_VNPU_MEMORY=0 MOUNT_BY_RUNTIME_FOR_DP=true
  local expected
  expected=$(jq -S '.process.env += ["ASCEND_DOCKER_RUNTIME=True"]' "$BUNDLE/config.json")
  configure '{"placement": '
  lab_sh 'rm -rf /var/log/vnpu-runtime; touch /var/log/vnpu-runtime'
  run run_bundle
  lab rm /var/log/vnpu-runtime
  assert_success
  assert_equal "$(jq -S . "$BUNDLE/config.json")" "$expected"
}

@test "a broken configuration stops no exec, kill or delete, and the runtime stays the configured one" {
  require crun
  configure '{"runtime": "crun"}'
  start_holder ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  configure '{"runtime": "crun", "overcommit": }'
  prints 100 shim exec "$CONTAINER" list-npus
  shim kill "$CONTAINER" KILL
  lab env -i /usr/local/bin/vnpu-runtime delete --force "$CONTAINER"
  assert_nothing_held
}

@test "every spelling of the bundle works, and the runtime gets the command line unchanged" {
  local line
  use_recording_runtime
  given_env ASCEND_VISIBLE_DEVICES=1
  cp "$BUNDLE/config.json" "$BUNDLE/original.json"
  for line in "create --bundle=$BUNDLE create" "--root=/run/x --debug run -d -b $BUNDLE a+b,c@d" \
    "--root start restore start -bundle $BUNDLE" "create id"; do
    cp "$BUNDLE/original.json" "$BUNDLE/config.json"
    lab_sh 'cd "$1"; [[ $2 == "create id" ]] || cd /; vnpu-runtime $2' "$BUNDLE" "$line"
    assert_equal "$(spec '.linux.devices[0].path')" /dev/davinci1
    assert_equal "$(runtime_calls | tail -n 1)" "$line"
  done
}

@test "unknown fields, the file's owner and its mode survive" {
  given_env ASCEND_VISIBLE_DEVICES=1 NO_EQUALS_SIGN
  use_recording_runtime
  edit_spec '.future = {deep: [1, null, "中"]} | .mounts[0].future = true | del(.linux.resources)'
  sed -i 's/"future": true/"future": 18446744073709551615/' "$BUNDLE/config.json"
  chown 12:34 "$BUNDLE/config.json"
  chmod 664 "$BUNDLE/config.json"
  create_bundle
  assert_equal "$(spec .future)" '{"deep":[1,null,"中"]}'
  grep -q 18446744073709551615 "$BUNDLE/config.json"
  assert_equal "$(stat -c '%u:%g %a' "$BUNDLE/config.json")" "12:34 664"
}

@test "the same bundle runs again, and with a changed request keeps nothing of the old one" {
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g ASCEND_VNPU_MEMORY=2Gi
  prints 100 run_bundle
  prints 100 run_bundle
  assert_equal "$(spec '[.hooks[][]] | length')" 2
  given_env ASCEND_VISIBLE_DEVICES=none
  prints '' run_bundle
  assert_equal "$(spec '[.hooks[][], .linux.devices[], (.mounts[] | select(.type == "bind"))] | length')" 0
  assert_nothing_held
}

@test "an edited bundle cannot be started without the shim" {
  given_env ASCEND_VISIBLE_DEVICES=0
  run_bundle
  run lab runc run --bundle "$BUNDLE" again </dev/null
  assert_failure_with "start the container through vnpu-runtime"
}

@test "exec gets the variables that the container got" {
  start_holder ASCEND_VISIBLE_DEVICES=auto
  jq '.process | .args = ["sh", "-c", "echo $ASCEND_VISIBLE_DEVICES; npu-smi info -l"] | .env = ["PATH=/usr/local/bin:/bin"]' \
    "$BUNDLE/config.json" >"$BUNDLE/process.json"
  run shim exec --process "$BUNDLE/process.json" "$CONTAINER"
  assert_success
  assert_equal "${lines[0]}" "$(leases '.devices[0].id')"
}

@test "an absent chip is refused with those present" {
  given_env ASCEND_VISIBLE_DEVICES=0,9
  assert_refused "cannot attach chip 9: this host has chips 0, 1, 2, 3, 4, 5, 6, 7; choose from these"
}

@test "an unknown template is refused with this chip's" {
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir04
  assert_refused "'vir04'" "a 910B3 has the templates vir05_1c_16g (16 GiB), vir10_3c_32g (32 GiB)"
}

@test "a full chip is refused with its holders" {
  sim slice create 0 vir10_3c_32g
  start_holder ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir10_3c_32g
  assert_refused "it has no room beside slice 100 (no container of ours), slice 101 (container $CONTAINER)"
  given_env ASCEND_VNPU_SPECS=
  assert_refused "cannot attach chip 0: it is divided into slice 100"
  sim slice destroy 100
}

@test "a limit above the chip's or the slice's memory is refused" {
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=65Gi
  assert_refused "cannot give 65 GiB of chip 0: the chip has 64 GiB"
  given_env ASCEND_VNPU_SPECS=vir05_1c_16g ASCEND_VNPU_MEMORY=17Gi
  assert_refused "the slice has 16 GiB"
}

@test "a second limit needs share mode, and limits add up to the chip's memory" {
  start_holder ASCEND_VISIBLE_DEVICES=4 ASCEND_VNPU_MEMORY=40Gi
  given_env ASCEND_VNPU_MEMORY=8Gi
  assert_refused "container $CONTAINER holds it, and it is not in share mode" "vnpuctl share on 4"
  sim set 4 share=on
  given_env ASCEND_VNPU_MEMORY=25Gi
  assert_refused "21299 MiB of its 62259 MiB is left beside container $CONTAINER"
  configure '{"overcommit": 1.5}'
  shim create --bundle "$BUNDLE" second
}

@test "a second whole-chip request by id is logged and allowed" {
  start_holder ASCEND_VISIBLE_DEVICES=6
  create_with second ASCEND_VISIBLE_DEVICES=6 ASCEND_RT_VISIBLE_DEVICES=6
  run lab tail -n 2 /var/log/vnpu-runtime/runtime.log
  assert_output_has "chip 6 is also held by container $CONTAINER" "use ASCEND_RT_VISIBLE_DEVICES=0"
  assert_contains "$(spec .process.env)" "ASCEND_RT_VISIBLE_DEVICES=6"
}

@test "a limit fails the start if its library is missing or cut short" {
  local library=/usr/local/lib/vnpu-runtime/libvnpu.so
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=1Gi
  lab mv "$library" "$library.kept"
  assert_refused "libvnpu.so is missing"
  lab_sh 'head -c 5000 "$1.kept" >"$1"' "$library"
  assert_refused "libvnpu.so is not a library"
  lab mv "$library.kept" "$library"
}

@test "the image's preload entries stay, and its links do not lead to the host's files" {
  new_bundle cat /etc/ld.so.preload
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=1Gi
  lab_write /etc/secret <<<"host"
  echo /lib/own.so >"$BUNDLE/rootfs/etc/secret"
  ln -s ../../../../../../../../etc/secret "$BUNDLE/rootfs/etc/ld.so.preload"
  prints $'/.vnpu/libvnpu.so\n/lib/own.so' run_bundle
  rm "$BUNDLE/rootfs/etc/secret"
  mkfifo "$BUNDLE/rootfs/etc/secret"
  assert_refused "it is not a regular file"
}

@test "restore takes whole chips only" {
  use_recording_runtime
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=1Gi
  run shim restore --bundle "$BUNDLE" id
  assert_failure_with "cannot restore a container with a memory limit"
}

@test "broken JSON is refused with its place, in the spec and in the configuration" {
  given_env ASCEND_VISIBLE_DEVICES=0
  configure '{"placment": "pack"}'
  assert_refused "'placment' is not a key" 'did you mean "placement"?'
  printf '{\n  "process": {,}\n}' >"$BUNDLE/config.json"
  assert_refused "config.json: broken JSON at line 2, column 15"
}

@test "a container's text cannot forge a line" {
  given_env $'ASCEND_VISIBLE_DEVICES=0\n{"level":"info"}\e[2J'
  assert_refused '\x0a' '\x1b'
  prints_part '\x0a{"level":"info"}\x1b' lab tail -n 1 /var/log/vnpu-runtime/runtime.log
}

@test "a configuration that others can write names no runtime" {
  shim list
  use_recording_runtime
  lab chmod 666 /etc/vnpu-runtime/config.json
  shim list
  prints '' runtime_calls
  given_env ASCEND_VISIBLE_DEVICES=0
  assert_refused "has mode 0666" "chmod go-w /etc/vnpu-runtime/config.json"
}

@test "an untrusted or unreadable configuration leaves the runtime as it last was" {
  local damage
  for damage in 'chmod 666 $1' 'chown 7 $1; echo {} >$1' 'echo "{\"run" >$1' 'rm $1; mkfifo $1'; do
    use_recording_runtime
    shim list
    lab_sh "$damage" /etc/vnpu-runtime/config.json
    shim delete --force old
    prints $'list\ndelete --force old' runtime_calls
    unconfigure
  done
  shim list
  prints $'list\ndelete --force old' runtime_calls
}

@test "with no runtime to remember, an untrusted configuration fails the delete of a container that runc lacks" {
  use_recording_runtime
  lab_sh 'rm -rf /run/vnpu-runtime; chmod 666 /etc/vnpu-runtime/config.json'
  run -1 lab vnpu-runtime delete --force of-the-other-runtime
  assert_output_has "has mode 0666"
  unconfigure
}

@test "writers that find the log full together rotate it once and lose no line" {
  local log=/var/log/vnpu-runtime/runtime
  lab_sh 'mkdir -p ${1%/*}; head -c 4194300 <(yes HISTORY) >$1.log; echo OLDER >$1.1.log
    for i in {1..16}; do vnpu-runtime create --bundle /absent c$i 2>/dev/null & done; wait' $log
  prints OLDER lab cat $log.2.log
  prints HISTORY lab head -n 1 $log.1.log
  prints 16 lab_sh 'cat $1*.log | grep -c /absent' $log
  lab_sh 'rm $1*.log' $log
}

@test "--help says what the program is, and help on a command is the real runtime's" {
  use_recording_runtime
  prints_part 'man vnpu-runtime' shim --help
  prints_part 'man vnpu-hook' lab vnpu-hook --help
  shim --root -h checkpoint --help
  prints '--root -h checkpoint --help' runtime_calls
}

@test "allowed_devices keeps chips from every kind of request" {
  configure '{"allowed_devices": "2-3"}'
  given_env ASCEND_VISIBLE_DEVICES=all
  prints "2 3" run_bundle
  given_env ASCEND_VISIBLE_DEVICES=auto
  prints 2 run_bundle
  given_env ASCEND_VISIBLE_DEVICES=1
  assert_refused "only chips 2, 3"
}

@test "the shim installed as runc finds the real one" {
  lab_sh 'mkdir -p /run/first; ln -sf /usr/local/bin/vnpu-runtime /run/first/runc'
  run lab PATH=/run/first runc --version
  assert_output_has "vnpu-runtime version" "runc version"
}

@test "a configured runtime that is missing fails NPU starts, and all else goes to runc" {
  new_bundle sleep inf
  configure '{"runtime": "/usr/local/bin/absent"}'
  start_bundle
  shim exec "$CONTAINER" true
  shim delete --force "$CONTAINER"
  run -1 lab vnpu-runtime delete --force of-the-other-runtime
  given_env ASCEND_VISIBLE_DEVICES=0
  run -1 run_bundle
  assert_output_has "cannot find the real runtime '/usr/local/bin/absent'"
  assert_nothing_held
}

@test "a spec that an engine has rewritten without our record loses its old hooks" {
  new_bundle list-npus
  given_env ASCEND_VISIBLE_DEVICES=1
  prints 1 run_bundle
  edit_spec 'del(."vnpu.ascend/edits")'
  prints 1 run_bundle
  assert_nothing_held
}

@test "template auto takes the next size if the driver does not know the smallest, and for no other refusal" {
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=auto
  # A failure that may pass is retried with the same template.
  sim fault dcmi_create_vdevice fail=-8005 --times 1
  create_bundle
  prints '0 vir05_1c_16g' slices
  shim delete --force "$CONTAINER"
  sim fault dcmi_create_vdevice fail=-8001 --times 1
  create_bundle
  prints '0 vir10_3c_32g' slices
}

@test "the driver is made to look for ended containers before it is asked about slices" {
  sim set host stale-namespaces=on
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  edit_spec '.process.args = ["sh", "-c", "npu-demo count >/dev/null; sleep inf"]'
  start_bundle
  wait_until prints true sim_status '.slices[0].used'
  kill_holder
  prints true sim_status '.slices[0].used'
  with_proc_uda vnpuctl gc
  sim set host stale-namespaces=off
  assert_nothing_held
}

@test "a slice is refused to root with every capability, whom the driver takes for the host" {
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  edit_spec '.process.capabilities.bounding = ["CAP_SYS_ADMIN"] + [range(37) | "CAP_\(.)"]'
  assert_refused 'every capability' --cap-add
}
