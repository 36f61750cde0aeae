# shellcheck shell=bash
# Sourced by the scripts that furnish a lab. Runs the calling script again inside the lab, if it is outside.
set -euo pipefail
umask 022
here=$(dirname "$(readlink -f "$0")")
if [[ ! -d /run/lab || -e ${LAB:?set LAB to an absolute scratch folder}/root/run/lab ]]; then
  "$here/lab.sh" up
  exec "$here/lab.sh" run "$here/${0##*/}" "$@"
fi

start() { # name command...
  setsid "${@:2}" </dev/null >>"/var/log/$1.log" 2>&1 &
  echo $! >"/run/lab/$1.pid"
}

stop() { # name
  local pid
  [[ -e /run/lab/$1.pid ]] || return 0
  pid=$(<"/run/lab/$1.pid")
  kill "$pid" 2>/dev/null || true
  timeout 60 tail -s 0.1 --pid="$pid" -f /dev/null || kill -KILL "$pid"
  rm "/run/lab/$1.pid"
}

# Waits until the command succeeds, for as long as the named daemon lives.
wait_for() { # name command...
  local deadline=$((SECONDS + 180))
  until "${@:2}" &>/dev/null; do
    if ((SECONDS > deadline)) || [[ ! -e /proc/$(<"/run/lab/$1.pid") ]]; then
      echo "$1 did not come up; its log ends with:" >&2
      tail -n 10 "/var/log/$1.log" >&2
      return 1
    fi
    sleep 0.2
  done
}

usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0" | grep -v '^shellcheck' >&2
  exit 2
}
