# shellcheck shell=bash
# The simulated host and the product's state on it.

sim() { lab vnpu-sim "$@"; }

vnpuctl() { lab vnpuctl "$@"; }

# Replaces the simulated host, if there is one, and forgets the product's state.
sim_up() { # [model [chips [vnpu-sim-up-option...]]]
  lab_sh 'vnpu-sim down &>/dev/null || true; rm -rf /var/lib/vnpu-runtime; vnpu-sim up "$@" >/dev/null' \
    --model "${1:-910B3}" --chips "${2:-8}" "${@:3}"
}

# Fails if the simulator does not answer.
sim_status() { # jq-filter
  local json
  json=$(sim status --json) && jq -rc "$1" <<<"$json"
}

# Runs a command in the lab for which /proc/uda/namespace_node exists. See "stale-namespaces" in the simulator.
with_proc_uda() { # command...
  cp -n "${VNPU_BUILD:-$CHECKOUT/build}/tests/bin/with-proc-uda" "$BATS_FILE_TMPDIR/"
  lab_detached "$BATS_FILE_TMPDIR/with-proc-uda" "$@"
}

# Waits until `vnpu-sim fault FUNCTION hold` holds exactly that many calls of the function.
wait_until_held() { wait_until assert_held "$@"; } # function [count]

assert_held() { prints "${2:-1}" sim_status "[.held_calls[] | select(.function == \"$1\")] | length"; }

# One line for each slice: chip and template.
slices() { sim_status '.slices[] | "\(.chip) \(.template)"'; }

# One line of JSON for each lease, or what the filter makes of it.
leases() { # [jq-filter]
  [[ -d ${LAB_ROOT:-/no-lab}/var/lib ]] || fail "there is no lab to read leases from" || return
  local files=("${LAB_ROOT:-/no-lab}"/var/lib/vnpu-runtime/leases/*.json)
  if [[ -e ${files[0]} ]]; then jq -rc "${1:-.}" "${files[@]}"; fi
}

edit_leases() { # jq-filter
  local file
  for file in "${LAB_ROOT:-/no-lab}"/var/lib/vnpu-runtime/leases/*.json; do
    jq -c "$1" "$file" >"$BATS_TEST_TMPDIR/lease" && cat "$BATS_TEST_TMPDIR/lease" >"$file"
  done
}

lease_count() { leases . | wc -l; }

# Every lease, spare link, temporary file and container directory in the product's state.
lease_files() {
  lab_sh 'for directory in /var/lib/vnpu-runtime/{leases,containers}; do
    if [[ -e $directory ]]; then find "$directory" -mindepth 1 -maxdepth 1; fi
  done'
}

assert_nothing_held() { prints '' lease_files && prints '' slices; }

configure() { lab_write /etc/vnpu-runtime/config.json <<<"$1"; } # JSON

unconfigure() { lab rm -f /etc/vnpu-runtime/config.json; }

# The command runs its remaining arguments in a container, as `docker exec NAME` does.
assert_memory_limit() { # GiB command...
  run "${@:2}" sh -c "npu-demo alloc $(($1 - 1))Gi && echo 'less fits'; npu-demo alloc $(($1 + 1))Gi"
  assert_failure_with 'less fits' 207001
}
