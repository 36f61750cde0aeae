#!/usr/bin/env bats
# scripts/demo.sh, run as a user runs it, on the build under test.

load helpers/all

setup() {
  require root dockerd docker
  export VNPU_BUILD=${VNPU_BUILD:-$CHECKOUT/build} TMPDIR=$BATS_TEST_TMPDIR/tmp
  mkdir "$TMPDIR"
  BEFORE=$(host_state)
}

host_state() {
  stat -c '%n %i %Y' /dev/davinci* /etc/{docker/*,ascend_install.info,vnpu-runtime} /run/docker.sock \
    /usr/local/{Ascend,dcmi,bin/vnpu*} /var/lib/{docker,vnpu-runtime} 2>/dev/null || true
}

assert_host_as_found() {
  prints "$BEFORE" host_state
  prints '' ls -A "$TMPDIR"
  refute grep -qsaF "LAB=$TMPDIR/" /proc/[0-9]*/environ # Every process of the lab has this variable.
}

@test "the tour shows chips, a slice, two limits, priority, pools, an update and a refusal" {
  run -0 "$CHECKOUT/scripts/demo.sh" 3>&-
  assert_output_has '/dev/davinci2 /dev/davinci5' 910B3
  assert_output_has '"chip":1,"template":"vir05_1c_16g"' '    []'
  assert_output_has 'info: total 8192 MiB, free 8192 MiB' 'alloc 4 GiB: refused with 207001'
  assert_output_has 'info: total 8192 MiB, free 2048 MiB' 'alloc 1 GiB: ok'
  # The service's median is about 5 ms alone and with priority, and twice that in between.
  prints true jq -Rs '[scan("P50 ([0-9.]+)")[0] | tonumber] | length == 3 and .[2] < .[1]' <<<"$output"
  assert_output_has "the shared pool 'dev'" 'alloc 10 GiB: refused' 'notebook now has chip 3 with 12 GiB' 'alloc 10 GiB: ok'
  assert_output_has 'write a size such as 8Gi'
  wait_until assert_host_as_found
}

@test "--shell runs what is typed on the simulated host" {
  run -0 "$CHECKOUT/scripts/demo.sh" --shell 3>&- \
    <<<'docker run --rm --runtime=ascend -e ASCEND_VISIBLE_DEVICES=6-7 demo list-npus'
  assert_output_has '6 7'
  wait_until assert_host_as_found
}

@test "Ctrl-C in the middle leaves nothing behind" {
  local demo cgroups cgroup status=0 log=$BATS_TEST_TMPDIR/log
  # As in a terminal: a process group of its own, which does not ignore SIGINT.
  env --default-signal=INT setsid "$CHECKOUT/scripts/demo.sh" &>"$log" 3>&- &
  demo=$!
  wait_until grep 'docker exec sliced' "$log"
  mapfile -t cgroups <"$TMPDIR"/vnpu-demo.*/cgroups

  kill -INT -- "-$demo"
  wait "$demo" || status=$?

  assert_equal "$status" 130
  for cgroup in "${cgroups[@]}"; do [ ! -e "$cgroup" ]; done
  wait_until assert_host_as_found
}

@test "without apt it lists what to install" {
  local tools=$BATS_TEST_TMPDIR/tools
  mkdir "$tools"
  ln -s "$(type -P dirname)" "$(type -P readlink)" "$(type -P sort)" "$tools/"
  run -1 env PATH="$tools" "$CHECKOUT/scripts/demo.sh"
  assert_output_has 'install these' busybox-static jq
}
