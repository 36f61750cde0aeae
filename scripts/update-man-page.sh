#!/bin/bash
# Rewrites the COMMANDS section of docs/man/vnpuctl.1 from the program's own --help.
#
#   scripts/update-man-page.sh [VNPUCTL]    default: build/bin/vnpuctl
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/common.sh"

[[ ${1:-} != -* ]] || usage 0
vnpuctl=${1:-$checkout/build/bin/vnpuctl}
page=$checkout/docs/man/vnpuctl.1

subcommands() { sed -nE '/^Subcommands:/,/^[A-Z]/ s/^  ([a-z-]+).*/\1/p'; }

# The options of a group are listed with the others.
ungroup() { sed -E '/^\[Option Group/,$ { /^    -/!d; s/^  // }'; }

# An entry's description follows two spaces, or is on the next line.
help_to_roff() {
  sed -E 's/\\/\\e/g; s/ (REQUIRED|(Excludes|Needs):( (--[a-z-]+|[A-Z]{2,}))+)/  /g; s/ [A-Z]+:\{([^}]*)\}/ {\1}/; s/^(  [A-Z]+) TEXT/\1/; s/ \.\.\. / ...  /; s/-/\\-/g' | awk '
    NR == 1 { summary = $0; next }
    /^Usage: / { sub(/^Usage: /, ""); print ".SS " $0; print "\\&" summary "."; next }
    /^Subcommands:/ { exit }
    /^  \\-h,/ || !/^  / { next }
    /^  [^ ]/ { split(substr($0, 3), parts, /  +/); gsub(/,/, ", ", parts[1]); print ".TP\n\\fB" parts[1] "\\fR"; $0 = parts[2] }
    { sub(/^ +/, ""); if ($0 != "") print "\\&" $0 }'
}

describe() { # command-word...
  local help name
  help=$("$vnpuctl" "$@" --help)
  if (($#)); then ungroup <<<"$help" | help_to_roff; fi
  for name in $(subcommands <<<"$help"); do describe "$@" "$name"; done
}

text=$(sed '/^\.\\" Begin generated/q' "$page" && describe && sed -n '/^\.\\" End generated/,$p' "$page")
printf '%s\n' "$text" >"$page"
