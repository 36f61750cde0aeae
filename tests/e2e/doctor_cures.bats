#!/usr/bin/env bats
# Breaks a working host in many ways. Each time, the doctor must name the cause, and its fix must cure the host.
# The tables hold shell code, which runs in the lab.
# shellcheck disable=SC2016
load helpers/all
load helpers/vnpuctl

setup_file() { lab_up; }

# Each row of the table has five lines:
#
#   1. The severity and the check that the doctor must report. With a request after them, a start with that
#      request must fail while the host is broken, `explain` must refuse it, and both must work afterwards.
#   2. The command that breaks the host.
#   3. A regular expression for the cause, which the finding's summary must match.
#   4. A regular expression for the fix. If it has a group, that part of the printed fix is run as a command.
#   5. What the operator does to follow a fix that is given in words, or to tidy up. "-" is nothing.
host_faults() {
  cat <<'TABLE'
problem config.file D=0
  config '{"placment": "pack"}'
  'placment' is not a key
  did you mean "placement"
  config '{"placement": "pack"}'

problem config.file D=0
  config '{}'; chmod 666 $CONFIG
  config.json has mode 0666
  run '(.*)'
  -

problem config.file D=0
  config '{}'; chown 1000 $CONFIG
  config.json belongs to uid 1000
  run '(.*)'
  -

problem config.chip-table D=auto
  echo '{' >/etc/vnpu-runtime/chips.json
  chips.json.*line
  .
  rm /etc/vnpu-runtime/chips.json

problem install.files D=0
  away /usr/local/bin/vnpu-hook
  vnpu-hook is missing
  install vnpu-runtime again
  back /usr/local/bin/vnpu-hook

problem install.files D=0
  chmod a-x /usr/local/bin/vnpu-hook
  vnpu-hook is not executable
  install vnpu-runtime again
  chmod a+x /usr/local/bin/vnpu-hook

problem install.files D=0
  away /usr/local/bin/vnpu-hook; install /dev/null /usr/local/bin/vnpu-hook
  vnpu-hook cannot be run
  install vnpu-runtime again
  back /usr/local/bin/vnpu-hook

problem install.files
  cd /usr/local/bin; away vnpu-runtime; head -c 99999 vnpu-runtime.away | install /dev/stdin vnpu-runtime
  vnpu-runtime cannot be run
  install vnpu-runtime again
  back /usr/local/bin/vnpu-runtime

problem install.files D=0 M=1Gi
  away $PRIVATE/libvnpu.so
  libvnpu.so is missing
  install vnpu-runtime again
  back $PRIVATE/libvnpu.so

problem install.files D=0 M=1Gi
  away $PRIVATE/libvnpu-compute.so; head -c 1000 $PRIVATE/libvnpu.so >$PRIVATE/libvnpu-compute.so
  libvnpu-compute.so is not a library
  install vnpu-runtime again
  back $PRIVATE/libvnpu-compute.so

problem install.files D=0 S=vir05_1c_16g
  away $PRIVATE/vnpu-driver
  vnpu-driver is missing
  install vnpu-runtime again
  back $PRIVATE/vnpu-driver

problem runtime.missing D=0
  config '{"runtime": "/opt/other-runc"}'
  no NPU container can start: cannot find the real runtime '/opt/other-runc'
  install it
  ln -s "$(type -P runc)" /opt/other-runc

problem runtime.missing D=0
  for program in $(type -aP runc crun | xargs realpath | sort -u); do away $program; done
  no container can start through vnpu-runtime: cannot find the real runtime 'runc'
  install it
  for program in /usr/{,local/}{,s}bin/{runc,crun}.away; do [[ ! -e $program ]] || back ${program%.away}; done

problem runtime.version
  install /bin/false /opt/broken-runc; config '{"runtime": "/opt/broken-runc"}'
  broken-runc does not answer --version
  install it again
  install "$(type -P runc)" /opt/broken-runc

problem engine.program
  mkdir -p /etc/containers; printf '[engine.runtimes]\nascend = ["/opt/gone"]\n' >/etc/containers/containers.conf
  /opt/gone, which is missing
  sudo (.*)
  vnpuctl configure podman --remove; rm -r /etc/containers/containers.conf*

problem engine.unreadable
  mkdir -p /etc/docker; echo '{"runtimes": {"ascend": {"path": "vnpu-runtime"},}}' >/etc/docker/daemon.json
  daemon.json.*line 1
  correct the JSON
  rm /etc/docker/daemon.json

warning driver.files
  mkdir -p /etc/ascend-docker-runtime.d; : >/etc/ascend-docker-runtime.d/base.list
  get none of the driver's libraries
  list /usr/local/Ascend/driver/lib64 in
  echo /usr/local/Ascend/driver/lib64 >/etc/ascend-docker-runtime.d/base.list; vnpuctl doctor; rm -r /etc/ascend-docker-runtime.d

problem driver.missing D=0
  vnpu-sim down
  no Ascend driver in /usr/local/Ascend/driver
  install Huawei's driver
  vnpu-sim up --chips 2

problem driver.missing
  config '{"driver_prefix": "/opt/Ascend"}'
  no Ascend driver in /opt/Ascend/driver
  set "driver_prefix"
  config '{"driver_prefix": "/usr/local/Ascend"}'

problem driver.files D=0
  chmod 777 /usr/local/Ascend/driver/lib64
  lib64 has mode 0777
  run '(.*)'
  -

problem driver.files D=0
  chown 1000 /usr/local/Ascend/driver/lib64/common/libc_sec.so
  libc_sec.so belongs to uid 1000
  run '(.*)'
  -

warning driver.files
  chmod 777 /usr/local/sbin
  /usr/local/sbin has mode 0777
  run '(.*)'
  -

problem driver.answers D=0 S=vir05_1c_16g
  vnpu-sim fault dcmi_init crash; config '{"driver_timeout_seconds": 3}'
  library crashed
  load the driver again or reboot$
  vnpu-sim fault clear; config '{}'

problem driver.answers
  vnpu-sim fault dcmi_init hang; config '{"driver_timeout_seconds": 1}'
  did not answer within 1 s
  check 'npu-smi info'
  vnpu-sim fault clear; config '{}'

problem chips.silent
  vnpu-sim fault dcmi_get_device_health hang --chip 0; config '{"driver_timeout_seconds": 3}'
  chip 0: the driver did not answer within 3 s
  sudo (.*)
  vnpu-sim fault clear; config '{}'; vnpuctl uncordon 0

problem driver.health
  vnpu-sim set 1 health=3
  the health of chip 1 is 'critical'
  sudo (.*)
  vnpu-sim set 1 health=0

warning chips.cordoned
  vnpuctl cordon 1 --reason 'fan; noisy'
  chip 1 has been cordoned for .* \(fan; noisy\)
  sudo (.*)
  -

problem start.trial D=auto
  vnpuctl cordon 0-1
  no chip may be given out: cannot use chip 0: it is cordoned
  run '(.*)'
  vnpuctl uncordon 1

problem nodes.missing D=0
  rm /dev/davinci_manager; config '{"device_wait_seconds": 0}'
  has not made /dev/davinci_manager
  load the driver
  vnpu-sim reboot

problem nodes.missing D=0
  rm /dev/hisi_hdc
  has not made /dev/hisi_hdc
  load the driver
  vnpu-sim reboot

problem nodes.missing D=1
  rm /dev/davinci1; mkdir /dev/davinci1
  /dev/davinci1: it is a directory
  remove that directory, and reload the driver
  rmdir /dev/davinci1; vnpu-sim reboot

problem nodes.missing D=0
  rm /dev/davinci_manager; mkdir /dev/davinci_manager; config '{"device_wait_seconds": 0}'
  /dev/davinci_manager: it is a directory
  remove that directory, and reload the driver
  rmdir /dev/davinci_manager; vnpu-sim reboot

problem nodes.missing
  rm /dev/devmm_svm; mkdir /dev/devmm_svm
  /dev/devmm_svm is no character device
  remove whatever is there, and reload the driver
  rmdir /dev/devmm_svm; vnpu-sim reboot

problem chips.missing
  vnpu-sim set 1 present=off
  this host has had chip 1
  removed for good.*sudo (.*)
  vnpu-sim set 1 present=on

warning nodes.slice-mode
  vnpu-sim slice create 1 vir05_1c_16g; chmod 666 /dev/vdavinci116
  every user of this host may open /dev/vdavinci116
  sudo (.*)
  vnpu-sim slice destroy 116

warning leases.foreign-slice
  vnpu-sim slice create 1 vir05_1c_16g
  slice 116 .* is idle and not ours
  sudo (.*)
  -

problem pools.unknown-chip D=0
  config '{"pools": {"train": {"chips": "0-3", "mode": "exclusive"}}}'
  the pool 'train': it names chip 2, and this host has chips 0, 1
  correct "pools.train.chips"
  config '{"pools": {"train": {"chips": "0-1", "mode": "exclusive"}}}'

problem start.trial D=1 S=auto M=1Gi
  config '{"pools": {"small": {"chips": "1", "mode": "sliced", "template": "vir04"}}}'
  the pool 'small' can serve no container: cannot make the slice 'vir04' on chip 1.*vir05_1c_16g
  correct "pools.small"
  config '{"pools": {"small": {"chips": "1", "mode": "sliced", "template": "vir05_1c_16g"}}}'

problem pools.share-mode D=1 M=1Gi
  vnpu-sim set host vm=on; config '{"pools": {"dev": {"chips": "1", "mode": "shared"}}}'; ! try D=1 M=1Gi
  the shared pool 'dev' needs share mode on chip 1, and the driver's .* returned -8002
  make the pool "exclusive"
  config '{"pools": {"dev": {"chips": "1", "mode": "exclusive"}}}'; vnpu-sim set host vm=off

problem state.directory D=0
  mount -t tmpfs -o ro tmpfs $STATE
  Read-only file system
  sudo (.*)
  umount $STATE

problem state.directory D=0
  mount -t tmpfs -o size=64k tmpfs $STATE; ! cp /dev/zero $STATE/filler
  No space left on device
  free some space
  umount $STATE

problem state.directory D=0
  mount -t tmpfs -o nr_inodes=16 tmpfs $STATE; ! touch $STATE/filler{1..16}
  No space left on device
  df -i
  umount $STATE

problem state.directory D=0 M=1Gi
  mount -t tmpfs -o size=40k tmpfs $STATE
  No space left on device
  free some space
  umount $STATE

problem state.directory D=0
  rm -r $STATE; touch $STATE
  Not a directory
  sudo (.*)
  -

problem state.directory D=0
  rm -r $STATE; ln -s /run/data-disk $STATE
  No such file or directory
  mount or create what the symbolic link
  rm $STATE

problem state.lock D=0
  hold_lock $STATE/locks/leases; kill -STOP $!
  process [0-9]+ \(sleep\) holds it and is stopped
  end it with '(.*)'
  -

problem state.lock
  hold_lock $STATE/locks/leases; echo $! >/run/lab/holder
  it has been taken for 5 s, now by process [0-9]+ \(sleep\)
  see what that process is waiting for
  kill "$(</run/lab/holder)"

problem state.lock D=0
  rm $STATE/locks/leases; mkdir $STATE/locks/leases
  locks/leases: Is a directory
  sudo (.*)
  -

problem state.lock D=0 C=50
  mkdir -p /run/vnpu-runtime/sharing; hold_lock /run/vnpu-runtime/sharing; kill -STOP $!
  sharing: process [0-9]+ \(sleep\) holds it and is stopped
  end it with '(.*)'
  -

problem leases.damaged
  echo '{"trunc' >$STATE/leases/0123456789abcdef0123456789abcdef.json
  0123456789abcdef.json and its spare copy cannot be read
  sudo (.*)
  -

warning leases.leftover
  start left D=0 S=vir05_1c_16g; kill_behind_shim left
  slice 100 .* is not freed yet
  sudo (.*)
  runc delete left

problem leases.stuck-slice
  start left D=0 S=vir05_1c_16g; kill_behind_shim left; vnpu-sim fault dcmi_set_destroy_vdevice fail; ! vnpuctl gc; vnpu-sim fault clear
  slice 100 .* cannot be freed: .*-8005
  sudo (.*)
  runc delete left

problem container.not-started
  create orphan D=0 M=24Gi
  container orphan was created .* and has not been started, and it holds chip 0 with 24 GiB
  sudo (.*)
  -

warning pools.misfit
  start web D=0; config '{"pools": {"dev": {"chips": "0", "mode": "shared"}}}'
  container web keeps running, but would not be given chip 0 again: .* every container needs a memory limit
  set ASCEND_VNPU_MEMORY
  stop web; start web D=0 M=8Gi; vnpuctl doctor web; stop web; vnpuctl share off 0

problem container.driver-replaced
  start web D=0; upgrade_driver
  container web has mounted a '/usr/local/Ascend/driver/lib64' that is not that of the host's driver now
  restart the container
  stop web; start web D=0; vnpuctl doctor web; stop web
TABLE
}

# The functions that the tables use.
write_lab_functions() {
  new_bundle sleep inf
  lab_write /run/lab/functions <<SCRIPT
BUNDLE=$BUNDLE
$(
    cat <<'FUNCTIONS'
CONFIG=/etc/vnpu-runtime/config.json STATE=/var/lib/vnpu-runtime PRIVATE=/usr/local/lib/vnpu-runtime
config() { echo "$1" >$CONFIG; }
away() { mv "$1" "$1.away"; }
back() { mv "$1.away" "$1"; }
variables() { printf '%s\n' "$@" | sed 's/^D=/ASCEND_VISIBLE_DEVICES=/; s/^M=/ASCEND_VNPU_MEMORY=/; s/^S=/ASCEND_VNPU_SPECS=/
  s/^C=/ASCEND_VNPU_COMPUTE=/'; }
explain() { vnpuctl explain $(variables "$@" | sed 's/^/-e /'); }
create() {
  mkdir -p /run/lab/$1
  jq --arg root "$BUNDLE/rootfs" '.root.path = $root | .process.env += $ARGS.positional' \
    --args $(variables "${@:2}") <"$BUNDLE/config.json" >/run/lab/$1/config.json
  vnpu-runtime create --bundle /run/lab/$1 $1
}
start() { create "$@" && vnpu-runtime start $1; }
stop() { vnpu-runtime delete --force $1; }
try() { start trial "$@" && stop trial; }
kill_behind_shim() { runc kill $1 KILL; until runc state $1 | grep -q stopped; do sleep 0.1; done; }
hold_lock() {
  mkdir -p $STATE/locks
  flock --no-fork $1 sleep inf &
  until [[ $(</proc/$!/comm) == sleep ]]; do sleep 0.05; done
}
upgrade_driver() { cd /usr/local/Ascend/driver; cp -al lib64 new; rm -r lib64; mv new lib64; }
FUNCTIONS
  )
SCRIPT
}

in_lab() { lab_detached bash -ec ". /run/lab/functions; $1"; }

findings_of() { # severity check
  jq -r --arg severity "$1" --arg check "$2" \
    '.findings[] | select(.severity == $severity and .check == $check) | .summary, .fix' <<<"$findings"
}

break_and_cure() { # "severity check [request]" breaking-command cause fix afterwards
  local severity check request found
  read -r severity check request <<<"$1"
  run -0 in_lab "config '{}'; rm -rf \$STATE/cordons; $2"
  examine
  assert_finding "$severity" "$check"
  mapfile -t found < <(findings_of "$severity" "$check")
  assert_regex "${found[0]}" "$3"
  if [[ -n $request ]]; then
    run -1 in_lab "explain $request"
    assert_output_has Refused:
    run -1 in_lab "try $request"
    # The start and `explain` give the cause that the doctor gives.
    if [[ $check == state.* ]]; then assert_output --regexp "$3" && prints_part "${found[0]}" in_lab "explain $request"; fi
  fi

  [[ ${found[1]} =~ $4 ]] || fail "the fix does not match $4:" "${found[1]}"
  if [[ -n ${BASH_REMATCH[1]:-} ]]; then
    run -0 in_lab "${BASH_REMATCH[1]}"
    assert_cured "$severity" "$check" "$request"
    [[ $5 == - ]] || run -0 in_lab "$5"
  else
    run -0 in_lab "$5"
    assert_cured "$severity" "$check" "$request"
  fi
}

assert_cured() { # severity check request
  examine
  assert_success
  assert_equal "$(findings_of "$1" "$2")" ''
  assert_finding ok start.trial
  [[ -z $3 ]] || run -0 in_lab "explain $3; try $3"
}

@test "the doctor names the cause of each fault in the table, and its fix cures the host" {
  require podman flock
  sim_up 910B3 2
  write_lab_functions
  in_lab 'mkdir -p /etc/vnpu-runtime; try D=0; vnpuctl doctor' >/dev/null
  local rows first
  mapfile -t rows < <(host_faults | sed '/^$/d; s/^ *//')
  ((${#rows[@]} % 5 == 0 && ${#rows[@]} / 5 >= 30))
  for ((first = 0; first < ${#rows[@]}; first += 5)); do
    echo "row $((first / 5)): ${rows[first]}: ${rows[first + 1]}"
    break_and_cure "${rows[@]:first:5}"
  done
}
