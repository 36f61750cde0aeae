#!/bin/bash
# Shows vnpu-runtime at work, with a real Docker daemon and a simulated Ascend host. Both run in private
# namespaces, so this machine's Docker, /dev and /etc stay as they are.
#
#   sudo scripts/demo.sh           the tour
#   sudo scripts/demo.sh --shell   a shell on the simulated host
#
# It installs what is missing and builds into build-demo/, unless VNPU_BUILD names a finished build.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/common.sh"
. "$checkout/scripts/lib/install.sh"

lab() { "$checkout/scripts/lab/lab.sh" "$@"; }

build() {
  export VNPU_BUILD=$checkout/build-demo
  install_packages build lab
  say "building in $VNPU_BUILD (a few minutes the first time)"
  # Unoptimised, which is much quicker to build.
  configure_build "$VNPU_BUILD" -DCMAKE_BUILD_TYPE=None -DVNPU_SELF_CONTAINED=OFF
  cmake --build "$VNPU_BUILD" --parallel "$(nproc)" >"$VNPU_BUILD/build.log" 2>&1 ||
    die "the build failed:"$'\n'"$(tail -n 30 "$VNPU_BUILD/build.log")"
}

clean_up() {
  trap '' INT TERM HUP # A second Ctrl-C must not leave half of it behind.
  lab down
  rm -rf "$LAB"
}

start_host() {
  LAB=$(mktemp -d -t vnpu-demo.XXXXXX)
  export LAB
  trap clean_up EXIT
  trap 'exit 130' INT
  trap 'exit 143' TERM HUP
  say "starting Docker on a simulated host with eight Ascend 910B3 chips"
  LAB_OWNER=$$ lab up
  # A chip serves a second container only in share mode, which is the operator's to switch on.
  lab run vnpu-sim up --model 910B3 --chips 8 --share 0 --driver-version 25.5.0 >/dev/null
  "$checkout/scripts/lab/docker.sh" up
  lab run docker tag localhost/npu:lab demo
}

case $* in
'') inside=("$checkout/scripts/demo/tour.sh") ;;
--shell) inside=(bash --rcfile "$checkout/scripts/demo/shell.bash") ;;
-h | --help) usage 0 ;;
*) usage 2 >&2 ;;
esac

need_root
if [[ -n ${VNPU_BUILD:-} ]]; then install_packages lab; else build; fi
start_host
# The guides need stand-ins for sudo, systemctl and a reboot.
LAB_PATH=$checkout/scripts/demo/commands${LAB_PATH:+:$LAB_PATH} lab run "${inside[@]}"
