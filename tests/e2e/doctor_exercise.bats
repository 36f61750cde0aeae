#!/usr/bin/env bats
load helpers/all
load helpers/vnpuctl

CANN=/usr/local/lib/vnpu-sim/cann

setup_file() { lab_up; }

shared_chips() { sim_status '[.chips[] | select(.shared).id]'; }

# Starts an exercise, and waits until the driver has carried out its first call of this function.
start_exercise_held_in() { # function
  sim fault "$1" hold-reply --times 1
  lab_detached sh -c 'vnpuctl doctor --exercise & echo $! >/run/exercise.pid'
  wait_until_held "$1"
}

kill_exercise() {
  lab_sh 'kill -KILL "$(</run/exercise.pid)"'
  sim fault release
}

gc_leaves_nothing() { vnpuctl gc && assert_nothing_held; }

@test "it tries sharing and slices on an idle chip, and leaves all as it was" {
  sim_up 910B3 3 --sparse
  sim slice create 5 vir05_1c_16g
  examine --exercise
  assert_success
  assert_finding note host.chip 'chip 3 of 3: 910B3'
  assert_finding note sharing.refusal -8020
  for check in sharing.{numbering,exclusive,release,shared,restored} slices.{create,open,used-flag,protected,released,destroy}; do
    assert_finding ok "$check"
  done
  prints '5 vir05_1c_16g' slices
  prints '' leases
  prints '[]' shared_chips
  run -1 vnpuctl doctor --exercise --chip 5
  assert_output_has 'chip 5 is not an idle'
}

@test "it suits other families, and keeps share mode on where it was" {
  for model in 300I-Duo 910C-24 950; do
    sim_up "$model" 2 --share all
    run -0 vnpuctl doctor --exercise
    prints '[0,1]' shared_chips
    assert_nothing_held
  done
}

@test "it knows a 950 whose nodes are not named by physical id" {
  sim_up 950 4 --sparse --renumber
  examine --exercise
  assert_finding ok sharing.numbering
  prints true view 'all(.chips[]; .die_id | length > 0)' list
}

@test "it reports a driver that behaves otherwise" {
  sim_up 910B3 1
  sim fault dcmi_create_vdevice fail=-8005
  examine --exercise
  assert_finding problem slices.failed -8005
  sim fault dcmi_create_vdevice fail=-8255
  examine --exercise
  assert_finding warning slices.unsupported -8255
  assert_nothing_held
}

@test "with CANN it tries a memory limit, in both layouts, and leaves nothing on the host" {
  for setup in 910B3:8.5 300I-Duo:9.2 910C-24:9.2; do
    sim_up "${setup%:*}" 2
    examine --exercise --cann "$CANN-${setup#*:}"
    assert_success
    for check in memory.{open,total,npu-smi,dcmi-handle,refused,plain,dvpp,physical,true-cost,reset,reset-frees,exit}; do
      assert_finding ok "$check"
    done
    assert_finding note memory.pages
    # These measure rates, so a busy machine may turn one into a warning.
    prints 'counted cap weights turns priority restored' jq -r \
      '[.findings[].check | select(startswith("compute."))[8:]] | join(" ")' <<<"$findings"
    assert_nothing_held
    refute lab test -e /.vnpu -o -e /dev/.root
  done
}

@test "it tells a compute library that works from one that does nothing, and needs CANN's operators" {
  sim_up 910B3 1
  cap_is_confirmed() { examine --exercise --cann "$CANN-9.2" && assert_finding ok compute.cap; }
  wait_until cap_is_confirmed
  lab mount --bind /usr/local/lib/vnpu-runtime/{libvnpu,libvnpu-compute}.so
  examine --exercise --cann "$CANN-9.2"
  lab umount /usr/local/lib/vnpu-runtime/libvnpu-compute.so
  assert_finding warning compute.counted 'measured 0%'
  assert_finding warning compute.priority
  lab_sh 'cp -aL "$1/" /run/without-operators; rm /run/without-operators/libopapi.so' "$CANN-9.2"
  examine --exercise --cann /run/without-operators
  assert_finding note compute.skipped 'operator package'
  prints '[]' shared_chips
  assert_nothing_held
}

@test "it finds a CANN beside the driver, unless others can change it" {
  sim_up 910B3 1
  examine --exercise
  assert_finding note memory.skipped --cann
  lab_sh 'mkdir -p /usr/local/Ascend/nnrt/latest; cp -a "$1" /usr/local/Ascend/nnrt/latest/lib64' "$CANN-8.5"
  examine --exercise
  assert_finding ok memory.refused
  lab chmod 777 /usr/local/Ascend/nnrt
  examine --exercise
  lab rm -r /usr/local/Ascend/nnrt
  assert_finding note memory.skipped
  run -1 vnpuctl doctor --exercise --cann /usr
  assert_output_has "'/usr'" libascendcl.so
}

@test "it reports a CANN that does not load, and a limit that does not hold" {
  sim_up 910B3 1
  lab_sh 'mkdir /run/broken; echo text >/run/broken/libascendcl.so'
  examine --exercise --cann /run/broken
  assert_finding problem memory.failed 'cannot load CANN'
  lab_sh 'mount --bind "$1/libascendcl.so" /usr/local/lib/vnpu-runtime/libvnpu.so' "$CANN-8.5"
  examine --exercise --cann "$CANN-8.5"
  lab umount /usr/local/lib/vnpu-runtime/libvnpu.so
  assert_finding problem memory.total 'it sees 62420 MiB'
  assert_finding problem memory.npu-smi 'it shows 64 GiB'
  assert_finding problem memory.dcmi-handle 'it shows 64 GiB'
  assert_finding problem memory.refused 'it was granted'
  assert_nothing_held
}

@test "where the driver lists no processes, it takes only a named chip, and claims nothing about them" {
  sim_up 910B3 1
  sim fault dcmi_get_device_resource_info fail=-8255
  run -1 vnpuctl doctor --exercise
  assert_output_has --chip
  examine --exercise --chip 0 --cann "$CANN-8.5"
  assert_success
  assert_finding note memory.true-cost 'not tried'
  assert_output_lacks memory.exit
}

@test "killed while it makes a slice, it leaves only what gc frees" {
  sim_up 910B3 1
  start_exercise_held_in dcmi_create_vdevice
  kill_exercise
  prints '0 vir05_1c_16g' slices
  wait_until gc_leaves_nothing
}

@test "killed after it has switched share mode, it still switches it back" {
  sim_up 910B3 1 --share all
  start_exercise_held_in dcmi_set_device_share_enable
  prints '[]' shared_chips
  kill_exercise
  wait_until prints '[0]' shared_chips
}
