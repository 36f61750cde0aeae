# shellcheck shell=bash
# Where the tests' Kubernetes lives: outside the checkout, so that it is fetched once per machine.

# The last release whose kubelet accepts Debian 12's containerd 1.6.
kubernetes_version=1.34
kubernetes_prefix=${VNPU_TEST_CACHE:-/var/cache/vnpu-runtime-tests}/kubernetes-$kubernetes_version

have_kubernetes() {
  local program
  for program in etcd kube-{apiserver,scheduler,controller-manager} kubelet kubectl helm; do
    [[ -x $kubernetes_prefix/bin/$program ]] || return 1
  done
}
