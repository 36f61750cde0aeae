# shellcheck shell=bash
# Installs what is missing of scripts/packages.txt, Kubernetes and a newer Debian for the lab. Needs common.sh.

# shellcheck source-path=SCRIPTDIR
. "$(dirname "${BASH_SOURCE[0]}")/kubernetes.sh"
# shellcheck source-path=SCRIPTDIR
. "$(dirname "${BASH_SOURCE[0]}")/debian_root.sh"

is_present() { # package [sign]
  case ${2:-} in
  /*) [[ -e $2 ]] ;;
  ?*) have "$2" ;;
  *) [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]] ;;
  esac
}

missing_packages() { # group...
  local group package sign
  while read -r group package sign; do
    [[ -n $group && " $* " == *" $group "* ]] || continue
    # With neither a sign nor dpkg there is no telling; the tests that need it will say.
    [[ -n $sign ]] || have dpkg-query || continue
    is_present "$package" "$sign" || echo "$package"
  done <"${checkout:?}/scripts/packages.txt" | sort -u
}

# Debian starts a service when it installs it, unless policy-rc.d forbids that. Ours is seen by apt alone.
apt_install_quietly() ( # package...
  policy=/usr/sbin/policy-rc.d forbid='' placeholder=''
  trap 'rm -f ${forbid:+"$forbid"} ${placeholder:+"$placeholder"}' EXIT
  trap 'exit 130' INT TERM HUP
  forbid=$(mktemp -p /usr/sbin)
  printf '#!/bin/sh\nexit 101\n' >"$forbid"
  chmod +x "$forbid"
  [[ -e $policy ]] || { placeholder=$policy && touch "$policy"; }
  # shellcheck disable=SC2016
  DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 unshare --mount \
    sh -ec 'mount --bind "$1" "$2"; shift 2; exec "$@"' sh "$forbid" "$policy" \
    apt-get install -qq --no-install-recommends --no-remove "$@" >/dev/null
)

# An engine that was installed for the lab's sake must not start at the next boot either.
disable_services() { # package...
  local package
  have systemctl || return 0
  for package; do
    dpkg -L "$package" 2>/dev/null | sed -nE 's,.*/systemd/system/([^/@]+\.(service|socket|timer))$,\1,p' |
      xargs -r systemctl --quiet disable 2>/dev/null || true
  done
}

refuse_second_docker() { # package...
  if [[ " $* " == *" docker.io "* && (-S /run/docker.sock || -e /snap/bin/docker) ]]; then
    die "this machine has a Docker whose dockerd is not in PATH; add its folder to PATH, as no second one is installed"
  fi
}

install_packages() { # group...
  local missing engine new_engines=()
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  have apt-get || die "install these (Debian's names), then run this again: ${missing[*]}"
  ((EUID == 0)) || die "run this with sudo, or first: sudo apt-get install ${missing[*]}"
  refuse_second_docker "${missing[@]}"
  for engine in docker.io containerd podman prometheus; do is_present "$engine" || new_engines+=("$engine"); done
  say "installing ${missing[*]}"
  apt-get update -qq || say "the package lists could not be updated; trying with the old ones"
  (
    # Also after a failure or Ctrl-C: the next run would take those engines for the user's own.
    trap 'disable_services "${new_engines[@]}"' EXIT
    trap 'exit 130' INT TERM HUP
    apt_install_quietly "${missing[@]}" || die "apt-get could not install: ${missing[*]}"
    # From Debian 13 on, the client is a package of its own.
    if [[ " ${missing[*]} " == *" docker.io "* ]] && ! have docker; then apt_install_quietly docker-cli; fi
  )
}

install_kubernetes() {
  if have_kubernetes; then return; fi
  if ! have micromamba; then
    say "micromamba is not in PATH, so Kubernetes is not installed and its tests will be skipped"
    return
  fi
  say "installing Kubernetes $kubernetes_version from conda-forge into $kubernetes_prefix"
  micromamba create --quiet --yes --prefix "$kubernetes_prefix" --override-channels --channel conda-forge \
    kubernetes-{server,node,client}="$kubernetes_version" kubernetes-helm=3 etcd >/dev/null ||
    say "that failed, so the Kubernetes tests will be skipped"
}

install_debian_root() {
  local mirror
  if have_debian_root; then return; fi
  mirror=$(debian_mirror) || true
  if [[ -z $mirror ]] && have apt-get && apt-get update -qq; then mirror=$(debian_mirror) || true; fi
  if [[ -z $mirror ]]; then
    say "apt names no Debian mirror, so the tests under systemd will be skipped"
    return
  fi
  say "building Debian $debian_suite with systemd and its engines in $debian_root (about 850 MB)"
  mkdir -p "${debian_root%/*}"
  rm -rf --one-file-system "$debian_root.new"
  if build_debian_root "$debian_root.new" "$mirror" &>"$debian_root.log"; then
    mv -T "$debian_root.new" "$debian_root"
  else
    say "that failed, so the tests under systemd will be skipped; see $debian_root.log"
  fi
}
