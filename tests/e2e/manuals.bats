#!/usr/bin/env bats
# The man pages and bash completion, against what the programs' --help says.
load helpers/all

setup() {
  PATH=$(realpath "${VNPU_BUILD:-$CHECKOUT/build}")/bin:$PATH
  unset -f vnpuctl
  # shellcheck source=/dev/null
  . "$CHECKOUT/config/bash-completion/vnpuctl"
}

# Every command and nested command, one a line.
commands() { # parent-word...
  local name
  for name in $(vnpuctl "$@" --help | sed -nE '/^Subcommands:/I,$ s/^  ([a-z-]+).*/\1/p'); do
    echo "$@" "$name"
    commands "$@" "$name"
  done
}

flags() { vnpuctl "$@" --help | grep -oP '^  (-\w, *)?\K--[a-z-]+' | grep -vx -- --help; }

page() { sed 's/\\-/-/g' "$CHECKOUT/docs/man/$1.1"; }

completions() { # word... current-word
  local COMP_WORDS=(vnpuctl "$@") COMP_CWORD=$# COMPREPLY=()
  _vnpuctl vnpuctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}" || true
  echo " ${COMPREPLY[*]} "
}

@test "the man page has every command and flag (if not, run scripts/update-man-page.sh)" {
  assert_contains "$(commands)" configure
  while read -ra command; do
    section=$(page vnpuctl | awk -v title=".SS vnpuctl ${command[*]} " '/^\.S[SH]/ { inside = index($0, title) } inside')
    mapfile -t wanted < <(flags "${command[@]}")
    assert_contains "$section" "vnpuctl ${command[*]}" "${wanted[@]}"
  done < <(commands)
}

@test "the simulator's man page has every command and flag" {
  mapfile -t wanted < <(vnpu-sim --help | grep -oP -- '--[a-z-]+|^ *\K[a-z]+$' | grep -vx -e --help -e --version | sort -u)
  assert_contains "${wanted[*]}" --model reboot
  assert_contains "$(page vnpu-sim)" "${wanted[@]}"
}

@test "completion offers every command and flag" {
  while read -ra command; do
    assert_contains "$(completions "${command[@]:0:${#command[@]}-1}" '')" " ${command[-1]} "
    mapfile -t wanted < <(flags "${command[@]}")
    assert_contains "$(completions "${command[@]}" --)" "${wanted[@]}"
  done < <(commands)
}

@test "completion narrows to what was typed, and offers no engine for a file" {
  prints ' configure ' completions conf
  prints ' containerd crio ' completions configure --default c
  prints '  ' completions configure --config-file c
}
