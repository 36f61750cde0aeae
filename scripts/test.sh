#!/bin/bash
# Installs what is missing, builds into build-test/, and runs the GoogleTest and Bats suites.
#
#   sudo scripts/test.sh                Debian 12's engines, and Debian 13's under systemd
#   sudo scripts/test.sh --unstable     under systemd, Debian unstable's engines in place of Debian 13's
#   sudo scripts/test.sh --packaging    also build and try the deb and rpm packages
#
# VNPU_TEST_JOBS is the number of Bats files that run at once. With CI=true a skipped test is a failure.
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/common.sh"
if [[ $* == --unstable ]]; then export VNPU_TEST_DEBIAN=sid; fi
. "$checkout/scripts/lib/install.sh"
. "$checkout/scripts/lib/last_release.sh"

export VNPU_BUILD=$checkout/build-test
results=$VNPU_BUILD/results
export seconds_per_file=1200
passed=0 failed=0 skipped=0

build() {
  say "building in $VNPU_BUILD"
  configure_build "$VNPU_BUILD" -DVNPU_BUILD_TESTS=ON -DVNPU_DEVICE_PLUGIN=ON -DVNPU_WERROR=ON
  cmake --build "$VNPU_BUILD" --parallel "$(nproc)"
  if [[ " ${groups[*]} " == *" packaging "* ]]; then "$checkout/packaging/build.sh"; fi
}

run_unit_tests() {
  local status=0 counts
  GTEST_OUTPUT=json:$results/ ctest --test-dir "$VNPU_BUILD" --parallel "$(nproc)" --timeout 600 \
    --output-on-failure --no-tests=error || status=$?
  read -ra counts < <(find "$results" -name '*.json' -exec cat {} + | jq -rs '[.[].testsuites[].testsuite[]] |
    [map(select(.failures)), map(select(.failures == null and .result != "COMPLETED")), .] | map(length) | @tsv')
  ((failed += counts[0], skipped += counts[1], passed += counts[2] - counts[0] - counts[1])) || true
  # A program that crashed wrote no report.
  if ((status != 0 && counts[0] == 0)); then ((++failed)); fi
}

# Each file has a lab of its own. Its report is printed whole, once it is done.
run_bats_file() { # file
  local name=${1#"$checkout"/} started=$SECONDS report
  report=$results/${name//\//_}.tap
  if ! timeout --foreground "$seconds_per_file" bats --tap --print-output-on-failure "$1" </dev/null >"$report" 2>&1; then
    grep -q '^not ok' "$report" || echo "not ok $name did not finish" >>"$report"
  fi
  flock "$results" printf '\n== %s (%d s)\n%s\n' "$name" $((SECONDS - started)) "$(<"$report")"
}

count_reported() { cat "$results"/*.tap | grep -c "$1" || true; }

run_bats_files() { # file...
  local skips
  export checkout results
  export -f run_bats_file
  # shellcheck disable=SC2016
  printf '%s\0' "$@" | xargs -0 -n 1 -P "${VNPU_TEST_JOBS:-$(($(nproc) < 8 ? $(nproc) + 1 : 8))}" \
    bash -c 'run_bats_file "$1"' bash
  skips=$(count_reported '^ok .* # skip')
  ((skipped += skips, passed += $(count_reported '^ok ') - skips, failed += $(count_reported '^not ok '))) || true
}

groups=(build plugin lab cluster test)
files=("$checkout"/tests/e2e/*.bats)
case $* in
'' | --unstable) ;;
--packaging)
  groups+=(packaging)
  seconds_per_file=5400 # Some files compile the whole product several times.
  shopt -s nullglob
  files=("$checkout"/tests/packaging/*.bats "${files[@]}") # The slowest go first.
  ;;
-h | --help) usage 0 ;;
*) usage 2 >&2 ;;
esac

need_root
install_packages "${groups[@]}"
install_kubernetes
build_last_release
install_debian_root
build
rm -rf "$results"
mkdir "$results"
run_unit_tests
run_bats_files "${files[@]}"

echo
(cd "$results" && grep '^not ok' -- *.tap) || true
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0)) && [[ ${CI:-} != true || $skipped == 0 ]]
