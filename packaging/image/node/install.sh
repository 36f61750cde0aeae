#!/bin/sh
# Brings a Kubernetes node up to date with the image and the chart's values. A second run changes nothing.
# vnpu-node runs it in the host's mount namespace.
set -eu
umask 022
# shellcheck source=common.sh source-path=SCRIPTDIR
. "${IMAGE_ROOT:?}/node/common.sh"

# A rename leaves the old file to the programs that are running it, and never shows half of the new one.
replace_if_changed() { # source destination
  if cmp -s "$1" "$2"; then return; fi
  mkdir -p "${2%/*}"
  cp -p "$1" "$2.new"
  sync "$2.new"
  mv -f "$2.new" "$2"
  say "wrote $2"
}

# The prefix of a vnpu-runtime that a deb, an rpm or "cmake --install" has put on this node, or else the chart's own.
runtime_prefix() {
  for candidate in /usr /usr/local; do
    if [ -x $candidate/bin/vnpu-runtime ] && [ -x $candidate/bin/vnpuctl ]; then
      echo $candidate
      return
    fi
  done
  echo "$prefix"
}

# The libraries go first, because a new program may need them.
copy_programs() {
  rm -f "$removal_at_boot"
  (cd "$IMAGE_ROOT$prefix" && find lib bin -type f) | while read -r file; do
    replace_if_changed "$IMAGE_ROOT$prefix/$file" "$prefix/$file"
  done
  ln -sfn "$runtime/bin/vnpuctl" "$vnpuctl"
  # The link is only a convenience, and /usr/local is read-only on some systems.
  if [ "$runtime" = "$prefix" ] && [ ! -e "$command_link" ]; then ln -sf "$vnpuctl" "$command_link" || true; fi
}

has_own_config() {
  [ -e "$config" ] && ! chart_wrote_config && ! cmp -s "$config" "$runtime/share/vnpu-runtime/config.json"
}

# The release that brought pools and the device plugin's answers also brought "vnpuctl cordon".
check_own_runtime() {
  "$runtime/bin/vnpuctl" --help | grep -q cordon ||
    die "the vnpu-runtime in $runtime is too old for the device plugin, so nothing was changed; upgrade or remove it"
  say "this node keeps the vnpu-runtime that it has in $runtime"
}

# Leaves the new configuration in the directory, unless the node keeps its own.
prepare_config() { # directory
  if has_own_config; then
    case ${VNPU_EXISTING_CONFIG:?} in
    keep)
      say "keeping this node's own $config"
      return
      ;;
    refuse) die "cannot write $config: the node has one of its own; set existingConfig to 'keep' or 'replace'" ;;
    esac
  fi
  printf '%s\n' "$config_mark" "${VNPU_CONFIG:?}" >"$1/config.json"
  "$IMAGE_ROOT$prefix/bin/vnpu-device-plugin" --check-config "$1/config.json" ||
    die "the chart's values are refused, so nothing was changed; correct them with 'helm upgrade'"
}

write_config() { # directory
  [ -e "$1/config.json" ] || return 0
  if [ -e "$config" ] && ! chart_wrote_config; then cp -p "$config" "$earlier_config"; fi
  replace_if_changed "$1/config.json" "$config"
}

set_up_engine() {
  if [ "${VNPU_DEFAULT_RUNTIME:?}" = true ]; then
    touch "$made_default"
    set -- --default
  elif [ -e "$made_default" ]; then
    edit_engine --remove # Only a removal brings the earlier default runtime back.
    rm "$made_default"
  fi
  edit_engine "$@"
  restart_engine_if_due "$@"
}

runtime=$(runtime_prefix)
[ "$runtime" = "$prefix" ] || check_own_runtime
staged=$(mktemp -d /run/vnpu-runtime-config.XXXXXX)
trap 'rm -r "$staged"' EXIT
prepare_config "$staged"
copy_programs
write_config "$staged"
set_up_engine
