#!/bin/bash
# Fuzzes the parsers with libFuzzer, under ASan and UBSan, one after the other.
#
#   scripts/fuzz.sh [--seconds N] [--no-build] [TARGET...]
#
# Each target gets N seconds of CPU time (600), however busy the machine is. The targets are the folders of
# tests/fuzz/seeds. Corpora, findings and totals.tsv stay in build-fuzz/, so a later run continues.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/common.sh"
. "$checkout/scripts/lib/install.sh"

build=$checkout/build-fuzz
seeds=$checkout/tests/fuzz/seeds
seconds=600 rebuild=true targets=()

build_fuzzer() {
  install_packages build fuzz
  configure_build "$build" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DVNPU_FUZZ=ON -DVNPU_BUILD_TESTS=ON -DVNPU_SELF_CONTAINED=OFF -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only \
    -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS"
  cmake --build "$build" --target vnpu-fuzz
}

cpu_seconds() { awk -v tick="$(getconf CLK_TCK)" '{ print int(($14 + $15) / tick) }' "/proc/$1/stat" 2>/dev/null; } # pid

# libFuzzer's own limit counts time on the clock.
fuzz() { # target
  local log=$build/$1.log used=0 now runs pid status=0 outcome=clean
  mkdir -p "$build"/{corpus,findings}/"$1"
  # Recording the stack of each allocation would take much of the time. To see them, run a finding again.
  ASAN_OPTIONS=malloc_context_size=0:quarantine_size_mb=16 "$build/vnpu-fuzz" "--target=$1" -max_len=4096 \
    -timeout=120 -print_final_stats=1 "-artifact_prefix=$build/findings/$1/" "$build/corpus/$1" "$seeds/$1" &>"$log" &
  pid=$!
  while now=$(cpu_seconds "$pid"); do
    used=$now
    if ((used >= seconds)); then kill -USR1 "$pid" 2>/dev/null || true; fi
    sleep 1
  done
  wait "$pid" || status=$?
  if ((status != 0)); then outcome="finding, see $log"; fi
  runs=$(sed -n 's/^stat::number_of_executed_units: *//p' "$log")
  printf '%s\t%d CPU s\t%d runs\t%s\n' "$1" "$used" "${runs:-0}" "$outcome" | tee -a "$build/totals.tsv"
  return "$status"
}

while (($#)); do
  case $1 in
  --seconds) if [[ ${2:-} =~ ^[0-9]+$ ]]; then seconds=$2 && shift; else usage 2 >&2; fi ;;
  --no-build) rebuild=false ;;
  -h | --help) usage 0 ;;
  -*) usage 2 >&2 ;;
  *) if [[ -d $seeds/$1 ]]; then targets+=("$1"); else die "there is no target $1; see $seeds"; fi ;;
  esac
  shift
done
if ((${#targets[@]} == 0)); then mapfile -t targets < <(ls "$seeds"); fi

if $rebuild; then build_fuzzer; fi
failures=()
for target in "${targets[@]}"; do fuzz "$target" || failures+=("$target"); done
((${#failures[@]} == 0)) || die "findings in ${failures[*]}; once fixed, add each input to its folder in $seeds"
