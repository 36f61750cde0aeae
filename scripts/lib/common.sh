# shellcheck shell=bash
# Sourced by the scripts in scripts/.
set -euo pipefail
checkout=$(readlink -f "$(dirname "${BASH_SOURCE[0]}")/../..")
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

say() { echo "${0##*/}: $*" >&2; }

die() {
  say "$*"
  exit 1
}

have() { command -v "$1" >/dev/null; }

need_root() { ((EUID == 0)) || die "container engines need root; run: sudo $0"; }

usage() { # status
  sed -n '2,/^[^#]/s/^# \?//p' "$0" | grep -v '^shellcheck'
  exit "$1"
}

# Configures an optimised unity build, and shows CMake's output only if that fails.
configure_build() { # folder cmake-option...
  local output launcher=
  if have ccache; then launcher=ccache; fi
  output=$(cmake -S "$checkout" -B "$1" -G Ninja -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON \
    -DCMAKE_UNITY_BUILD_BATCH_SIZE=32 -DCMAKE_CXX_COMPILER_LAUNCHER="$launcher" "${@:2}" 2>&1) || die "$output"
}
