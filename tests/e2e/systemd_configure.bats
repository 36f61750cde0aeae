#!/usr/bin/env bats
# `vnpuctl configure` and `doctor` against a newer Debian's engines as real systemd services.
load helpers/all

CONFIG_TOML=/etc/containerd/config.toml
DROP_IN=/etc/containerd/conf.d/50-other.toml
IMPORTS='imports = ["/etc/containerd/conf.d/*.toml"]'

setup_file() {
  systemd_lab_up
  sim_up 910B3 2
  # The tests restart the engines more often than systemd allows by default.
  lab_write /etc/systemd/system/service.d/restarts.conf <<<$'[Unit]\nStartLimitIntervalSec=0'
  lab systemctl daemon-reload
}

setup() {
  skip_if_lacking
  lab rm -rf /etc/containerd /var/lib/vnpu-runtime/engines
}

is_containerd_2() { [[ $(lab containerd --version) == *' 2.'* || $(lab containerd --version) == *' v2.'* ]]; }

findings() { vnpuctl doctor --json | jq -r '.findings[] | "\(.severity) \(.check) \(.summary); \(.fix)"'; }

handler() { # name
  local table='plugins."io.containerd.grpc.v1.cri".containerd.runtimes'
  printf '[%s]\nruntime_type = "io.containerd.runc.v2"\n[%s.options]\nSystemdCgroup = true\n' "$table.$1" "$table.$1"
}

containerd_files() { lab_sh '[[ ! -d /etc/containerd ]] || find /etc/containerd -type f | sort | xargs -r sha256sum'; }

# The restarted CRI has the handler as its default, with this many runtimes on the systemd cgroup driver.
assert_configures() { # count
  local before
  before=$(containerd_files)
  run vnpuctl configure containerd --default --restart --json
  assert_success
  assert_equal "$(jq -c '.engines[0] | [.changed, .verified, .restarted]' <<<"$output")" '[true,true,true]'
  prints_part 'BinaryName = ' lab_sh 'containerd config dump 2>/dev/null | grep vnpu-runtime'
  prints "$1" lab_sh 'containerd config dump 2>/dev/null | { grep -c "SystemdCgroup = true" || true; }'
  vnpuctl configure containerd --remove
  prints "$before" containerd_files
}

@test "containerd loads the handler from no file, a file without a version, and its default file" {
  local text
  assert_configures 0
  for text in '' '# Notes only.' 'disabled_plugins = ["zfs"]' 'version = 1'; do
    lab_write $CONFIG_TOML <<<"$text"
    assert_configures 0
  done
  lab containerd config default | sed 's/SystemdCgroup = false/SystemdCgroup = true/' | lab_write $CONFIG_TOML
  assert_configures 2
}

@test "containerd keeps the cgroup driver that an imported file gives runc" {
  local version=2
  if is_containerd_2; then version=3; fi
  printf 'version = %s\n%s\n' $version "$IMPORTS" | lab_write $CONFIG_TOML
  { echo 'version = 2' && handler runc; } | lab_write $DROP_IN
  assert_configures 2
}

@test "an import for another runtime leaves the handler with the cgroup driver that runc really has" {
  { printf 'version = 2\n%s\n' "$IMPORTS" && handler runc; } | lab_write $CONFIG_TOML
  { echo 'version = 2' && handler other; } | lab_write $DROP_IN
  # containerd 1 lets the import replace the whole section, and runc with it.
  if is_containerd_2; then
    assert_configures 3
  else
    { echo 'version = 2' && handler other && handler runc | sed /Systemd/d; } | lab_write $DROP_IN
    assert_configures 1
  fi
}

@test "a file that the running containerd would ignore or reject is put back" {
  local before text='version = 3' cause='unsupported config version'
  if is_containerd_2; then text=$'[plugins.cri]\nsandbox_image = "x"' cause="it has no runtime 'ascend'"; fi
  lab_write $CONFIG_TOML <<<"$text"
  before=$(containerd_files)
  run vnpuctl configure containerd
  assert_failure_with "$cause"
  prints "$before" containerd_files
}

@test "doctor and configure say when a running engine has not loaded the change, and their fix cures it" {
  lab systemctl restart containerd docker
  local engine
  for engine in docker containerd; do
    vnpuctl configure $engine
    prints_part "problem engine.not-loaded the running $engine has not loaded" findings
    prints_part "To apply it, run: systemctl" vnpuctl configure $engine
    vnpuctl configure $engine --restart
    run findings
    assert_output_has "ok engine.registered $engine"
    assert_output_lacks engine.not-loaded
    vnpuctl configure $engine --remove
  done
}

@test "the service's own configuration file, data root and PATH are the ones that count" {
  lab_write /etc/systemd/system/docker.service.d/site.conf <<'UNIT'
[Service]
Environment=PATH=/opt/engine:/usr/sbin:/usr/bin "FLAGS=--data-root /var/lib/docker/moved"
ExecStart=
ExecStart=/bin/sh -c 'exec dockerd -H fd:// --containerd=/run/containerd/containerd.sock --config-file /etc/site.json $$FLAGS'
UNIT
  lab_sh 'mkdir /opt/engine; cp /usr/sbin/runc /opt/engine/; cp /etc/docker/daemon.json /etc/site.json
    systemctl daemon-reload; systemctl restart docker; docker load --input /root/image.tar'
  prints_part '+++ /etc/site.json' vnpuctl configure docker --restart
  ascend_start moved -e ASCEND_VISIBLE_DEVICES=0
  prints moved lab_sh 'vnpuctl status --json | jq -r ".containers[].name"'
  vnpuctl doctor moved
  prints_part 'runtime.version /opt/engine/runc' findings
  docker rm --force moved
}

@test "a removal reloads Docker where that is enough, and restarts it where a reload would leave something" {
  local base keys option verb loaded='{{.DefaultRuntime}} {{range $name, $_ := .Runtimes}}{{$name}} {{end}}{{.Runtimes.ascend.Path}}' before
  lab_sh 'rm -rf /etc/systemd/system/docker.service.d; systemctl daemon-reload'
  base=$(lab jq -c 'del(.runtimes, ."default-runtime")' /etc/docker/daemon.json)
  while read -r -u 5 verb option keys; do
    jq ". + $keys" <<<"$base" | lab_write /etc/docker/daemon.json
    lab systemctl restart docker
    before=$(docker info -f "$loaded")
    vnpuctl configure docker --restart "$option"
    run -0 vnpuctl configure docker --remove --json
    assert_equal "$(jq -r '.engines[0].restart_command' <<<"$output")" "systemctl $verb docker"
    run -0 vnpuctl configure docker --remove --restart
    assert_output_has "Ran: systemctl $verb docker"
    prints "$before" docker info -f "$loaded"
  done 5<<'TABLE'
reload --json {"runtimes": {}}
reload --default {"default-runtime": "ascend", "runtimes": {"ascend": {"path": "/usr/sbin/runc"}}}
reload --default {"default-runtime": "other", "runtimes": {"other": {"path": "/usr/sbin/runc"}}}
try-restart --default {"runtimes": {"other": {"path": "/usr/sbin/runc"}}}
try-restart --json {}
TABLE
}

assert_doctor_fails_with() { # part...
  run -1 vnpuctl doctor
  assert_output_has "$@"
}

@test "doctor finds a Docker that fails at each start, hangs, or has lost its containerd" {
  local sound
  vnpuctl configure docker --restart
  sound=$(lab cat /etc/docker/daemon.json)
  lab systemctl stop docker.service
  vnpuctl doctor
  jq '. + {"registry-mirrors": ["mirror.invalid"]}' <<<"$sound" | lab_write /etc/docker/daemon.json
  run ! lab systemctl start docker
  assert_doctor_fails_with 'docker can start no container' 'journalctl -u docker'
  lab_write /etc/docker/daemon.json <<<"$sound"
  lab systemctl restart docker
  lab systemctl stop containerd
  assert_doctor_fails_with 'docker can start no container'
  lab systemctl restart containerd docker
  vnpuctl doctor
  lab systemctl kill --kill-whom=main --signal=STOP docker
  assert_doctor_fails_with "does not answer 'docker info'"
  lab systemctl kill --kill-whom=main --signal=CONT docker
  vnpuctl configure docker --remove --restart
  lab systemctl stop docker.service
  assert_doctor_fails_with "docker has no runtime 'ascend', and nothing else gives NPUs"
}

@test "a Podman that rejects its files, or keeps another default, is not reported as set up" {
  local own=/root/.config/containers/containers.conf broken=/etc/containers/containers.conf.d/10-site.conf
  lab_write $broken <<<$'[containers]\npids_limit = "0"'
  run vnpuctl configure podman
  assert_failure_with 'its files are as they were' pids_limit
  lab rm $broken
  lab_write $own <<<$'[engine]\nruntime = "crun"'
  run lab HOME=/root vnpuctl configure podman --default
  assert_failure_with "its default runtime is 'crun'" .config/containers/containers.conf
  lab rm $own
  vnpuctl configure podman --default
  lab_write $broken <<<$'[containers]\npids_limit = "0"'
  assert_doctor_fails_with 'podman cannot load its configuration' pids_limit
}
