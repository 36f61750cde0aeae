#!/usr/bin/env bats
# The simulated host by itself. Containers here get their nodes and mounts by hand and run under plain runc.
load helpers/all

SIMULATOR=/usr/local/lib/vnpu-sim
DRIVER=/usr/local/Ascend/driver

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  sim_up 910B3 4
}

teardown() { lab_sh 'runc list -q | xargs -r -n1 runc delete --force'; }

demo() { lab LD_LIBRARY_PATH="$SIMULATOR/cann-8.5" "$SIMULATOR/npu-demo" "$@"; }

# A bundle as the hand-written recipes make it.
bundle_with() { # "device..." command...
  new_bundle "${@:2}"
  edit_spec '([$devices | split(" ")[] | {path: "/dev/davinci\(.)", minor: tonumber}] +
      (["davinci_manager", "devmm_svm", "hisi_hdc"] | to_entries | map({path: "/dev/\(.value)", minor: (2000 + .key)}))
      | map(. + {type: "c", major: 60})) as $nodes
    | .linux.devices = ($nodes | map(.fileMode = 438))
    | .linux.resources.devices += ($nodes | map({allow: true, type, major, minor, access: "rwm"}))
    | .mounts += (["\($driver)/lib64", "/usr/local/bin/npu-smi"] | map({source: ., destination: ., options: ["bind", "ro"]}))
    | .process.env[1] += ":\($driver)/lib64/common:\($driver)/lib64/driver"' --arg driver "$DRIVER" --arg devices "$1"
}

run_plain() { lab runc run --bundle "$BUNDLE" "$CONTAINER" </dev/null; }

start_plain() { lab_detached runc run --detach --bundle "$BUNDLE" "$CONTAINER"; }

@test "every model comes up with its own nodes and files, and goes down without a trace" {
  # Only these parts of /etc, since the machine's own changes show through in the lab.
  local list='find /dev /etc/{ascend,hcc,hdc,ld.so,sys_version,vnpu.cfg}* /usr/local/{Ascend,bin,dcmi,sbin} \
    /var/lib/vnpu-sim 2>/dev/null | sort || true'
  sim down
  before=$(lab_sh "$list")
  while read -r model name present absent; do
    run lab_sh 'vnpu-sim up --model "$1" --chips 2; npu-smi info; ls ${2//,/ }; [[ ! -e $3 ]]; vnpu-sim down' \
      "$model" "$present" "$absent" </dev/null
    assert_success
    assert_output_has " $name "
  done <<CASES
310 310 /dev/devmm_svm $DRIVER/tools
310B 310B1 /dev/davinci_manager_docker,/dev/svm0,/etc/hdcBasic.cfg /dev/hisi_hdc
300I-Duo 310P3 /etc/vnpu.cfg,/dev/dvpp_cmdlist,/usr/local/dcmi/libdcmi.so /etc/hccn.conf
200I-SoC-A1 310P1 /etc/sys_version.conf /dev/devmm_svm
910A 910A /etc/hccn.conf,$DRIVER/tools/hccn_tool /dev/dvpp_cmdlist
910B4-1 910B4-1 $DRIVER/version.info,$DRIVER/include,/usr/local/sbin/npu-smi /dev/ummu
910C-20 Ascend910 $DRIVER/topo,/etc/ascend_install.info /dev/davinci2
950 Ascend950PR /dev/uburma,/dev/ummu,/dev/hisi_hdc /dev/devmm_svm
CASES
  diff <(echo "$before") <(lab_sh "$list")
  refute lab grep -q libdcmi /etc/ld.so.cache
}

@test "it refuses to run twice or over a real driver, and touches nothing of it" {
  run sim up
  assert_failure_with "already up"
  sim down
  for path in /etc/ascend_install.info /usr/local/sbin/npu-smi; do
    lab_write "$path" <<<real
    run sim up
    assert_failure_with "$path" "real driver"
    sim down
    prints real lab cat "$path"
    refute lab test -e /dev/davinci0 -o -e "$DRIVER"
    lab rm "$path"
  done
}

@test "up recovers from a killed daemon, and takes another prefix" {
  lab kill -KILL "$(sim_status .pid)"
  wait_until refute sim status
  run lab npu-smi info
  assert_failure_with -8005
  sim up --prefix /opt/Ascend --sparse --chips 2
  refute lab test -e "$DRIVER"
  prints_part /opt/Ascend lab cat /etc/ascend_install.info
  prints "12 0 1 3 Ascend 910B3" lab_sh 'npu-smi info -m | tail -1 | xargs'
  prints_part ipaddr:192.0.2.4 lab /opt/Ascend/driver/tools/hccn_tool -i 3 -ip -g
  prints 'link status: UP' lab /opt/Ascend/driver/tools/hccn_tool -i 3 -link -g
}

@test "mistakes get one line and change nothing" {
  while IFS='|' read -r words message; do
    # shellcheck disable=SC2086
    run -1 sim $words </dev/null
    assert_failure_with "$message"
    assert_equal "${#lines[@]}" 1
  done <<'CASES'
up --model 920|choose from 310, 310B
up --chips 0|from 1 to 64
up --chips 2 --card-ids 1|needs 2 ascending ids
up --prefix opt|absolute
fault dcmi_inti hang|did you mean dcmi_init?
slice create 9 vir05_1c_16g|has chips 0, 1, 2, 3
slice create 0 vir01|choose from vir05_1c_16g, vir10_3c_32g
slice destroy 100|there is none
set 0 health=2 colour=red|no such setting
status --yaml|--yaml
fault dcmi_init|needs a FUNCTION and a BEHAVIOUR
fault dcmi_init hold --chip 9|has chips 0, 1, 2, 3
slice create 0|TEMPLATE is required
restart|restart
CASES
  prints 0 sim_status '.chips[0].health'
}

@test "a container sees its own chips, even as another user in a user namespace" {
  bundle_with "3 1" sh -c 'npu-smi info -m | tail -2 | xargs; npu-demo count device 1 alloc 1Gi'
  edit_spec '.process.user = {uid: 1000, gid: 1000}'
  run run_plain
  assert_output $'1 0 0 1 Ascend 910B3 3 0 1 3 Ascend 910B3\ncount: 2\ndevice 1: ok\nalloc 1 GiB: ok'

  local expected=$output
  sim_up 910B3 4 --install-for-all
  chown -R 100000:100000 "$BUNDLE/rootfs"
  edit_spec '.linux.namespaces += [{type: "user"}] |
    (.linux.uidMappings, .linux.gidMappings) = [{containerID: 0, hostID: 100000, size: 65536}]'
  run run_plain
  assert_output "$expected"
}

@test "a node that the device cgroup denies, or half a library path, fails as on a real host" {
  bundle_with "0 1" npu-smi info
  edit_spec '.linux.resources.devices |= map(select(.minor != 1))'
  run run_plain
  assert_failure_with -8005
  bundle_with 0 env LD_LIBRARY_PATH="$DRIVER/lib64/driver" npu-smi info
  run -127 run_plain
  assert_failure_with "libc_sec.so: cannot open shared object file"
}

@test "a second container gets -8020 until the first has ended, while the host and a privileged one see all" {
  bundle_with 2 sh -c 'npu-smi info && exec sleep inf'
  start_plain
  first=$CONTAINER
  wait_until prints 1 sim_status '.chips[2].holders | length'
  bundle_with 2 npu-smi info -l
  run run_plain
  assert_failure_with "the device is used" -8020
  run lab npu-smi set -t device-share -i 2 -c 0 -d 1
  assert_failure_with -8013
  prints_part "Total Count                    : 4" lab unshare --mount npu-smi info -l
  lab runc delete --force "$first"
  prints_part "Total Count                    : 1" run_plain
}

@test "containers on a shared chip use one memory, which comes back when they are killed" {
  lab npu-smi set -t device-share -i 0 -c 0 -d 1
  bundle_with 0 npu-demo alloc 40Gi hold
  start_plain
  first=$CONTAINER
  wait_until prints $((40 << 30)) sim_status '.chips[0].used_bytes'
  prints "$(lab runc state "$first" | jq .pid)" sim_status '.processes[0].pid'
  bundle_with 0 npu-demo fill free alloc 40Gi
  run run_plain
  assert_failure_with "fill: 21376 MiB" "alloc 40 GiB: refused with 207001"
  lab runc delete --force "$first"
  prints 0 sim_status '.chips[0].used_bytes'
}

@test "an ended container's record passes its chips on, until /proc/uda/namespace_node is read" {
  sim set host stale-namespaces=on
  bundle_with 2 npu-demo count
  prints 'count: 1' run_plain
  bundle_with 0 npu-demo count
  prints 'count: 2' run_plain
  run lab npu-smi set -t device-share -i 0 -c 0 -d 1
  assert_failure_with -8013

  with_proc_uda sh -c ': </proc/uda/namespace_node'
  prints 1 sim_status '[.containers[] | select(.stale)] | length'
  with_proc_uda head -c 1 /proc/uda/namespace_node
  lab npu-smi set -t device-share -i 0 -c 0 -d 1
  prints 'count: 1' run_plain
  refute lab test -e /proc/uda
}

@test "programs see less than the chip's size, which npu-smi shows in full" {
  prints 'info: total 62420 MiB, free 62336 MiB' demo info
  prints_part '3200 / 65536' lab_sh 'npu-smi info | tr -s " "'
  sim_up 910B4 1
  prints 'info: total 30208 MiB, free 30124 MiB' demo info
}

@test "a slice has a node, confines its container and survives a reboot" {
  prints 119 sim slice create 1 vir05_1c_16g --id 119
  bundle_with 119 npu-demo fill hold
  start_plain
  wait_until prints "[true,$((16 << 30))]" sim_status '.slices[0] | [.used, .used_bytes]'
  run sim slice destroy 119
  assert_failure_with "a container uses it"
  sim set 0 share=on
  lab rm /dev/vdavinci119 /dev/davinci0
  sim reboot
  prints "[false,false]" sim_status '[.slices[0].used, .chips[0].shared]'
  lab test -c /dev/vdavinci119 -a -c /dev/davinci0
  lab npu-smi set -t destroy-vnpu -i 1 -c 0 -v 119
  refute lab test -e /dev/vdavinci119
}

@test "a call can fail, crash, or hang without holding up others" {
  sim fault dcmi_init fail=-8012 --times 1
  run lab npu-smi info
  assert_failure_with -8012
  sim fault halMemAlloc crash --after 1 --times 1
  run demo alloc 1Gi alloc 2Gi
  assert_equal "$status ${lines[0]}" "139 alloc 1 GiB: ok"

  sim fault dcmi_init hang --times 1
  lab npu-smi info >"$BATS_TEST_TMPDIR/hung" &
  wait_until prints 1 sim_status .hung_calls
  lab npu-smi info
  sim fault clear
  refute wait $!
  prints_part -8006 cat "$BATS_TEST_TMPDIR/hung"
  prints 3 sim_status .calls.dcmi_init
}

@test "a late call takes effect although its caller has been killed" {
  sim fault dcmi_create_vdevice late=1
  lab_sh 'npu-smi set -t create-vnpu -i 0 -c 0 -f vir10_3c_32g &
    until vnpu-sim status --json | grep dcmi_create_vdevice; do sleep 0.02; done; kill -KILL $! || true'
  wait_until prints "0 vir10_3c_32g" slices
}

create_slice_on() { lab npu-smi set -t create-vnpu -i "$1" -c 0 -f vir10_3c_32g; } # card

@test "a held call on one chip waits for its release, and takes effect although its caller has been killed" {
  sim fault dcmi_create_vdevice hold --chip 1
  create_slice_on 1 &
  wait_until_held dcmi_create_vdevice
  prints 1 sim_status '.held_calls[0].chip'
  create_slice_on 2
  lab kill -KILL "$(sim_status '.held_calls[0].pid')"
  refute wait $!
  sim fault release dcmi_init
  sim fault release --chip 2
  prints 132 slice_ids
  sim fault release dcmi_create_vdevice
  prints '116 132' slice_ids
  create_slice_on 1
}

@test "a call with a held reply has taken effect, and returns when faults are cleared" {
  sim fault dcmi_create_vdevice hold-reply
  create_slice_on 0 &
  wait_until_held dcmi_create_vdevice
  prints 100 slice_ids
  sim fault clear
  wait $!
  prints 100 slice_ids
}

@test "chips have their own faults, which go before a fault for all chips" {
  sim fault halMemAlloc fail --chip 1-2
  sim fault halMemAlloc late=0
  sim fault halMemAlloc crash --chip 3
  demo device 0 alloc 1Gi
  run -1 demo device 2 alloc 1Gi
  run -139 demo device 3 alloc 1Gi
}

@test "late chips appear one by one after a reboot, with their slices" {
  nodes() { lab_sh 'cd /dev; echo *davinci[0-9]*'; }
  sim slice create 3 vir05_1c_16g
  sim reboot --late 1-3
  prints davinci0 nodes
  prints_part "Total Count                    : 1" lab npu-smi info -l
  sim set 3 present=on
  prints 'davinci0 davinci3 vdavinci148' nodes
  prints_part "Total Count                    : 2" lab npu-smi info -l
}

@test "the leak check fails for a spare link, a container's directory, a slice and a dead simulator" {
  assert_nothing_held
  lab mkdir -p /var/lib/vnpu-runtime/{leases,containers/0123}
  refute assert_nothing_held
  lab rmdir /var/lib/vnpu-runtime/containers/0123
  lab ln -s '{}' /var/lib/vnpu-runtime/leases/0123.spare
  refute assert_nothing_held
  lab rm /var/lib/vnpu-runtime/leases/0123.spare
  sim slice create 0 vir05_1c_16g
  refute assert_nothing_held
  sim down
  refute assert_nothing_held
}

@test "options may come first, take an equals sign and be repeated, and help needs no simulator" {
  sim down
  sim up --chips=8 --model 310P3 --chips 0x2 --sparse --sparse
  prints '[1,3]' sim_status '[.chips[].id]'
  sim fault --times=1 dcmi_init fail=-8012
  refute lab npu-smi info
  lab npu-smi info
  sim down
  for words in '' help -h 'up --help'; do
    # shellcheck disable=SC2086
    run -0 sim $words
    assert_output_has --physical-ids
  done
}

@test "ASCEND_RT_VISIBLE_DEVICES picks by logic id and must ascend" {
  count_with() { lab ASCEND_RT_VISIBLE_DEVICES="$1" LD_LIBRARY_PATH="$SIMULATOR/cann-9.2" "$SIMULATOR/npu-demo" count; }
  prints "count: 2" count_with 1,3
  prints "count: 1" count_with 1,4,2
  prints "count: 0" count_with 3,1
}

@test "every route of npu-demo takes and returns memory, on a DDR chip too" {
  sim_up 310P3 1
  for route in aligned config managed physical pool giant; do
    run demo via "$route" alloc 1Gi info free info
    assert_output_has $'info: total 21527 MiB, free 19479 MiB\nfree: ok\ninfo: total 21527 MiB, free 20503 MiB'
  done
  for route in padded cached dvpp; do prints_part "free 19477 MiB" demo via "$route" alloc 1Gi info; done
  prints_part "free 20503 MiB" demo via host alloc 1Gi via aligned alloc 1Gi reset info
  run demo alloc 1Gi alloc 6Gigs
  assert_failure_with "cannot read '6Gigs'"
  assert_output_lacks ok
}

@test "a container's account holds exactly the work that it ran" {
  bundle_with 0 npu-demo compute kernel=50us launches=1000 compute kernel=20ms launches=2 \
    compute kernel=10us graph=1000 launches=3
  run_plain
  prints "[120000,4002,3,0,true]" sim_status \
    '.containers[] | select(.devices == [0]) | [.busy_us, .kernels, .streams_created, .events_created, .ended]'
}

@test "both CANN layouts bind and behave as the real ones" {
  for layout in 8.5 9.2; do
    lab CANN_LAYOUT="$layout" LD_LIBRARY_PATH="$SIMULATOR/cann-$layout" "${VNPU_BUILD:-$CHECKOUT/build}/tests/bin/sim_library_tests"
  done
  prints 8 sim_status '.containers[0].capture_violations'
}

@test "what enters a container needs only libc and has no search path" {
  require readelf
  run lab_sh 'find "$1" -type f ! -name hccn_tool -exec readelf -d {} +' "$SIMULATOR"
  assert_output_has libascend_hal.so
  assert_output_lacks RPATH RUNPATH libstdc++ libgcc_s
  run lab readelf -d /usr/local/bin/npu-smi
  assert_output_has libdrvdsmi_host.so
  assert_output_lacks libdcmi.so
}
