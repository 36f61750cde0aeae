# shellcheck shell=bash
# bats-assert's checks, and a few built on them that look for several parts of a text at once.

bats_load_library bats-support
bats_load_library bats-assert

assert_contains() { # text part...
  # shellcheck disable=SC2034 # bats-assert reads the text from this variable.
  local output=$1
  assert_output_has "${@:2}"
}

assert_output_has() { # part...
  local part
  for part; do assert_output --partial -- "$part" || return; done
}

assert_output_lacks() { # part...
  local part
  for part; do refute_output --partial -- "$part" || return; done
}

assert_failure_with() { assert_failure && assert_output_has "$@"; } # part...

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
