#!/bin/bash
# A lab that runs a newer Debian, with systemd as process 1, on cgroup v2. Every write goes to memory.
#
#   LAB=DIR systemd.sh up
#
# Afterwards `lab.sh run` runs commands in that system, and `lab.sh down` ends it. The product is in /usr/local,
# its units are installed, Docker and Podman know nothing of it yet, and the test image is /root/image.tar.
# scripts/test.sh builds the Debian root that this needs.
set -euo pipefail
umask 022
self=$(readlink -f "$0") here=${self%/*}
checkout=${here%/scripts/lab}
machine=/run/machine
root=$machine/root

mount_root() { # debian-root
  local directory
  mount -t tmpfs -o X-mount.mkdir,mode=755 tmpfs $machine
  mkdir $machine/{upper,work,root}
  mount -t overlay overlay -o "lowerdir=$1,upperdir=$machine/upper,workdir=$machine/work" $root
  for directory in dev run var/lib/{docker,containerd,containers}; do
    mount -t tmpfs -o X-mount.mkdir,mode=755 tmpfs "$root/$directory"
  done
  cp -a /dev/{null,zero,full,random,urandom,tty,ptmx,fd,stdin,stdout,stderr} $root/dev/
  mount -t devpts -o X-mount.mkdir,newinstance,ptmxmode=666 devpts $root/dev/pts
  mount -t tmpfs -o X-mount.mkdir tmpfs $root/dev/shm
  mount --bind -o ro,X-mount.mkdir "$checkout" "$root$checkout"
}

# Nothing inside may change a setting of the host's kernel. Only the network's sysctls are private, so only they
# stay writable.
mount_kernel_file_systems() {
  mount -t proc proc $root/proc
  mount --bind $root/proc/sys/net $root/proc/sys/net
  mount --rbind $root/proc/sys $root/proc/sys
  mount -o remount,bind,ro $root/proc/sys
  mount -t sysfs -o ro sysfs $root/sys
  mount -t cgroup2 cgroup2 $root/sys/fs/cgroup
}

mask_units_that_reach_the_host() {
  local unit
  for unit in systemd-{sysctl,binfmt,modules-load,pstore,firstboot}.service {console-getty,getty@tty1,modprobe@}.service \
    {fstrim,apt-daily,apt-daily-upgrade}.timer sys-kernel-{debug,tracing,config}.mount dev-hugepages.mount \
    sys-fs-fuse-connections.mount; do
    ln -sf /dev/null "$root/etc/systemd/system/$unit"
  done
}

install_product() {
  local library unit
  cp -R /usr/local/bin/vnpu* $root/usr/local/bin/
  cp -R /usr/local/lib/vnpu* $root/usr/local/lib/
  # A build that is not self-contained needs libraries of the Debian that built it.
  { ldd /usr/local/bin/vnpu* 2>/dev/null || true; } | { grep -oP '=> \K/\S+' || true; } | sort -u |
    while read -r library; do
      [[ -e $root$library ]] || cp -L "$library" $root/usr/local/lib/
    done
  chroot $root ldconfig
  for unit in "$checkout"/config/systemd/*.in; do
    sed 's|@prefix@|/usr/local|' "$unit" >"$root/etc/systemd/system/$(basename "$unit" .in)"
  done
}

write_settings() {
  cp /etc/{hosts,resolv.conf} $root/etc/
  hostname >$root/etc/hostname
  mkdir -p $root/etc/{docker,containers}
  echo '{"bridge": "none", "iptables": false, "ip6tables": false}' >$root/etc/docker/daemon.json
  # Podman's own limits cannot be set if root lacks CAP_SYS_RESOURCE, or the host's cgroup v2 the pids controller.
  printf '%s\n' '[containers]' 'netns = "none"' 'default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]' \
    'pids_limit = 0' >$root/etc/containers/containers.conf
}

# This is process 1 of the machine's namespaces, which lie inside the lab's.
boot() { # debian-root image-archive
  mount_root "$1"
  mount_kernel_file_systems
  mask_units_that_reach_the_host
  install_product
  write_settings
  cp "$2" $root/root/image.tar
  cd $root
  mkdir old
  pivot_root . old
  hash -r
  umount -l /old
  mount --make-rshared /
  exec env -i container=lab /usr/lib/systemd/systemd
}

# This runs in the lab.
launch() { # debian-root
  local archive
  archive=$("$here/image.sh" archive)
  mkdir /sys/fs/cgroup/machine
  echo $$ >/sys/fs/cgroup/machine/cgroup.procs
  setsid unshare --mount --propagation private --pid --cgroup --fork --kill-child "$self" boot "$1" "$archive" \
    </dev/null &>/var/log/boot.log &
}

# Sets systemd_pid to its number on the host.
find_systemd() {
  local cgroup
  while read -r cgroup; do
    read -r systemd_pid 2>/dev/null <"$cgroup/machine/init.scope/cgroup.procs" &&
      [[ -S /proc/$systemd_pid/root/run/systemd/private ]] && return
  done <"$LAB/cgroups"
  return 1
}

up() {
  local deadline
  # shellcheck source-path=SCRIPTDIR
  . "$here/../lib/debian_root.sh"
  have_debian_root || { echo "lab: $debian_root is missing; scripts/test.sh builds it" >&2 && exit 1; }
  LAB_KEEP=${LAB_KEEP:-}:$debian_root "$here/lab.sh" up v2
  [[ ! -e $LAB/machine ]] || return 0
  "$here/lab.sh" run "$self" launch "$debian_root"
  deadline=$((SECONDS + 120))
  until find_systemd; do
    ((SECONDS < deadline)) || { echo "lab: systemd did not start: $(<"$LAB/log/boot.log")" >&2 && exit 1; }
    sleep 0.1
  done
  echo "$systemd_pid" >"$LAB/machine"
  ln -sfn "/proc/$systemd_pid/root" "$LAB/root"
  "$here/lab.sh" run systemctl is-system-running --wait >/dev/null ||
    "$here/lab.sh" run systemctl --failed --no-legend >&2
}

case ${1:-} in
up) up ;;
launch) launch "$2" ;;
boot) (($$ == 1)) && boot "$2" "$3" ;;
*)
  sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2
  exit 2
  ;;
esac
