#!/bin/bash
# Measures what the product costs, in a lab with a simulated host, and holds each figure against its target.
#
#   sudo bench/run.sh [OPTION...] [OTHER_RUNTIME]
#
#   OTHER_RUNTIME   the path of another wrapper around runc, to measure beside ours
#   --only ROW,...  of: state create large-spec life memory allocation system-calls idle usage leases crowd
#                   slow-driver device-plugin compute
#   --rounds N      for each timed row (default: 300; 500 for "life", which is noisy; 100 for "leases")
#   --leases N      how many containers run during the rows "leases" and "crowd" (default: 500)
#   --records N     how many records the row "usage" reads (default: 1000000)
#   --json          print a line of JSON for each figure
#
# It builds a self-contained Release in build-bench, unless VNPU_BUILD names a tree built with the tests.
# The column RELEASED is the same figure for the last release, which is built from the history.
# The exit status is 3 if a target is missed.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/../scripts/lib/common.sh"
. "$checkout/scripts/lib/install.sh"
. "$checkout/scripts/lib/last_release.sh"

# In the order they run. "leases" leaves its containers to the end of the lab, and the last four have their own labs.
all_rows=(state create large-spec life memory allocation system-calls idle usage leases crowd slow-driver device-plugin compute)
only='' rounds='' leases=500 records=1000000 other='' as_json=false

read_arguments() {
  while (($#)); do
    case $1 in
    --only) only=${2:-} && [[ -n $only ]] && shift ;;
    --rounds) rounds=${2:-} && [[ $rounds =~ ^[1-9][0-9]*$ ]] && shift ;;
    --leases) leases=${2:-} && [[ $leases =~ ^[1-9][0-9]*$ ]] && shift ;;
    --records) records=${2:-} && [[ $records =~ ^[1-9][0-9]*$ ]] && shift ;;
    --json) as_json=true ;;
    -h | --help) usage 0 ;;
    -*) false ;;
    *) [[ -z $other ]] && other=$(realpath -m "$1") ;;
    esac || usage 2 >&2
    shift
  done
  [[ -z $other || (-f $other && -x $other) ]] || die "$other is not a program; give the path of a runtime"
  for row in ${only//,/ }; do
    [[ " ${all_rows[*]} " == *" $row "* ]] || die "there is no row '$row'; choose from: ${all_rows[*]}"
  done
}

is_chosen() { [[ -z $only || ,$only, == *",$1,"* ]]; }

build() {
  install_packages build plugin lab test
  build_last_release
  export VNPU_BUILD=$checkout/build-bench
  say "building in $VNPU_BUILD"
  configure_build "$VNPU_BUILD" -DVNPU_SELF_CONTAINED=ON -DVNPU_BUILD_BENCHMARKS=ON -DVNPU_DEVICE_PLUGIN=ON
  cmake --build "$VNPU_BUILD" --parallel "$(nproc)" >&2
}

check_build() {
  local cache=$VNPU_BUILD/CMakeCache.txt
  [[ -x $VNPU_BUILD/bench/interleave ]] || die "$VNPU_BUILD has no benchmark programs; unset VNPU_BUILD"
  (($(grep -cE '^CMAKE_BUILD_TYPE:.*=Release|^VNPU_SELF_CONTAINED:.*=ON' "$cache") == 2)) ||
    say "$VNPU_BUILD is not a self-contained Release build, so its figures are not the product's"
}

measure_in_lab() { # row...
  local lab=$checkout/scripts/lab/lab.sh
  LAB_OWNER=$$ LAB_KEEP=$VNPU_BUILD:$last_release_prefix:${other%/*} "$lab" up >&2
  "$lab" run PROGRAMS="$VNPU_BUILD/bench" ROUNDS="$rounds" LEASES="$leases" OTHER="$other" \
    RELEASED="$last_release_prefix" RECORDS="$records" CHIPS="${chips:-8}" "$checkout/bench/rows.sh" "$@"
  "$lab" down
}

measure_compute() {
  say "measuring compute"
  "$checkout/bench/compute-share.sh" --json | jq -c '
    {row: "compute", work: "share of a chip, largest miss of a cap", unit: "points", target: 5,
     value: (map(select(.cap) | .measured - .cap | fabs) | max)},
    {row: "compute", work: "uncapped beside a cap of 25, rate lost", unit: "%", target: 30,
     value: (100 - (.[] | select(.cap == null) | .measured))}'
}

measure() {
  local row rows=()
  for row in "${all_rows[@]}"; do
    if [[ ! $row =~ ^(crowd|slow-driver|device-plugin|compute)$ ]] && is_chosen "$row"; then rows+=("$row"); fi
  done
  if ((${#rows[@]})); then measure_in_lab "${rows[@]}"; fi
  if is_chosen crowd; then chips=32 measure_in_lab crowd; fi
  if is_chosen slow-driver; then measure_in_lab slow-driver; fi
  if is_chosen device-plugin; then chips=16 measure_in_lab device-plugin; fi
  if is_chosen compute; then measure_compute; fi
}

as_table() {
  local format='%-12s  %-46s  %11s  %11s  %11s  %9s  %-6s  %8s  %s\n' cells
  jq -r --arg other "$other" '
    def shown($unit): if . == null then "-" else
      "\(if fabs < 10 then (. * 100 | round) / 100 elif fabs < 100 then (. * 10 | round) / 10 else round end)" +
      (if $unit == "x" or $unit == "" then $unit else " " + $unit end) end;
    . as {$unit, $time_unit} |
    [.row, .work, (.baseline, .ours | shown($time_unit)), (.value, .target | shown($unit)),
     (if .met then "met" else "MISSED" end), (.released | shown($unit)), (if $other == "" then "" else .other | shown($unit) end)] | @tsv' |
    cat <(printf '%s\t' ROW WORK BASELINE OURS FIGURE 'AT MOST' TARGET RELEASED "${other:+OTHER}" && echo) - |
    while IFS=$'\t' read -ra cells; do
      # shellcheck disable=SC2059
      printf "$format" "${cells[@]}"
    done | sed 's/ *$//'
}

read_arguments "$@"
need_root
[[ -n ${VNPU_BUILD:-} ]] || build
VNPU_BUILD=$(realpath -m "$VNPU_BUILD")
check_build
scratch=$(mktemp -d)
export VNPU_BUILD LAB=$scratch/lab
trap '"$checkout/scripts/lab/lab.sh" down; rm -rf "$scratch"' EXIT

measure | jq -c '.met = (.value <= .target)' >"$scratch/figures"
if $as_json; then cat; else as_table; fi <"$scratch/figures"
jq -es 'all(.met)' "$scratch/figures" >/dev/null || exit 3
