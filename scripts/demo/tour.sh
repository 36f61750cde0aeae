#!/bin/bash
# The demo's six scenes. demo.sh runs this inside its lab. Every command shown is the command that runs,
# and the tour stops if one does not end as announced.
set -euo pipefail
[[ -d /run/lab ]] || { echo "start the tour with scripts/demo.sh" >&2 && exit 2; }
bold='' dim='' plain=''
if [[ -t 1 && $TERM != dumb ]]; then bold=$'\e[1m' dim=$'\e[2m' plain=$'\e[0m'; fi

scene() { printf '\n%s%s%s\n' "$bold" "$*" "$plain"; }

note() { printf '  %s# %s%s\n' "$dim" "$*" "$plain"; }

step() { # status command
  local status=0
  printf '  %s$ %s%s\n' "$bold" "$2" "$plain"
  bash -o pipefail -c "$2" </dev/null 2>&1 | sed 's/^/    /' || status=$?
  ((status == $1)) || { echo "That ended with status $status, not $1." >&2 && exit 1; }
}

await() { # command
  local deadline=$((SECONDS + 60))
  until bash -c "$1" &>/dev/null; do
    ((SECONDS < deadline)) || { echo "Gave up waiting for: $1" >&2 && exit 1; }
    sleep 0.1
  done
}

run='docker run --rm --runtime=ascend'
slices="vnpu-sim status --json | jq -c '[.slices[] | {id, chip, template}]'"

scene '1. Whole chips, with no -v and no --device'
step 0 "$run -e ASCEND_VISIBLE_DEVICES=2,5 demo sh -c 'echo /dev/davinci[0-9]*; npu-smi info | head -12'"

scene '2. A hardware slice that lasts as long as its container'
step 0 "$run -d --name sliced -e ASCEND_VISIBLE_DEVICES=1 -e ASCEND_VNPU_SPECS=vir05_1c_16g demo >/dev/null"
step 0 'docker exec sliced npu-demo info'
note "the driver's own list of slices, before and after:"
step 0 "$slices"
step 0 'docker stop sliced'
await "$slices | grep -Fx '[]'"
step 0 "$slices"

scene '3. Two unprivileged containers on one chip in share mode, with 8 GiB each'
limited="$run -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi"
step 0 "$limited -d --name neighbour demo npu-demo alloc 6Gi hold >/dev/null"
await 'docker logs neighbour | grep hold'
step 1 "$limited demo npu-demo info alloc 6Gi alloc 4Gi"
note 'the neighbour still holds its 6 GiB, and can take more of its own 8:'
step 0 'docker exec neighbour npu-demo info alloc 1Gi'

scene '4. A service beside batch work on one chip, without and with priority'
on_chip="$run -e ASCEND_VISIBLE_DEVICES=7"
serve='demo npu-demo latency requests=150'
start_batch_work() { # docker-options name
  step 0 "$on_chip ${1:+$1 }-d --name $2 demo npu-demo compute kernel=100us for=600s >/dev/null"
  await "vnpu-sim status --json | jq -e 'any(.containers[]; .kernels > 0 and (.ended | not))'"
}
step 0 'vnpuctl share on 7'
note 'the service alone, with requests of 5 ms:'
step 0 "$on_chip $serve"
note 'beside batch work:'
start_batch_work '' batch
step 0 "$on_chip $serve"
step 0 'docker rm -f batch >/dev/null'
note 'with priority, the batch work uses only what the service leaves:'
start_batch_work '-e ASCEND_VNPU_PRIORITY=low' polite-batch
step 0 "$on_chip -e ASCEND_VNPU_PRIORITY=high $serve"
step 0 'vnpuctl status'

scene '5. Pools, and a limit that changes while its container runs'
pools='{"pools": {"dev": {"chips": "3-4", "mode": "shared"}, "train": {"chips": "5-6", "mode": "exclusive"}}}'
mkdir -p /etc/vnpu-runtime
step 0 "echo '$pools' >/etc/vnpu-runtime/config.json"
step 0 "$run -d --name notebook -e ASCEND_VISIBLE_DEVICES=auto -e ASCEND_VNPU_POOL=dev -e ASCEND_VNPU_MEMORY=4Gi demo >/dev/null"
note 'a container without a limit may not take a chip of the shared pool:'
step 125 "$run -e ASCEND_VISIBLE_DEVICES=4 demo true"
step 1 'docker exec notebook npu-demo alloc 10Gi'
step 0 'vnpuctl update notebook --memory 12Gi'
step 0 'docker exec notebook npu-demo alloc 10Gi'
step 0 'vnpuctl list'

scene '6. A mistyped request'
step 125 "$run -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gigs demo true"

printf '\nDocker and runc were real; the Ascend driver was simulated. To try more: sudo scripts/demo.sh --shell\n'
