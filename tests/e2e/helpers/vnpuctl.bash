# shellcheck shell=bash
# For the tests of vnpuctl's views, its doctor and its monitor.

# One view's JSON through jq, whatever the exit code.
view() { vnpuctl "${@:2}" --json | jq -rc "$1"; } # jq-filter command...

as_user() { lab setpriv --reuid 1000 --regid 1000 --clear-groups "$@"; }

# A Docker container that runs npu-demo's steps and then keeps what it has.
start_demo() { # name steps docker-option...
  docker run --detach --runtime=ascend --name "$1" "${@:3}" "$IMAGE" sh -c "$2; echo ready; exec sleep inf" >/dev/null
}

# A command for start_demo that takes memory and holds it in the background.
holding() { echo "(${2:-} npu-demo alloc $1 hold &)"; } # size [prefix]

# The container's npu-demo then runs without libvnpu, as in an image whose loader ignores the preload file.
without_limiter() { # container size
  lab_sh 'pid=$(docker inspect -f "{{.State.Pid}}" "$1"); nsenter -t "$pid" -m umount /etc/ld.so.preload' "$1"
  docker exec --detach "$1" npu-demo alloc "$2" hold
  wait_until prints true view "any(.containers[]; .name == \"$1\" and .devices[0].driver_used_bytes > 0)" status
}

# A slice on the chip whose container has been killed, with nothing having cleaned up after it.
leave_slice_behind() { # chip
  new_bundle sleep inf
  given_env "ASCEND_VISIBLE_DEVICES=$1" ASCEND_VNPU_SPECS=vir05_1c_16g
  start_bundle
  lab runc kill "$CONTAINER" KILL
  wait_until prints ended view ".containers[] | select(.container == \"$CONTAINER\").state" status
}

# Runs the doctor, and keeps its findings for the two checks below.
examine() { # [doctor-argument...]
  run --separate-stderr vnpuctl doctor --json "$@"
  findings=$output
  # A failed assertion then shows one line for each finding.
  output=$(jq -r '.findings[] | "\(.severity) \(.check): \(.summary); \(.fix)"' <<<"$findings")
}

assert_finding() { # severity check [part-of-summary-or-fix...]
  local found
  found=$(jq -r --arg severity "$1" --arg check "$2" \
    '.findings[] | select(.severity == $severity and .check == $check) | "\(.summary) \(.fix)"' <<<"$findings")
  [[ -n $found ]] || fail "no $1 for $2 in:" "$output" "${stderr:-}" || return
  [[ $1 != problem ]] || assert_equal "$status" 1 || return
  assert_contains "$found" "${@:3}"
}

refute_finding() { # check
  assert_equal "$(jq -c --arg check "$1" '[.findings[] | select(.check == $check and .severity != "ok")]' <<<"$findings")" '[]'
}
