#!/bin/bash
# random_kills.sh BUNDLE KILLS SEED
# Runs containers with a slice, kills one of the processes involved at a random moment of each, and checks the
# slices after every run, until that many kills have hit. Runs inside a lab.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

bundle=$1 wanted=$2 seed=$3 RANDOM=$3
declare -A hits
mkfifo /run/never
exec {never}<>/run/never

descendants() { # pid
  local task child children
  echo "$1"
  for task in /proc/"$1"/task/*/children; do
    read -ra children <"$task" || true
    for child in "${children[@]}"; do descendants "$child"; done
  done 2>/dev/null
}

# How long an undisturbed container takes here, in microseconds.
measure_life() {
  local start=${EPOCHREALTIME/./}
  for _ in {1..5}; do vnpu-runtime run --bundle "$bundle" victim </dev/null; done
  echo $(((${EPOCHREALTIME/./} - start) / 5))
}

# A run that outlasts its kill by a minute is stuck, and what it waits for is the finding.
await_end() { # pid
  local deadline=$((SECONDS + 60)) pids pid
  while [[ -e /proc/$1 ]]; do
    if ((SECONDS > deadline)); then
      mapfile -t pids < <(descendants "$1")
      echo "run $runs of seed $seed is stuck:"
      for pid in "${pids[@]}"; do echo "  $(<"/proc/$pid/comm") waits in $(<"/proc/$pid/wchan")"; done
      kill -KILL "${pids[@]}"
      return 1
    fi
    read -rt 0.005 -u "$never" || true
  done
}

kill_one_at_random() {
  local delay=$((RANDOM * life / 32768)) pick=$RANDOM shim pids pid name
  vnpu-runtime run --bundle "$bundle" victim </dev/null &>/dev/null &
  shim=$!
  printf -v delay '%d.%06d' $((delay / 1000000)) $((delay % 1000000))
  read -rt "$delay" -u "$never" || true
  mapfile -t pids < <(descendants "$shim")
  pid=${pids[pick % ${#pids[@]}]}
  if read -r name <"/proc/$pid/comm" && kill -KILL "$pid"; then
    hits[$name]=$((${hits[$name]:-0} + 1))
    ((++kills))
  fi 2>/dev/null
  await_end "$shim"
  runc delete --force victim &>/dev/null || true
}

remember_bystanders
life=$(measure_life)
kills=0 runs=0
while ((kills < wanted)); do
  ((++runs <= 10 * wanted)) || { echo "only $kills kills hit in $runs runs" >&2 && exit 1; }
  kill_one_at_random 2>/dev/null
  check_guarantee "run $runs of seed $seed"
done
for name in "${!hits[@]}"; do echo "${hits[$name]} x $name"; done | sort -rn
echo "$kills kills in $runs runs; no slice leaked or was lost"
