# shellcheck shell=bash
# The row "device-plugin" of rows.sh: a Kubernetes node with 16 shared chips, over 1,000 ids and running pods.
plugin_directory=/var/lib/kubelet/device-plugins

# Writes kubelet's checkpoint for pods of 8 GiB each. An answer is a protobuf message with one map entry.
write_checkpoint() { # pods
  jq -n --argjson pods "$1" '
    def field($tag): ([$tag, length] | implode) + .;
    def answer($chip): ("ASCEND_VISIBLE_DEVICES" | field(10)) + ("granted:\($chip)" | field(18)) | field(10) | @base64;
    {Data: {PodDeviceEntries: [range($pods) | {PodUID: "uid-\(.)", ContainerName: "model", AllocResp: answer(. % 16),
      ResourceName: "vnpu.ascend/memory-gib", DeviceIDs: {"-1": ["gib-\(range(. * 8; . * 8 + 8))"]}}]}}' \
    >"$plugin_directory/kubelet_internal_checkpoint"
}

start_pod_container() { # index
  local bundle=${work:?}/pod-$1
  mkdir "$bundle"
  plain_spec 'exec sleep inf' ASCEND_VISIBLE_DEVICES=granted:$(($1 % 16)) ASCEND_VNPU_MEMORY=8Gi | jq --arg index "$1" '
    .annotations = ({"container-name": "model", "sandbox-name": "pod-\($index)", "sandbox-uid": "uid-\($index)"} |
      with_entries(.key |= "io.kubernetes.cri." + .))' >"$bundle/config.json"
  vnpu-runtime run --detach --bundle "$bundle" "pod-$1" </dev/null &>"$bundle/output" || die "$(<"$bundle/output")"
}

row_device_plugin() {
  local index plugin times pods=$((LEASES < 100 ? LEASES : 100)) deadline=$((SECONDS + 120))
  local socket=$plugin_directory/vnpu-memory-gib.sock ids=(gib-{900..907})
  mkdir -p /etc/vnpu-runtime $plugin_directory
  echo '{"overcommit": 1.05, "pools": {"all": {"chips": "0-15", "mode": "shared"}}}' >/etc/vnpu-runtime/config.json
  write_checkpoint "$pods"
  for ((index = 0; index < pods; index++)); do start_pod_container "$index"; done
  touch $plugin_directory/kubelet.sock # The plugin serves once this exists, even if it cannot register.
  vnpu-device-plugin </dev/null &>"$work/plugin.log" &
  plugin=$!
  until "$PROGRAMS/admit-containers" $socket 1 "${ids[@]}" &>"${log:?}"; do
    [[ -e /proc/$plugin && $SECONDS -lt $deadline ]] || die "$(cat "$log" "$work/plugin.log")"
    sleep 0.2
  done
  times=$(logged "$PROGRAMS/admit-containers" $socket "${ROUNDS:-300}" "${ids[@]}")
  figure "Allocate, 16 chips and $pods pods, median" "$(jq .median <<<"$times")" ms 50
  figure "Allocate, 16 chips and $pods pods, slowest" "$(jq .slowest <<<"$times")" ms 50
  figure "the same with GetPreferredAllocation, median" "$(jq .both_calls <<<"$times")" ms 50
  figure "the plugin's peak resident memory" "$(awk '/^VmHWM/ { print $2 / 1024 }' /proc/$plugin/status)" MiB 30
  kill $plugin
}
