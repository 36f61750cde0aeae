# shellcheck shell=bash
# The simulated host, specs and containers that rows.sh measures with. Everything is in memory, under $work.
work=/run/bench

# What the vendor's installer would have made. Both runtimes read the same list.
prepare_for_vendor_runtime() {
  mkdir -p /etc/ascend-docker-runtime.d
  mkdir -m 750 /var/log/ascend-docker-runtime
  printf '%s\n' /usr/local/Ascend/driver/{lib64,include} /usr/local/dcmi /usr/local/bin/npu-smi /var/queue_schedule \
    >/etc/ascend-docker-runtime.d/base.list
}

# Prints runc's own example spec, running a script in the test image.
plain_spec() { # script variable...
  jq --arg root "$rootfs" --arg script "$1" '.root.path = $root | .process += {terminal: false,
    args: ["sh", "-c", $script], env: (["PATH=/usr/local/bin:/bin",
      "LD_LIBRARY_PATH=/usr/local/Ascend/ascend-toolkit/latest/lib64"] + $ARGS.positional)}' \
    "$work/config.json" --args "${@:2}"
}

furnish_lab() {
  mkdir -p "$work"/{bundle,no-op}
  cp "${PROGRAMS:?}/exec-only" "$work/"
  cp "$PROGRAMS/do-nothing" "$work/no-op/runc"
  vnpu-sim up --model 910B3 --chips "${CHIPS:-8}" --share all >/dev/null
  [[ -z ${OTHER:-} ]] || prepare_for_vendor_runtime
  rootfs=$("${checkout:?}/scripts/lab/image.sh" rootfs)
  runc spec --bundle "$work"
  plain_spec true ASCEND_VISIBLE_DEVICES=0 >"$work/plain.json"
}

start_container() { # name script variable...
  local bundle=$work/$1
  mkdir "$bundle"
  plain_spec "${@:2}" >"$bundle/config.json"
  vnpu-runtime run --detach --bundle "$bundle" "$1" </dev/null &>"$bundle/output" || die "$(<"$bundle/output")"
}

# Has the installed Docker write docker.json, for a container with one chip.
capture_docker_spec() {
  [[ ! -e $work/docker.json ]] || return 0
  cat >"$work/capture" <<SCRIPT
#!/bin/sh
case " \$* " in *" create "*) cp config.json $work/captured.json ;; esac
exec runc "\$@"
SCRIPT
  chmod +x "$work/capture"
  "$checkout/scripts/lab/docker.sh" up "{\"runtimes\": {\"capture\": {\"path\": \"$work/capture\"}}}" >&2
  docker run --runtime=capture -e ASCEND_VISIBLE_DEVICES=0 localhost/npu:lab true
  "$checkout/scripts/lab/docker.sh" down
  jq -c --arg root "$rootfs" '.root.path = $root' "$work/captured.json" >"$work/docker.json"
}

# Writes large.json. Half of the growth is variables and half is mounts, as in a pod among many services.
enlarge_docker_spec() { # times
  jq -c --argjson times "$1" '
    def variable: "SERVICE_\(. + 10000)_PORT_8080_TCP=tcp://10.96.0.1:8080";
    def mount: {destination: "/data/volume-\(. + 10000)", type: "bind", source: "/tmp", options: ["rbind", "rprivate"]};
    def as_many(item; $bytes): [range($bytes / (0 | item | tojson | length + 1)) | item];
    ((tojson | length) * ($times - 1) / 2) as $half |
    .process.env += as_many(variable; $half) | .mounts += as_many(mount; $half)' \
    "$work/docker.json" >"$work/large.json"
}
