#!/usr/bin/env bats
# vnpu-hook against images with awkward links, and its confinement as seen from outside.
load helpers/all
load helpers/hook

setup_file() {
  require strace flock cpp
  lab_up
  sim_up 910B3 8
}

# Runs a check with openat2, and again with that call failing as on a kernel before 5.6.
with_and_without_openat2() { # check
  "$1" -e trace=openat2
  grep -q '^openat2(.* = [0-9]' "$LAB_ROOT/run/lab/trace"
  "$1" -e trace=openat2 -e inject=openat2:error=ENOSYS
  grep -q INJECTED "$LAB_ROOT/run/lab/trace"
}

links_stay_inside() { # strace-option...
  local host=$BATS_TEST_TMPDIR/host
  mkdir -p "$host"
  hooked_bundle sh -c 'ls /usr/local/dcmi/; npu-demo alloc 1Gi && echo fits; npu-demo alloc 3Gi'
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=2Gi
  trace_prestart "$@"
  ln -s "$host/absolute" "$BUNDLE/rootfs/usr/local/Ascend/driver"
  ln -s ../../../../host/relative "$BUNDLE/rootfs/usr/local/dcmi"
  ln -s ../../../host/preload "$BUNDLE/rootfs/etc/ld.so.preload"
  ln -s "$host/limiter" "$BUNDLE/rootfs/.vnpu"
  run plain_run
  assert_failure_with libdcmi.so fits 207001
  prints '' ls -A "$host"
  prints $'config.json\nrootfs' ls -A "$BUNDLE"
  [[ -d $BUNDLE/rootfs$host/absolute/lib64 && -f $BUNDLE/rootfs/host/preload ]]
}

@test "absolute and relative links to the host lead into the image" {
  with_and_without_openat2 links_stay_inside
}

bad_links_are_refused() { # strace-option...
  local volume=$BATS_TEST_TMPDIR/volume target
  mkdir -p "$volume"
  hooked_bundle
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  given_mount "$volume" /data
  trace_prestart "$@"
  for target in 'dcmi:form a loop' "/data/x:lead to '/data/x'" "/proc/sys:lead to '/proc/sys'"; do
    ln -sfn "${target%:*}" "$BUNDLE/rootfs/usr/local/dcmi"
    run plain_run
    assert_failure_with "cannot use '/usr/local/dcmi' in the container" "${target#*:}"
    assert_nothing_held
  done
  prints '' ls -A "$volume"
}

@test "links that loop, or lead into a volume or /proc, are refused and nothing is left" {
  with_and_without_openat2 bad_links_are_refused
}

# The first of the hook's processes, while it waits for the lock on the leases.
waiting_hook() { lab_sh 'pid=$(pgrep -o -x vnpu-hook); ls -l /proc/$pid/fd | grep locks/leases >/dev/null; echo $pid'; }

hold_the_leases() {
  lab_detached sh -c 'mkdir -p /var/lib/vnpu-runtime/locks; exec 9>/var/lib/vnpu-runtime/locks/leases
    flock 9; sleep inf & echo $! >/run/lab/lock-holder'
}

let_go_of_the_leases() { lab_sh 'kill "$(</run/lab/lock-holder)"'; }

# How strace shows a filter's comparison with a call's number.
test_for_call() { printf 'BPF_JEQ, %#x,' "$(cpp -P -include sys/syscall.h <<<"SYS_$1" | tail -n 1)"; } # name

# Permitted and effective capabilities, no_new_privs and seccomp mode, then the working directory.
confinement_of() { # pid
  lab_sh 'sed -nE "s/^(CapPrm|CapEff|NoNewPrivs|Seccomp):\s*0*(.+)/\2/p" /proc/$1/status | xargs; readlink /proc/$1/cwd' "$1"
}

@test "alone, it keeps six capabilities under a syscall filter, and the driver's child stays outside" {
  hooked_bundle
  given_env ASCEND_VISIBLE_DEVICES=auto
  edit_spec '.hooks.prestart[0].env = ["PATH=/image", "LEAKED=1"]'
  hold_the_leases
  plain_run 3>&- &
  wait_until waiting_hook
  hook=$(confinement_of "$(waiting_hook)")
  driver=$(lab pgrep --newest -x vnpu-driver)
  child=$(confinement_of "$driver")
  environment=$(lab cat "/proc/$driver/environ" | tr '\0' '\n')
  let_go_of_the_leases
  wait $!
  # DAC_OVERRIDE, NET_ADMIN, SYS_CHROOT, SYS_PTRACE, SYS_ADMIN and MKNOD.
  capabilities=$(printf %x $((1 << 1 | 1 << 12 | 1 << 18 | 1 << 19 | 1 << 21 | 1 << 27)))
  assert_equal "$hook" "$capabilities $capabilities 1 2"$'\n/'
  assert_equal "$child" "$(confinement_of self)"
  refute grep -E 'LEAKED|/image' <<<"$environment"
}

@test "with a lease, it keeps one capability, and neither forks nor reads the configuration" {
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=0
  lab strace -ff -o /run/lab/calls -e trace=execve,clone,clone3,fork,vfork,openat,newfstatat,capset,seccomp,prctl \
    vnpu-runtime run --bundle "$BUNDLE" "$CONTAINER" </dev/null
  for stage in prestart poststop; do
    run sed -n "/^execve.*\"$stage\", \"--lease\"/,\$p" "$(grep -l "\"$stage\", \"--lease\"" "$LAB_ROOT"/run/lab/calls.*)"
    assert_output_has 'effective=1<<CAP_SYS_PTRACE, permitted=1<<CAP_SYS_PTRACE,' 'PR_SET_NO_NEW_PRIVS, 1' MODE_FILTER
    assert_output_lacks clone fork /etc/vnpu-runtime
  done
  assert_nothing_held
}

@test "the filter that it loads is a list of allowed calls without execve, clone or socket" {
  run lab strace -o /run/lab/trace -v -s 999 -e trace=seccomp vnpu-hook prestart <<<'{}'
  run grep 'SET_MODE_FILTER, 0, {' "$LAB_ROOT/run/lab/trace"
  assert_output_has 'SECCOMP_RET_ERRNO|0x26' "$(test_for_call openat)" "$(test_for_call mount)"
  for call in execve clone socket ptrace; do assert_output_lacks "$(test_for_call "$call")"; done
}

@test "no call that the hook makes is missing from its list, even when it must kill a hung driver" {
  configure '{"driver_timeout_seconds": 1}'
  sim fault dcmi_init hang --times 1
  hooked_bundle
  given_env ASCEND_VISIBLE_DEVICES=auto ASCEND_VNPU_SPECS=vir05_1c_16g ASCEND_VNPU_MEMORY=1Gi
  trace_prestart
  run plain_run
  unconfigure
  assert_failure_with 'the driver did not answer within 1 s'
  grep -q '^kill(-[0-9]*, SIGKILL) *= 0' "$LAB_ROOT/run/lab/trace"
  sim fault clear
  plain_run
  refute grep ENOSYS < <(sed -n '/MODE_FILTER, 0, {/,$p' "$LAB_ROOT/run/lab/trace")
  assert_nothing_held
}

@test "nor is one missing with a lease, when it ties and frees a limited slice" {
  new_bundle
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g ASCEND_VNPU_MEMORY=1Gi
  lab strace -ff -o /run/lab/slice vnpu-runtime run --bundle "$BUNDLE" "$CONTAINER" </dev/null
  for stage in prestart poststop; do
    run sed -n '/MODE_FILTER, 0, {/,$p' "$(grep -l "^execve.*\"$stage\", \"--lease\"" "$LAB_ROOT"/run/lab/slice.*)"
    assert_output_has 'exit_group(0)'
    assert_output_lacks ENOSYS
  done
  assert_nothing_held
}

@test "poststop never fails a delete, and prestart refuses a lease that is not there" {
  run lab vnpu-hook poststop <<<'not JSON'
  assert_success
  assert_output_has "cannot read the container's state"
  lab vnpu-hook poststop --lease ../../etc </dev/null
  run lab vnpu-hook prestart --lease ../../etc <<<'{"id": "a", "pid": 1}'
  assert_failure_with 'it has ended or belongs to another container'
}

@test "alone, it passes over a chip whose queries hang, and leaves no child behind" {
  configure '{"driver_timeout_seconds": 60}'
  sim fault dcmi_get_device_health hang --chip 0
  hooked_bundle list-npus
  given_env ASCEND_VISIBLE_DEVICES=auto
  run plain_run
  unconfigure
  sim fault clear
  assert_success
  assert_output 1
  run -1 lab pgrep -x vnpu-driver
  assert_nothing_held
}
