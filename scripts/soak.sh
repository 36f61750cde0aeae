#!/bin/bash
# Kills the shim, the hook, the driver's child and the runtime at seeded random system calls, and checks after
# each kill that nothing has leaked. Needs the build that scripts/test.sh makes, or the one in VNPU_BUILD.
#
#   sudo scripts/soak.sh [KILLS [SEED]]    default: 1000 kills, seed 1
# shellcheck source-path=SCRIPTDIR
. "$(dirname "$0")/lib/common.sh"

[[ ${1:-1}${2:-1} =~ ^[0-9]+$ ]] || usage 2 >&2
need_root
export VNPU_BUILD=${VNPU_BUILD:-$checkout/build-test}
[[ -x $VNPU_BUILD/bin/vnpu-runtime ]] || die "nothing is built in $VNPU_BUILD; run scripts/test.sh first"
CI=true KILLS=${1:-1000} SEED=${2:-1} exec bats "$checkout/tests/faults/soak.bats"
