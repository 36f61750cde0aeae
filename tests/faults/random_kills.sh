#!/bin/bash
# random_kills.sh BUNDLE KILLS SEED
# Runs containers with a slice, and kills one of the programs involved in each run, until that many kills have
# hit. The seed picks the program and any one of its system calls, so a seed repeats its kills on any load.
# Prints each choice, and checks the slices and leases after every run. Runs inside a lab.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

bundle=$1 wanted=$2 kills=0 runs=0
victims=(shim prestart poststop driver runtime)

warm_up
remember_bystanders
for name in "${victims[@]}"; do
  # The calls of Go's scheduler differ from run to run, so runc is only killed at calls that change files.
  calls=$([[ $name == runtime ]] && echo '?mkdirat,?renameat,?fchownat,?mknodat,?pipe2' || echo all)
  wrap_victim "$name"
  list_steps "$calls" | sort >"$work/steps-$name"
done

RANDOM=$3
while ((kills < wanted)); do
  ((++runs <= 10 * wanted)) || { echo "only $kills kills hit in $runs runs" >&2 && exit 1; }
  wrap_victim "${victims[RANDOM % ${#victims[@]}]}"
  mapfile -t steps <"$work/steps-$victim"
  step=${steps[RANDOM % ${#steps[@]}]}
  echo "$victim $step"
  kill_at "${step% *}" "${step#* }"
done
echo "$kills kills in $runs runs; no slice or lease leaked or was lost"
