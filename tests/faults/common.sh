# shellcheck shell=bash
# For scripts that kill things inside a lab with a simulated host, and then check the slice guarantee.
set -euo pipefail

slice_list() { vnpu-sim status --json | jq -c '[.slices[] | [.id, .template]] | sort'; }

# Whatever exists now belongs to bystanders, and must be all there is after every fault.
remember_bystanders() { bystanders=$(slice_list); }

# A killed caller's driver child may still be finishing its call, so reclaiming gets several tries.
check_guarantee() { # description
  local deadline=$((SECONDS + 60))
  until vnpuctl gc &>/dev/null || true; [[ $(slice_list) == "$bystanders" ]]; do
    if ((SECONDS > deadline)); then
      echo "after $1: slices are $(slice_list), expected $bystanders" >&2
      return 1
    fi
    sleep 0.05
  done
}
