#!/usr/bin/env bats
# The packages in roots other than this machine's.
load helpers

# The root is fetched once and kept. Each test changes only an overlay of it.
in_debian_11() { # script
  local root=${VNPU_TEST_CACHE:-/var/cache/vnpu-runtime-tests}/debian-11 mirror
  if [[ ! -e $root/ready ]]; then
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
    rm -rf "$root"
    unshare --mount debootstrap --variant=minbase bullseye "$root" ${mirror:+"$mirror"} >/dev/null
    touch "$root/ready"
  fi
  mkdir "$BATS_TEST_TMPDIR/scratch"
  # shellcheck disable=SC2016
  unshare --mount --net --pid --fork sh -ec 'mount -t tmpfs tmpfs "$2"; cd "$2"; mkdir upper work root
    mount -t overlay -o "lowerdir=$1,upperdir=upper,workdir=work" overlay root
    mount -t proc proc root/proc; mknod -m 666 root/dev/null.new c 1 3; mv root/dev/null.new root/dev/null
    cp "$3"/*_amd64.deb root/tmp/; exec chroot root sh -ec "$4"' sh "$root" "$BATS_TEST_TMPDIR/scratch" "$DIST" "$1"
}

@test "the deb installs, starts and goes in Debian 11" {
  require root debootstrap
  run in_debian_11 'dpkg --install /tmp/*.deb
    vnpuctl --version
    vnpu-device-plugin --version
    vnpuctl configure docker
    printf "#!/bin/sh\necho handed over: \$*\n" >/usr/sbin/runc; chmod +x /usr/sbin/runc
    vnpu-runtime state demo
    vnpu-hook 2>&1 | grep prestart
    LD_PRELOAD=/usr/lib/vnpu-runtime/libvnpu.so grep -q libvnpu /proc/self/maps
    dpkg --purge vnpu-device-plugin vnpu-runtime vnpu-runtime-simulator
    test ! -e /etc/docker/daemon.json -a ! -e /usr/bin/vnpu-runtime'
  assert_success
  assert_output_has "handed over: state demo"
}

@test "the rpm installs, verifies and erases in a root with glibc 2.17" {
  require root rpm busybox
  root=$BATS_TEST_TMPDIR/root
  mkdir -p "$root"/{bin,dev,proc,lib64}
  cp -a "$(sysroot_of amd64)"/lib64/{ld-*,lib{c,m,dl,rt,pthread}[.-]*} "$root/lib64/"
  cp "$(command -v busybox)" "$root/bin/"
  chroot "$root" /bin/busybox --install -s /bin
  touch "$root/dev/null"
  # shellcheck disable=SC2016
  in_root() { unshare --mount --pid --fork sh -ec 'mount -t proc proc "$0/proc"; exec "$@"' "$root" "$@"; }
  rpm_in_root() { in_root rpm --root "$root" --dbpath /var/lib/rpm --nodeps "$@"; }

  prints_part "sudo vnpuctl configure docker" rpm_in_root --install "$(rpm_file vnpu-runtime)" "$(rpm_file vnpu-runtime-simulator)"
  rpm_in_root --verify vnpu-runtime vnpu-runtime-simulator
  in_root chroot "$root" /usr/bin/vnpuctl configure docker
  rpm_in_root --upgrade --replacepkgs "$(rpm_file vnpu-runtime)"
  grep -q /usr/bin/vnpu-runtime "$root/etc/docker/daemon.json"

  rpm_in_root --erase vnpu-runtime vnpu-runtime-simulator
  prints '' find "$root/usr" "$root/etc" ! -type d

  # With an engine running, the shim stays and still knows its real runtime.
  rpm_in_root --install "$(rpm_file vnpu-runtime)"
  echo '{"runtime": "/bin/echo"}' >"$root/etc/vnpu-runtime/config.json"
  in_root chroot "$root" /usr/bin/vnpuctl configure docker
  cp "$(command -v sleep)" "$BATS_TEST_TMPDIR/dockerd"
  # shellcheck disable=SC2016
  in_root sh -c '"$0" 60 & until grep -qx dockerd "$2"/proc/[0-9]*/comm; do sleep 0.1; done 2>/dev/null
    exec rpm --root "$2" --dbpath /var/lib/rpm --nodeps --erase "$1"' "$BATS_TEST_TMPDIR/dockerd" vnpu-runtime "$root"
  prints 'state demo' in_root chroot "$root" /usr/bin/vnpu-runtime state demo
}
