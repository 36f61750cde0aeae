#!/bin/bash
# random_kills.sh BUNDLE KILLS SEED
# Runs containers with a slice, and kills one of the programs involved in each run, until that many kills have
# hit. The seed picks the program and any one of its system calls, so the kills do not depend on timing.
# Prints each choice, and checks the slices and leases after every run. Runs inside a lab.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/common.sh"

bundle=$1 wanted=$2 kills=0 runs=0
victims=(shim prestart poststop driver runtime)

warm_up
remember_bystanders
for name in "${victims[@]::4}"; do
  wrap_victim "$name"
  list_steps all | sort >"$work/steps-$name"
done
# runc's calls move between threads from run to run, so its steps are fixed, and some of them miss.
printf '%s\n' {mkdirat,renameat,fchownat,mknodat,pipe2}\ {1..6} >"$work/steps-runtime"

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
