#!/usr/bin/env bats
# The chart's templates, and its image's installer on nodes of several kinds. ctr stands in for kubelet.

load helpers/all

CHART=$CHECKOUT/packaging/helm/vnpu-runtime
CONFIG=/etc/vnpu-runtime/config.json

setup_file() {
  require kubernetes containerd ctr "${VNPU_BUILD:-$CHECKOUT/build}/bin/vnpu-device-plugin"
  lab_up
  containerd_up
  lab_script kubernetes bare-node "${kubernetes_prefix:?}/bin"
  lab cp /etc/containerd/config.toml /run/config.toml.stock
}

setup() {
  skip_if_lacking
  lab_sh 'rm -rf /opt/vnpu-runtime /etc/vnpu-runtime /var/lib/vnpu-runtime /usr/bin/vnpu{ctl,-runtime} /usr/local/bin/vnpuctl
    cp /run/config.toml.stock /etc/containerd/config.toml; : >/var/log/systemctl.log'
}

# Runs the chart's init container, with the arguments and environment variables that these values give it.
run_installer() { # helm-option...
  local container options
  container=$(helm template vnpu "$CHART" --show-only templates/daemon-set.yaml "$@" 2>/dev/null |
    kubectl patch --local -f - --type merge -p '{}' -o json | jq '.spec.template.spec.initContainers[0]')
  mapfile -t options < <(jq -r '(.env[] | "--env=\(.name)=\(.value // "" | gsub("\n"; " "))"), .image' <<<"$container")
  # The installer restarts containerd, which would cut off a ctr that waits for it.
  lab_sh 'rm -f /run/installer.*'
  ctr --namespace k8s.io run --detach --null-io --privileged --with-ns pid:/proc/1/ns/pid \
    --mount type=bind,src=/run,dst=/out,options=bind:rw "${options[@]}" "installer-$((++RUNS))-$BATS_TEST_NUMBER" \
    sh -c '/node/vnpu-node "$1" >/out/installer.log 2>&1; echo $? >/out/installer.status' sh "$(jq -r '.args[0]' <<<"$container")"
  wait_until lab test -s /run/installer.status
  run lab_sh 'cat /run/installer.log; exit $(</run/installer.status)'
}

restarts() { grep -c 'restart containerd' "$LAB/log/systemctl.log" || true; }

assert_engine_untouched() { lab cmp /etc/containerd/config.toml /run/config.toml.stock && prints 0 restarts; }

@test "a node without an NPU is left alone" {
  run_installer
  assert_success
  assert_output_has 'no Ascend driver'
  assert_engine_untouched
  refute lab sh -c "test -e /opt/vnpu-runtime || test -e $CONFIG"
}

@test "a second run changes nothing, and the earlier default runtime can be had back" {
  sim_up
  run_installer
  assert_success
  prints_part 'default_runtime_name = "ascend"' lab cat /etc/containerd/config.toml
  run_installer
  assert_success
  assert_output_lacks wrote
  prints 1 restarts

  run_installer --set defaultRuntime=false
  assert_success
  refute lab grep default_runtime_name /etc/containerd/config.toml
  prints_part /opt/vnpu-runtime/bin/vnpu-runtime lab cat /etc/containerd/config.toml
  prints 2 restarts
}

@test "values that the runtime refuses change nothing on the node" {
  sim_up
  run_installer --set pools.a.chips=0-3,pools.a.mode=shared,pools.b.chips=3,pools.b.mode=exclusive
  assert_failure_with 'nothing was changed' 'pools do not overlap'
  assert_engine_untouched
  refute lab test -e "$CONFIG"
}

@test "a node's own configuration is replaced only on request, and removal brings it back" {
  sim_up
  configure '{"placement": "spread"}'
  run_installer
  assert_failure_with 'the node has one of its own' existingConfig
  run_installer --set existingConfig=keep
  assert_success
  prints '{"placement": "spread"}' lab cat "$CONFIG"

  run_installer --set existingConfig=replace
  prints_part '"allocation": "kubelet"' lab cat "$CONFIG"
  run_installer --set remove=true
  assert_success
  prints '{"placement": "spread"}' lab cat "$CONFIG"
}

@test "a node that has the package keeps it, also after the chart's removal" {
  sim_up
  lab cp "${VNPU_BUILD:-$CHECKOUT/build}"/bin/{vnpu-runtime,vnpuctl} /usr/bin/
  run_installer
  assert_success
  assert_output_has 'keeps the vnpu-runtime that it has in /usr'
  run_installer --set remove=true
  assert_success
  prints_part '"/usr/bin/vnpu-runtime"' lab cat /etc/containerd/config.toml
  lab cmp "${VNPU_BUILD:-$CHECKOUT/build}/bin/vnpu-runtime" /usr/bin/vnpu-runtime
}

@test "a package that is older than the device plugin stops the installer" {
  sim_up
  lab_write /usr/bin/vnpuctl 755 <<<$'#!/bin/sh\necho Subcommands: configure list status share'
  lab cp /usr/bin/{vnpuctl,vnpu-runtime}
  run_installer
  assert_failure_with 'too old' 'upgrade or remove it'
  assert_engine_untouched
}

@test "the schema refuses misspelt and impossible values" {
  local values
  for values in strictmode=false defaultRuntime=yes pools.a.chips=0 pools.a.chips=0,pools.a.mode=share \
    pools.a.chips=0,pools.a.mode=sliced pools.a.chips=0,pools.a.mode=shared,pools.a.template=vir02 \
    pools.a.chips=0,pools.a.mode=shared,pools.a.weight=0 pools.A_.chips=0,pools.A_.mode=shared config.allocation=open; do
    run helm template vnpu "$CHART" --set "$values"
    assert_failure_with "don't meet the specifications of the schema"
  done
}

@test "the chart needs no access to the API, and its alert rules are valid" {
  require promtool
  local objects
  objects=$(helm template vnpu "$CHART" --set monitor.serviceMonitor.enabled=true,monitor.alertRules.enabled=true |
    kubectl patch --local -f - --type merge -p '{}' -o json | jq -s .)
  prints 'DaemonSet PrometheusRule RuntimeClass Service ServiceMonitor' jq -r 'map(.kind) | sort | join(" ")' <<<"$objects"
  jq '.[] | select(.kind == "PrometheusRule") | .spec' <<<"$objects" >"$BATS_TEST_TMPDIR/rules.json"
  run promtool check rules "$BATS_TEST_TMPDIR/rules.json"
  assert_output_has "SUCCESS: $(grep -c 'alert:' "$CHECKOUT/config/prometheus/alerts.yml") rules found"
}
