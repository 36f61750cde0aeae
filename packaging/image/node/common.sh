# shellcheck shell=sh disable=SC2034 # The scripts that read this file use its variables.
# Where the chart keeps its files on a Kubernetes node.

prefix=/opt/vnpu-runtime
vnpuctl=$prefix/vnpuctl # A link to the vnpuctl of the installation that the engine uses.
command_link=/usr/local/bin/vnpuctl
config=/etc/vnpu-runtime/config.json
earlier_config=$config.before-helm
config_mark='// Written by the Helm chart vnpu-runtime. Change the values of the release, not this file.'
made_default=$prefix/made-default
removal_at_boot=/etc/tmpfiles.d/vnpu-runtime-chart-removed.conf
restart_due=/run/vnpu-runtime-restart-due

say() { echo "vnpu-node: $*" >&2; }

die() {
  say "$*"
  exit 1
}

chart_wrote_config() { [ -e "$config" ] && [ "$(head -n 1 "$config")" = "$config_mark" ]; }

configure_engine() { # option...
  "$vnpuctl" configure "${VNPU_ENGINE:?}" ${VNPU_ENGINE_CONFIG_FILE:+--config-file "$VNPU_ENGINE_CONFIG_FILE"} "$@"
}

# The note that a restart is due comes before the edit, so a pod that is stopped in between restarts the engine on its
# next run. A reboot drops the note, because the engine has then read its files.
edit_engine() { # option...
  changes=$(configure_engine --dry-run --json "$@")
  case $changes in *'"diff"'*) touch "$restart_due" ;; esac
  configure_engine "$@"
}

restart_engine_if_due() { # option...
  [ -e "$restart_due" ] || return 0
  configure_engine --restart "$@" >/dev/null
  say "restarted $VNPU_ENGINE"
  rm "$restart_due"
}
