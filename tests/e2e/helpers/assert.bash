# shellcheck shell=bash
# Checks that say what they expected and what they found.

fail() {
  printf '%s\n' "$@" >&2
  return 1
}

assert_equal() { # actual expected
  [[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"
}

assert_contains() { # text part...
  local part
  for part in "${@:2}"; do
    [[ $1 == *"$part"* ]] || fail "expected to find: $part" "in: $1" || return
  done
}

assert_output() { assert_equal "$output" "$1"; }

assert_output_has() { assert_contains "$output" "$@"; }

assert_output_lacks() { # part...
  local part
  for part; do
    [[ $output != *"$part"* ]] || fail "did not expect: $part" "in: $output" || return
  done
}

assert_success() { ((status == 0)) || fail "expected success, got status $status:" "$output"; }

# The last `run` failed, and its output has every given part.
assert_failure() { # [part...]
  ((status != 0)) || fail "expected a failure, got success:" "$output" || return
  assert_output_has "$@"
}

# Succeeds if the command fails. Bats ignores the status of a bare `! command`.
refute() { if "$@"; then fail "expected to fail: $*"; fi; }

# Conditions for wait_until, and assertions in their own right.
prints() { # text command...
  local printed
  printed=$("${@:2}") || fail "failed with status $?: ${*:2}" "$printed" || return
  assert_equal "$printed" "$1"
}

prints_part() { assert_contains "$("${@:2}" 2>&1)" "$1"; } # part command...

wait_until() { # command...
  local deadline=$((SECONDS + ${WAIT_SECONDS:-90}))
  until "$@" &>/dev/null; do
    if ((SECONDS > deadline)); then
      "$@" || fail "gave up waiting for: $*"
      return
    fi
    sleep 0.2
  done
}
