# shellcheck shell=bash
# The newer Debian that the lab boots with systemd. It lives outside the checkout, so that it is built once per
# machine. VNPU_TEST_DEBIAN names the suite: trixie (Debian 13) or sid (unstable).

debian_suite=${VNPU_TEST_DEBIAN:-trixie}
debian_root=${VNPU_TEST_CACHE:-/var/cache/vnpu-runtime-tests}/debian-$debian_suite

have_debian_root() { [[ -x $debian_root/usr/lib/systemd/systemd ]]; }

# The Debian mirror that this machine's apt uses. It is empty on another distribution.
debian_mirror() {
  # shellcheck disable=SC2016
  apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' 2>/dev/null | sed -n 1p
}

# Each step has a mount namespace of its own, so that an interrupted run leaves no mount behind.
build_debian_root() ( # directory mirror
  local packages=(systemd systemd-sysv dbus docker.io docker-cli docker-compose docker-buildx containerd runc crun
    podman conmon catatonit iptables iproute2 procps jq curl)
  eval "$(apt-config shell http_proxy Acquire::http::Proxy)"
  export http_proxy DEBIAN_FRONTEND=noninteractive
  unshare --mount debootstrap --variant=minbase --force-check-gpg "$debian_suite" "$1" "$2" || return
  printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$1/usr/sbin/policy-rc.d"
  printf '%s\n' force-unsafe-io 'path-exclude=/usr/share/doc/*' 'path-exclude=/usr/share/locale/*' \
    >"$1/etc/dpkg/dpkg.cfg.d/lab"
  cp /etc/hosts /etc/resolv.conf "$1/etc/"
  # /proc is read-only, so that no maintainer script can set a sysctl of this machine.
  # shellcheck disable=SC2016
  unshare --mount --pid --fork bash -ec 'mount -t proc -o ro proc "$1/proc"
    chroot "$1" apt-get install -y --no-install-recommends "${@:2}"' bash "$1" "${packages[@]}" || return
  rm "$1/usr/sbin/policy-rc.d" "$1"/var/cache/apt/archives/*.deb
)
