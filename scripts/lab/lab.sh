#!/bin/bash
# A throw-away machine for container engines: private mount, network, PID, UTS, IPC and cgroup namespaces,
# with the built product installed in /usr/local. LAB names its folder, which keeps the logs.
#
#   LAB=DIR lab.sh up [v2]                   v2: show only cgroup2 at /sys/fs/cgroup
#   LAB=DIR lab.sh run [NAME=VALUE...] CMD   run CMD inside, with a clean environment
#   LAB=DIR lab.sh down                      end every process, mount and cgroup of the lab
#
# Read by "up": VNPU_BUILD, the build tree to install (default: build); LAB_KEEP, more host folders that must
# stay visible, separated by ":"; LAB_OWNER, a process whose end takes the lab down.
# Read by "run": LAB_PATH, folders to put first in PATH, such as those of a newer engine.
set -euo pipefail
: "${LAB:?set LAB to an absolute scratch folder}"

die() {
  echo "lab: $*" >&2
  exit 1
}

# Sets init_pid. The cgroup's name tells our init from a stranger that got its number later.
find_init() {
  local name
  [[ -e $LAB/init ]] && read -r init_pid name <"$LAB/init" &&
    [[ -e /proc/$init_pid/root && $(<"/proc/$init_pid/cgroup") == *"/$name/"* ]]
}

read_cgroups() { mapfile -t cgroups <"$LAB/cgroups"; }

make_cgroup() { # folder
  mkdir -p "$1"
  if [[ -e $1/tasks && -e $1/cpuset.cpus ]]; then # A v1 cpuset starts empty.
    cat "$1/../cpuset.cpus" >"$1/cpuset.cpus"
    cat "$1/../cpuset.mems" >"$1/cpuset.mems"
  fi
}

make_cgroups() { # name
  local cgroup
  findmnt -rn -t cgroup,cgroup2 -o TARGET | grep '^/sys/fs/cgroup' | sort -u | sed "s|\$|/$1|" >"$LAB/cgroups"
  read_cgroups
  for cgroup in "${cgroups[@]}"; do
    make_cgroup "$cgroup"
    make_cgroup "$cgroup/daemons"
  done
}

# cgroup v2 hands controllers down only from a cgroup that holds no process.
vacate_cgroups() {
  local cgroup pids pid controllers controller
  for cgroup in "${cgroups[@]}"; do
    while mapfile -t pids <"$cgroup/cgroup.procs" && ((${#pids[@]})); do
      for pid in "${pids[@]}"; do
        echo "$pid" 2>/dev/null >"$cgroup/daemons/cgroup.procs" || [[ ! -e /proc/$pid ]]
      done
    done
    [[ -e $cgroup/cgroup.controllers ]] || continue
    read -ra controllers <"$cgroup/cgroup.controllers" || true
    for controller in "${controllers[@]}"; do
      echo "+$controller" 2>/dev/null >"$cgroup/cgroup.subtree_control" || true
    done
  done
}

# A daemon that inherits a caller's pipe keeps that caller waiting.
close_inherited_fds() {
  local fd
  for fd in /proc/"$BASHPID"/fd/*; do
    fd=${fd##*/}
    if ((fd > 2)); then exec {fd}>&-; fi
  done
}

start_init() { # cgroup-mode
  local cgroup
  close_inherited_fds
  for cgroup in "${cgroups[@]}"; do echo "$BASHPID" >"$cgroup/cgroup.procs"; done
  exec setsid env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin LAB="$LAB" LAB_KEEP="${LAB_KEEP:-}" \
    VNPU_BUILD="$(realpath -m "${VNPU_BUILD:-$here/../../build}")" \
    unshare --mount --propagation private --net --pid --uts --ipc --cgroup --fork --kill-child --mount-proc \
    "$here/init.sh" "$1"
}

claim_folder() {
  [[ $LAB == /* ]] || die "LAB must be an absolute path"
  mkdir -p "$LAB"
  [[ -e $LAB/cgroups || -z $(ls -A "$LAB") ]] || die "$LAB is neither empty nor an earlier lab"
  down
}

up() { # cgroup-mode
  local name=vnpu-lab-$$-$RANDOM starter
  ((EUID == 0)) || die "namespaces and cgroups need root; use sudo"
  if find_init; then return; fi
  here=$(dirname "$(readlink -f "$0")")
  claim_folder
  make_cgroups "$name"
  start_init "$1" </dev/null >"$LAB/init.log" 2>&1 &
  starter=$!
  until [[ -e $LAB/ready ]]; do
    if [[ ! -e /proc/$starter ]]; then
      down
      die "cannot start: $(<"$LAB/init.log")"
    fi
    sleep 0.03
  done
  vacate_cgroups
  init_pid=$(pgrep -P "$starter")
  echo "$init_pid $name" >"$LAB/init"
  ln -s "/proc/$init_pid/root" "$LAB/root"
  if [[ -n ${LAB_OWNER:-} ]]; then
    read -r _ < <(close_inherited_fds && exec setsid "$here/lab.sh" watch </dev/null 2>/dev/null)
  fi
}

run() {
  local cgroup leaf
  find_init || die "not up; start it with: LAB=$LAB $0 up"
  read_cgroups
  # After systemd.sh, commands run in the system that it has booted inside the lab.
  if [[ -e $LAB/machine ]]; then init_pid=$(<"$LAB/machine"); fi
  for cgroup in "${cgroups[@]}"; do
    leaf=$cgroup/daemons
    if [[ -e $LAB/machine && -d $cgroup/machine ]]; then leaf=$cgroup/machine/shell && mkdir -p "$leaf"; fi
    echo $$ >"$leaf/cgroup.procs"
  done
  exec nsenter -t "$init_pid" -m -n -p -u -i -C env -i LAB="$LAB" HOME=/var/lib/home TERM="${TERM:-dumb}" \
    LANG=C.UTF-8 KUBECONFIG=/var/lib/kubernetes/kubeconfig PODMAN_IGNORE_CGROUPSV1_WARNING=1 \
    PATH="${LAB_PATH:+$LAB_PATH:}/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin" "$@"
}

remove_cgroup() { # folder
  local deadline=$((SECONDS + 60))
  while [[ -d $1 ]] && ! find "$1" -depth -type d -exec rmdir {} + 2>/dev/null; do
    ((SECONDS < deadline)) || die "cannot remove $1"
    # Whatever is left was started by this lab. A frozen process dies only once it is thawed.
    grep -rhx '[1-9][0-9]*' --include=cgroup.procs "$1" 2>/dev/null | xargs -r kill -KILL 2>/dev/null || true
    find "$1" -name freezer.state -exec sh -c 'for f; do echo THAWED >"$f"; done' sh {} + 2>/dev/null || true
    sleep 0.05
  done
}

remove_cgroups() {
  local cgroup
  # The freezer goes first, since a paused container would hold up the others.
  for cgroup in "${cgroups[@]}"; do [[ $cgroup != */freezer/* ]] || remove_cgroup "$cgroup"; done
  for cgroup in "${cgroups[@]}"; do remove_cgroup "$cgroup"; done
}

down() {
  [[ -e $LAB/cgroups ]] || return 0
  if find_init; then kill -KILL "$init_pid"; fi # This ends the whole PID namespace.
  read_cgroups
  remove_cgroups
  rm -f "$LAB"/{init,machine,ready,root}
}

# It needs no file once it has started, because a dying owner may remove the lab's folder.
watch_owner() {
  find_init || return 0
  read_cgroups
  echo watching
  exec >/dev/null
  while [[ -e /proc/$LAB_OWNER && -d ${cgroups[0]} ]]; do sleep 1; done
  remove_cgroups
}

case ${1:-} in
up) up "${2:-host}" ;;
run) run "${@:2}" ;;
down) down ;;
watch) watch_owner ;;
*)
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
  ;;
esac
