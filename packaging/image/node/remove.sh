#!/bin/sh
# Takes what install.sh did off a Kubernetes node. vnpu-node runs it in the host's mount namespace.
set -eu
# shellcheck source=common.sh source-path=SCRIPTDIR
. "${IMAGE_ROOT:?}/node/common.sh"

has_leases() {
  set -- /var/lib/vnpu-runtime/leases/*.json
  [ -e "$1" ]
}

restore_config() {
  chart_wrote_config || return 0
  if [ -e "$earlier_config" ]; then
    mv "$earlier_config" "$config"
  elif grep -q '"runtime":' "$config"; then
    say "$config stays, because running containers need the real runtime that it names"
  else
    rm "$config"
  fi
}

# The engine remembers the runtime's path for each container that it has started, and stops them through it. So that
# one program stays until systemd deletes it at the next boot. Without the others it refuses NPUs.
remove_programs() {
  mkdir -p "${removal_at_boot%/*}"
  printf '%s\n' "R! $prefix" "r! $removal_at_boot" >"$removal_at_boot"
  if [ "$(readlink "$command_link")" = "$vnpuctl" ]; then rm "$command_link"; fi
  find "$prefix" ! -type d ! -path "$prefix/bin/vnpu-runtime" -exec rm {} +
  say "vnpu-runtime is removed; $prefix/bin/vnpu-runtime stays for running containers until the next boot"
}

if [ ! -L "$vnpuctl" ]; then
  say "the chart has nothing on this Kubernetes node"
  exit
fi

if [ "$(readlink "$vnpuctl")" = "$prefix/bin/vnpuctl" ]; then
  # Nothing could free a slice after the removal.
  if has_leases; then "$vnpuctl" gc || true; fi
  if has_leases; then die "cannot remove vnpu-runtime: containers hold NPUs; end those that 'vnpuctl status' lists"; fi
  edit_engine --remove
  restart_engine_if_due --remove
else
  say "the node's own vnpu-runtime stays, and so does the engine's setup for it"
fi
restore_config
remove_programs
