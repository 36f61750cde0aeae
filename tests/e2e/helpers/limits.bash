# shellcheck shell=bash
# For the tests of the libraries that run inside a container.

built() { realpath "${VNPU_BUILD:-$CHECKOUT/build}/$1"; } # path-in-the-build-tree

# Starts the container "limited", with tests/bindings in /bindings.
start_limited() { # docker-option...
  [[ -d $BATS_FILE_TMPDIR/bindings ]] || cp -R "$(built tests/bindings/bin)" "$BATS_FILE_TMPDIR/bindings"
  ascend_start limited --volume "$BATS_FILE_TMPDIR/bindings:/bindings:ro" "$@"
}

in_limited() { docker exec limited sh -c "$1"; } # script

# Leaves a process in "limited" that has taken the steps, with its pid in /tmp/holder.pid.
start_holding_process() { # npu-demo-step...
  docker exec --detach limited sh -c "echo \$\$ >/tmp/holder.pid; exec npu-demo $* hold >/tmp/holder.log 2>&1"
  wait_until in_limited 'grep -q waiting /tmp/holder.log'
}

kill_holding_process() {
  # shellcheck disable=SC2016
  in_limited 'pid=$(cat /tmp/holder.pid); kill -9 $pid; while [ -e /proc/$pid ]; do sleep 0.05; done'
}
