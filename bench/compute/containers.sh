# shellcheck shell=bash
# The compute benchmarks run containers on a simulated host with these functions. They need scripts/lib/common.sh.
# shellcheck disable=SC2154 # common.sh sets checkout.

running=()

# Runs the calling script again inside a fresh lab, with --in-lab before its arguments.
run_in_new_lab() { # argument...
  local tree
  need_root
  for tree in "$checkout"/build{,-bench,-test}; do
    if [[ -x $tree/bin/vnpu-runtime ]]; then export VNPU_BUILD=${VNPU_BUILD:-$tree}; fi
  done
  [[ -x ${VNPU_BUILD:-/nonexistent}/bin/vnpu-runtime ]] || die "nothing is built; run scripts/test.sh, or set VNPU_BUILD"
  VNPU_BUILD=$(realpath "$VNPU_BUILD")
  LAB=$(mktemp -d)
  export LAB
  trap '"$checkout/scripts/lab/lab.sh" down; rm -rf "$LAB"' EXIT
  LAB_OWNER=$$ LAB_KEEP=$VNPU_BUILD "$checkout/scripts/lab/lab.sh" up >&2
  "$checkout/scripts/lab/lab.sh" run VNPU_BUILD="$VNPU_BUILD" "$(realpath "$0")" --in-lab "$@"
}

start_simulated_host() { # chips
  vnpu-sim up --model 910B3 --chips "$1" --share all >/dev/null
  rootfs=$("$checkout/scripts/lab/image.sh" rootfs)
}

# The container's output goes to /run/bench/NAME/log. A setting such as WEIGHT=100 gets the prefix ASCEND_VNPU_.
start_container() { # name chips script [setting...]
  local bundle=/run/bench/$1
  rm -rf "$bundle"
  mkdir -p "$bundle"
  runc spec --bundle "$bundle"
  jq --arg root "$rootfs" --arg name "$1" --arg chips "$2" --arg script "$3" '
    .root.path = $root | .linux.cgroupsPath = $name | .process += {terminal: false, args: ["sh", "-c", $script],
      env: (["PATH=/usr/local/bin:/bin", "LD_LIBRARY_PATH=/usr/local/Ascend/ascend-toolkit/latest/lib64",
             "ASCEND_VISIBLE_DEVICES=\($chips)"] + ($ARGS.positional | map("ASCEND_VNPU_" + .)))}' \
    "$bundle/config.json" --args "${@:4}" >"$bundle/new.json"
  mv "$bundle/new.json" "$bundle/config.json"
  vnpu-runtime run --detach --bundle "$bundle" "$1" </dev/null &>"$bundle/log" || die "$(cat "$bundle/log")"
  running+=("$1")
}

remove_containers() {
  local name
  for name in "${running[@]}"; do vnpu-runtime delete --force "$name" & done
  wait
  running=()
}

# Waits for a line of the container's output that matches, and prints it.
await_line() { # name pattern
  local deadline=$((SECONDS + 120))
  until grep -m 1 "$2" "/run/bench/$1/log"; do
    ((SECONDS < deadline)) || die "$1 did not finish: $(cat "/run/bench/$1/log")"
    sleep 0.5
  done
}

count_working_containers() {
  vnpu-sim status --json | jq '[.containers[] | select((.ended | not) and .busy_us > 0)] | length'
}

await_work() { # [number-of-containers]
  local deadline=$((SECONDS + 60))
  until [[ $(count_working_containers) == "${1:-${#running[@]}}" ]]; do
    ((SECONDS < deadline)) || die "a workload did not start: $(cat /run/bench/*/log)"
    sleep 0.2
  done
  # This is long enough for the last one to spend what it saved while idle.
  sleep 0.5
}

# Prints {NAME: PERCENT} for the time that the command takes. jq runs only afterwards, so that it disturbs nothing.
shares_during() { # command...
  sleep 0.1
  vnpu-sim status --json >/run/bench/before.json
  "$@"
  vnpu-sim status --json >/run/bench/after.json
  jq -cs 'map({now_us, busy: ([.containers[] | select((.ended | not) and .busy_us > 0) |
      {key: (.cgroup | split("/") | last), value: .busy_us}] | from_entries)}) | . as [$before, $after] |
    $after.busy | with_entries(.value = 100 * (.value - $before.busy[.key]) / ($after.now_us - $before.now_us))' \
    /run/bench/{before,after}.json
}
