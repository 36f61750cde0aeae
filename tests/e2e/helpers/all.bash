# shellcheck shell=bash
# What a Bats file gets from `load helpers/all`. tests/README.md describes it.
bats_require_minimum_version 1.5.0

HELPERS=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
CHECKOUT=${HELPERS%/tests/e2e/helpers}
export CHECKOUT IMAGE=localhost/npu:lab

# shellcheck source-path=SCRIPTDIR
{
  . "$HELPERS/assert.bash"
  . "$HELPERS/lab.bash"
  . "$HELPERS/host.bash"
  . "$HELPERS/bundle.bash"
  . "$HELPERS/holders.bash"
  . "$HELPERS/engines.bash"
  . "$HELPERS/kubernetes.bash"
  . "$HELPERS/guide.bash"
  . "$HELPERS/schema.bash"
}
