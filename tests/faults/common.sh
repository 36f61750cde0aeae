# shellcheck shell=bash
# These functions kill a program at a chosen system call, inside a lab with a simulated host, and then check
# that no slice or lease has leaked. The caller sets $bundle.
# shellcheck disable=SC2154
set -euo pipefail

state=/var/lib/vnpu-runtime
work=$(mktemp -d)
program=
trap 'unwrap_victim; rm -r "$work"' EXIT

slice_list() { vnpu-sim status --json | jq -c '[.slices[] | [.id, .template]] | sort'; }

holdings() {
  slice_list
  find "$state"/{leases,containers} -mindepth 1 -maxdepth 1 2>/dev/null | sort || true
}

# A lease must stay for minutes if a killed process left its driver call in doubt. No call is really on its way
# any more, so this moves the end of that time into the past, in the lease and in its spare copy.
settle_calls_in_doubt() {
  local file text expire='select(.slice.pending) | .slice.pending.settles_at = 0'
  for file in "$state"/leases/*; do
    if [[ $file == *.spare ]] && text=$(readlink "$file" | jq -ce "$expire"); then ln -sfn "$text" "$file"; fi
    if [[ $file == *.json ]] && text=$(jq -ce "$expire" "$file"); then echo "$text" >"$file"; fi
  done
}

# Whatever exists now belongs to bystanders, and must be all there is after every fault.
remember_bystanders() {
  vnpuctl gc >/dev/null
  bystanders=$(holdings)
}

# A killed program leaves its children behind, and they may still be at work.
await_stragglers() { # description
  local deadline=$((SECONDS + 60)) stragglers
  # shellcheck disable=SC2009 # pgrep does not show what a process waits in.
  while stragglers=$(ps -e -o state=,comm=,wchan= | grep -E '^[^Z] (vnpu-(runtime|hook|driver)|strace)'); do
    if ((SECONDS > deadline)); then
      echo "after $1, these processes do not end: $stragglers" >&2
      return 1
    fi
    sleep 0.02
  done
}

# Once nothing else is running, one gc must free every slice. It may keep a lease only for a call in doubt.
check_guarantee() { # description
  local found
  await_stragglers "$1"
  vnpuctl gc &>"$work/gc" || true
  found=$(holdings)
  if [[ $found != "$bystanders" && ${found%%$'\n'*} == "${bystanders%%$'\n'*}" ]]; then
    settle_calls_in_doubt
    vnpuctl gc &>>"$work/gc" || true
    found=$(holdings)
  fi
  [[ $found != "$bystanders" ]] || return 0
  echo "after $1, the slices and leases differ from the bystanders':" >&2
  diff <(echo "$bystanders") <(echo "$found") | cat - "$work/gc" >&2
  return 1
}

# While $work/options exists, the wrapper runs the victim under strace. -D leaves the victim its pid.
wrap_victim() { # shim|prestart|poststop|driver|runtime
  local threads=
  unwrap_victim
  victim=$1
  case $victim in
  shim) program=/usr/local/bin/vnpu-runtime ;;
  prestart | poststop) program=/usr/local/bin/vnpu-hook ;;
  driver) program=/usr/local/lib/vnpu-runtime/vnpu-driver ;;
  # runc's work moves between threads, each with counts of its own, so there a step can be missed.
  runtime) program=$(readlink -f "$(command -v runc)") threads='-f -b execve' ;;
  esac
  mv "$program" "$program.real"
  cat >"$program" <<WRAPPER
#!/bin/bash
if [[ -e $work/options && ($victim != p* || \$1 == $victim) && ($victim != runtime || \$1 == run) ]]; then
  exec /usr/bin/strace -D -q -A $threads -o $work/trace \$(<$work/options) $program.real "\$@"
fi
exec $program.real "\$@"
WRAPPER
  chmod 755 "$program"
}

unwrap_victim() {
  if [[ -n $program ]]; then mv "$program.real" "$program"; fi
  program=
}

traced_run() { # strace-options
  local status=0
  : >"$work/trace"
  echo "$1" >"$work/options"
  (timeout --foreground 120 "$(command -v vnpu-runtime)" run --bundle "$bundle" victim || exit) </dev/null &>/dev/null || status=$?
  rm "$work/options"
  runc delete --force victim &>/dev/null || true
  ((status != 124)) || { echo "the run does not end when the $victim is traced with $1" >&2 && return 1; }
}

# Prints one line for each step of an undisturbed run: the name of a system call, and its count. The steps
# begin at the first look at our state, since nothing can be reserved before, and end when the runtime takes over.
list_steps() { # system-calls [pattern-of-calls-to-skip]
  traced_run "-e trace=$1"
  check_guarantee "a run without faults"
  awk -F'(' -v skip="${2:-^$}" -v from="$([[ $victim == driver || $victim == runtime ]] || echo "$state")" '
    { thread = $0 + 0; sub(/^[0-9]+ +/, "") }
    /^\+\+\+/ { delete count }
    /^[a-z0-9_]+\(/ { n = ++count[thread, $1]; if (index($0, from) || from == "") on = 1
      if (on && $0 !~ skip && !seen[$1 n]++) print $1, n
      if ($1 == "execve" && on && from != "") exit }' "$work/trace"
}

# Adds one to $kills if the victim got as far as that call.
kill_at() { # system-call count
  local config=/etc/vnpu-runtime/config.json
  # A start tries new children of the driver until its deadline, and each of them is killed too.
  if [[ $victim == driver ]]; then install -D -m 644 /dev/stdin "$config" <<<'{"driver_timeout_seconds": 1}'; fi
  traced_run "-e trace=$1 -e inject=$1:signal=KILL:when=$2"
  rm -f "$config"
  check_guarantee "killing the $victim at $1 number $2"
  if grep -q 'killed by SIGKILL' "$work/trace"; then ((++kills)); fi
}

# The first run fills the caches, which changes the steps.
warm_up() { vnpu-runtime run --bundle "$bundle" victim </dev/null; }
