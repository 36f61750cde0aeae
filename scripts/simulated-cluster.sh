#!/bin/bash
# Opens a shell on a stock Kubernetes cluster whose one node has a simulated Ascend driver and no vnpu-runtime.
# The cluster runs in private namespaces, and ends with the shell. The Helm chart's image is loaded on its node.
#
#   sudo scripts/simulated-cluster.sh [COMMAND...]    COMMAND runs in place of the shell
#
# It installs what is missing and builds into build-cluster/, unless VNPU_BUILD names a finished build.
# Kubernetes and Helm come from conda-forge, so it needs micromamba.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/common.sh"
. "$checkout/scripts/lib/install.sh"

lab() { "$checkout/scripts/lab/lab.sh" "$@"; }

build() {
  export VNPU_BUILD=$checkout/build-cluster
  install_packages build plugin
  say "building in $VNPU_BUILD (a few minutes the first time)"
  configure_build "$VNPU_BUILD" -DCMAKE_BUILD_TYPE=None -DVNPU_SELF_CONTAINED=OFF -DVNPU_DEVICE_PLUGIN=ON
  cmake --build "$VNPU_BUILD" --parallel "$(nproc)" >"$VNPU_BUILD/build.log" 2>&1 ||
    die "the build failed:"$'\n'"$(tail -n 30 "$VNPU_BUILD/build.log")"
}

case ${1:-} in
-h | --help) usage 0 ;;
-*) usage 2 >&2 ;;
'') set -- PS1='simulated-node:\w# ' HISTFILE=/dev/null bash --norc ;;
esac

need_root
install_packages lab cluster
install_kubernetes
have_kubernetes || die "Kubernetes is not installed; put micromamba in PATH (https://mamba.readthedocs.io)"
[[ -n ${VNPU_BUILD:-} ]] || build

LAB=$(mktemp -d -t vnpu-cluster.XXXXXX)
export LAB
trap 'trap "" INT TERM HUP; lab down; rm -rf "$LAB"' EXIT
trap 'exit 130' INT TERM HUP
say "starting Kubernetes $kubernetes_version on a simulated host with eight Ascend 910B3 chips"
LAB_OWNER=$$ LAB_KEEP=$kubernetes_prefix lab up
lab run vnpu-sim up --model 910B3 --chips 8 >/dev/null
"$checkout/scripts/lab/kubernetes.sh" stock "$kubernetes_prefix/bin"
lab run install "$checkout/scripts/demo/commands/sudo" /usr/local/bin/ # The guide uses it.
lab run env -C "$checkout" "$@"
