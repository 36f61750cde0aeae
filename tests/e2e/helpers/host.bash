# shellcheck shell=bash
# The simulated host and the product's state on it.

sim() { lab vnpu-sim "$@"; }

vnpuctl() { lab vnpuctl "$@"; }

# Replaces the simulated host, if there is one, and forgets the product's state.
sim_up() { # [model [chips [vnpu-sim-up-option...]]]
  lab_sh 'vnpu-sim down &>/dev/null || true; rm -rf /var/lib/vnpu-runtime; vnpu-sim up "$@" >/dev/null' \
    --model "${1:-910B3}" --chips "${2:-8}" "${@:3}"
}

sim_status() { sim status --json | jq -rc "$1"; } # jq-filter

# One line for each slice: chip and template.
slices() { sim_status '.slices[] | "\(.chip) \(.template)"'; }

# One line of JSON for each lease, or what the filter makes of it.
leases() { # [jq-filter]
  local files=("${LAB_ROOT:-/no-lab}"/var/lib/vnpu-runtime/leases/*.json)
  if [[ -e ${files[0]} ]]; then jq -rc "${1:-.}" "${files[@]}"; fi
}

lease_count() { leases . | wc -l; }

assert_nothing_held() { prints '' leases && prints '' slices; }

configure() { lab_write /etc/vnpu-runtime/config.json <<<"$1"; } # JSON

unconfigure() { lab rm -f /etc/vnpu-runtime/config.json; }

# The command runs its remaining arguments in a container, as `docker exec NAME` does.
assert_memory_limit() { # GiB command...
  run "${@:2}" sh -c "npu-demo alloc $(($1 - 1))Gi && echo 'less fits'; npu-demo alloc $(($1 + 1))Gi"
  assert_failure_with 'less fits' 207001
}
