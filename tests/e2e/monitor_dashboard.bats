#!/usr/bin/env bats
# The Grafana dashboard's queries, on a real Prometheus that scrapes a host with pools and limited containers.
load helpers/all
load helpers/vnpuctl
load helpers/monitor

setup_file() {
  require curl promtool prometheus
  lab_up
  sim_up 910B3 4
  [[ -z ${LAB_LACKS:-} ]] || return 0
  configure '{"pools": {"dev": {"chips": "0-1", "mode": "shared"}, "train": {"chips": "2-3", "mode": "exclusive"}}}'
  new_bundle sh -c 'npu-demo alloc 9Gi; exec npu-demo alloc 6Gi compute launches=20 hold'
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=8Gi ASCEND_VNPU_COMPUTE=25
  start_bundle
  export LIMITED=$CONTAINER
  start_holder ASCEND_VISIBLE_DEVICES=2
  vnpuctl cordon 3 --reason 'fan "2"'
  monitor_up
  cp "$CHECKOUT"/config/prometheus/*.yml "$BATS_FILE_TMPDIR"
  sed -i 's/15s/1s/; 1i global: {evaluation_interval: 1s}' "$BATS_FILE_TMPDIR/scrape.yml"
  background prometheus --config.file="$BATS_FILE_TMPDIR/scrape.yml" --web.listen-address=127.0.0.1:9090 --storage.tsdb.path=/run/lab/tsdb
  wait_until prints 6442450944 values 'max(vnpu_container_memory_used_bytes)'
}

dashboard() { jq -r "$@" "$CHECKOUT/config/grafana/vnpu-runtime.json"; } # jq-argument...

# Asks Prometheus, with the dashboard's variables filled in as Grafana does.
query() { # expression
  local expression=${1//\$instance/.*}
  lab curl -fsS http://127.0.0.1:9090/api/v1/query --data-urlencode "query=${expression//\$__rate_interval/1m}"
}

values() { query "$1" | jq -r '[.data.result[].value[1]] | sort | join(" ")'; } # expression

panel_values() { values "$(dashboard --arg title "$1" '.panels[] | select(.title == $title and .type != "row").targets[0].expr')"; } # title

# The query has a result that is a number, and each label of its legend that is not about pods is there.
has_results() { # expression legend
  jq -ne --argjson answer "$(query "$1")" --arg legend "$2" '
    ([$legend | scan("[{][{](\\w+)")[0]] - ["namespace", "pod_name"]) as $labels |
    $answer.data.result | length > 0 and all(.value[1] != "NaN" and ($labels - (.metric | keys)) == [])'
}

@test "each query of the dashboard has results, with the labels that its legend shows" {
  mapfile -t targets < <(dashboard '.panels[].targets[]? | [.expr, .legendFormat] | join("\t")')
  ((${#targets[@]} > 20))
  for target in "${targets[@]}"; do wait_until has_results "${target%$'\t'*}" "${target#*$'\t'}"; done
  hosts=$(dashboard '.templating.list[] | select(.name == "instance").query | capture("label_values\\((?<metric>\\w+), instance\\)").metric')
  prints 127.0.0.1:9394 jq -r '.data.result[].metric.instance' <(query "$hosts")
}

@test "the panels show the host as it is" {
  prints 4 panel_values Chips
  prints 0 panel_values 'Unhealthy chips'
  prints 1 panel_values 'Cordoned chips'
  prints 2 panel_values Containers
  prints '0 0.75' panel_values 'Memory against the limit'
  prints '1 1' panel_values 'Containers and usable chips'
  prints 8589934592 values 'vnpu_pool_memory_promised_bytes{pool="dev", mode="shared"}'
  prints 0.5 values 'vnpu_pool_memory_promised_bytes{pool="train"} / vnpu_pool_memory_total_bytes'
  prints 1 values 'vnpu_chip_cordoned{id="3", reason="fan \"2\""}'
  prints 1 values "vnpu_container_info{pool=\"dev\", container_id=\"$LIMITED\"}"
}

@test "the monitor follows a change of the pools without a restart" {
  configure '{"pools": {"all": {"chips": "0-3", "mode": "shared"}}}'
  wait_until prints 4 values vnpu_pool_chips
}

@test "Prometheus notices when the monitor is down" {
  prints '' values 'ALERTS{alertname="NpuMonitorDown"}'
  lab_sh 'kill "$(head -n 1 /run/lab/background)"'
  wait_until prints 1 values 'ALERTS{alertname="NpuMonitorDown", instance="127.0.0.1:9394"}'
}
