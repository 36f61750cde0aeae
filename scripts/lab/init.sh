#!/bin/bash
# Process 1 of a lab: furnishes the new namespaces, then reaps orphans. Only lab.sh starts it.
set -euo pipefail
umask 022
(($$ == 1)) || exit 1
checkout=$(readlink -f "$(dirname "$0")/../..")
# Every write to a system folder lands in this tmpfs, and so ends with the lab.
scratch=$LAB/scratch
overlays=(/etc /opt /usr /usr/local /var)
# The host's own driver, product and engine settings must not show through.
hidden=(
  /usr/local/{Ascend,dcmi} /opt/Ascend /usr/local/{bin,sbin}/npu-smi /var/queue_schedule
  /etc/{ascend_install.info,ascend-docker-runtime.d,hccn.conf,hccl_rootinfo.json,vnpu-runtime}
  /etc/{docker,containerd,cdi,cni,hosts,resolv.conf,subuid,subgid}
  /etc/containers/{oci,containers.conf,containers.conf.d,storage.conf}
)
# A stray client in /usr/local/bin must not stand in front of the one that came with the daemon.
if [[ -x /usr/bin/docker && ! -x /usr/local/bin/dockerd ]]; then hidden+=(/usr/local/bin/docker); fi

mount_cgroups() { # mode
  local mounts target type options
  mounts=$(findmnt -rn -t cgroup,cgroup2 -o TARGET,FSTYPE,FS-OPTIONS | grep '^/sys/fs/cgroup' | sort -u)
  umount -Rl /sys
  mount -t sysfs sysfs /sys
  if [[ $1 == v2 || $mounts == "/sys/fs/cgroup cgroup2"* ]]; then
    mount -t cgroup2 cgroup2 /sys/fs/cgroup
    return
  fi
  mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
  while read -r target type options; do
    mount -t "$type" -o "X-mount.mkdir,${options/,release_agent=*,/,}" "$type" "$target"
  done <<<"$mounts"
}

install_product() { # prefix
  local folder
  mkdir -p "$1"/{bin,sbin,lib,share}
  for folder in bin lib share; do
    if [[ -d $VNPU_BUILD/$folder ]]; then cp -R "$VNPU_BUILD/$folder" "$1/"; fi
  done
  chmod -R u=rwX,go=rX "$1"
}

hide() { # path
  local layer overlay
  [[ -e $1 || -L $1 ]] || return 0
  for overlay in "${overlays[@]}"; do
    if [[ $1 == "$overlay"/* ]]; then layer=$overlay; fi
  done
  local whiteout=$scratch/upper/${layer//\//_}${1#"$layer"}
  mkdir -p "${whiteout%/*}"
  mknod "$whiteout" c 0 0
}

# Builds the lab's system folders under $scratch/root, while the host's can still be named.
stage_system_folders() {
  local folder layer
  for folder in "${hidden[@]}"; do hide "$folder"; done
  for folder in "${overlays[@]}"; do
    layer=${folder//\//_}
    mkdir -p "$scratch"/{upper,work}/"$layer" "$scratch/root$folder"
    mount -t overlay overlay "$scratch/root$folder" \
      -o "lowerdir=$folder,upperdir=$scratch/upper/$layer,workdir=$scratch/work/$layer"
  done
  for folder in /run /dev /var/lib; do mount -t tmpfs -o X-mount.mkdir,mode=755 tmpfs "$scratch/root$folder"; done
  mount --bind "$LAB/log" "$scratch/root/var/log"
  mkdir "$scratch/root"/{var/lib/home,run/lab,run/lock}
}

stage_devices() { # folder
  local device
  for device in null:1:3 zero:1:5 full:1:7 random:1:8 urandom:1:9 tty:5:0; do
    IFS=: read -ra device <<<"$device"
    mknod -m 666 "$1/${device[0]}" c "${device[@]:1}"
  done
  mount -t devpts -o X-mount.mkdir,newinstance,ptmxmode=666 devpts "$1/pts"
  mount -t tmpfs -o X-mount.mkdir tmpfs "$1/shm"
  ln -s pts/ptmx /proc/self/fd "$1/"
  ln -s fd/0 "$1/stdin"
  ln -s fd/1 "$1/stdout"
  ln -s fd/2 "$1/stderr"
}

# The checkout and the lab's folder keep their paths, even under a folder that the lab replaces.
stage_kept_folders() {
  local folder top kept
  IFS=: read -ra kept <<<"$checkout:$LAB_KEEP:$LAB"
  for folder in "${kept[@]}"; do
    top=${folder#/}
    if [[ -d $folder && -d $scratch/root/${top%%/*} ]]; then
      mount --bind -o X-mount.mkdir "$folder" "$scratch/root$folder"
    fi
  done
}

switch_to_staged_folders() {
  local folder
  cd "$scratch/root" # A working directory stays reachable when its path is covered.
  for folder in *; do mount --no-canonicalize --rbind "$folder" "/$folder"; done
  cd /
  umount -l "$scratch" 2>/dev/null || true # Unless it is covered now.
  mount --make-rshared / # New peer groups: nothing propagates to the host.
}

set_up_network() {
  hostname node1
  echo '127.0.0.1 localhost node1' >/etc/hosts
  echo 'nameserver 127.0.0.1' >/etc/resolv.conf
  ip link set lo up
  echo 1 >/proc/sys/net/ipv4/ip_forward # Per namespace. Docker warns at every start without it.
}

mkdir -p "$scratch" "$LAB/log"
mount -t tmpfs -o mode=755 tmpfs "$scratch"
mount_cgroups "$1"
install_product "$scratch/upper/_usr_local"
stage_system_folders
stage_devices "$scratch/root/dev"
stage_kept_folders
switch_to_staged_folders
set_up_network
touch "$LAB/ready"
while :; do
  sleep infinity &
  wait || true
done
