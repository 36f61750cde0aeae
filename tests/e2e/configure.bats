#!/usr/bin/env bats
# `vnpuctl configure`, with the real engines reading what it writes.
load helpers/all

DAEMON_JSON=/etc/docker/daemon.json
CONFIG_TOML=/etc/containerd/config.toml

setup_file() {
  lab_up
}

setup() {
  skip_if_lacking
  lab rm -rf /var/lib/{vnpu-runtime,kubelet,rancher} /etc/{docker,containerd,crio} /etc/containers/containers.conf.d \
    /etc/systemd/system/docker.service.d
}

file_text() { lab cat "$1"; }

remember() { file_text "$1" >"$BATS_TEST_TMPDIR/before"; }

assert_unchanged() { file_text "$1" | cmp - "$BATS_TEST_TMPDIR/before"; }

given_vendor_runtime() { lab_write /opt/vendor/ascend-docker-runtime 755 <<<$'#!/bin/sh\nexec runc "$@"'; }

# The configuration that containerd's CRI plugin runs with, as it logs it at its start.
cri_configuration() {
  lab_sh 'containerd >/run/containerd.log 2>&1 &
    until ctr --connect-timeout 1s version &>/dev/null; do kill -0 $! || { cat /run/containerd.log; exit 1; }; sleep 0.1; done
    ctr plugins ls --detailed id==cri; kill $!; wait; grep "Start cri plugin" /run/containerd.log'
}

@test "Docker runs containers through the runtime that took over from the vendor's, and goes back" {
  given_vendor_runtime
  docker_up '{"default-runtime": "ascend", "runtimes": {"ascend": {"path": "/opt/vendor/ascend-docker-runtime"}}}'
  remember $DAEMON_JSON
  run vnpuctl configure docker
  assert_success
  assert_output_has '-      "path": "/opt/vendor/ascend-docker-runtime"' '+      "path": "/usr/local/bin/vnpu-runtime"' \
    "To apply it, run: systemctl reload docker"
  prints /opt/vendor/ascend-docker-runtime docker info -f '{{.Runtimes.ascend.Path}}'

  lab_sh 'kill -HUP "$(cat /run/lab/dockerd.pid)"'
  wait_until prints /usr/local/bin/vnpu-runtime docker info -f '{{.Runtimes.ascend.Path}}'
  prints_part ASCEND_DOCKER_RUNTIME=True docker run --rm "$IMAGE" env

  vnpuctl configure docker --remove
  assert_unchanged $DAEMON_JSON
  lab_script docker down
}

@test "Docker starts with the new default, and again after a removal that keeps a later edit" {
  docker_up
  lab_sh "jq --tab 'del(.runtimes)' $DAEMON_JSON | sed 's/\$/\r/' >/run/new && mv /run/new $DAEMON_JSON"
  vnpuctl configure docker --default
  lab_script docker restart
  prints ascend docker info -f '{{.DefaultRuntime}}'

  lab sed -i 's/"bridge"/"labels": ["a=b"], &/' $DAEMON_JSON
  vnpuctl configure docker --remove
  lab_script docker restart
  prints 'runc [a=b]' docker info -f '{{.DefaultRuntime}} {{.Labels}}'
  lab_script docker down
}

@test "a linked file stays linked, keeps owner and mode, and is backed up at each change" {
  lab_write /etc/docker/real/settings.json 640 <<<'{}'
  lab_sh "chown 7:8 /etc/docker/real/settings.json; ln -s real/settings.json $DAEMON_JSON"
  vnpuctl configure docker
  run vnpuctl configure docker --default --json
  assert_equal "$(jq -r '.engines[0].files[0].backup' <<<"$output")" /var/lib/vnpu-runtime/engines/docker/daemon.json.2
  prints '{}' file_text /var/lib/vnpu-runtime/engines/docker/daemon.json.1
  prints real/settings.json lab readlink $DAEMON_JSON
  prints '640 7:8' lab stat -L -c '%a %u:%g' $DAEMON_JSON
  prints_part "nothing changed" vnpuctl configure docker --default
}

@test "a linked file is restored under either of its names" {
  local real=/etc/docker/real.json names
  lab_write $real <<<'{"default-runtime": "ascend", "runtimes": {"ascend": {"path": "/bin/true"}}}'
  lab ln -s $real $DAEMON_JSON
  remember $real
  for names in "$real $DAEMON_JSON" "$DAEMON_JSON $real"; do
    vnpuctl configure docker --config-file "${names% *}"
    vnpuctl configure docker --remove --config-file "${names#* }"
    assert_unchanged $real
  done
  vnpuctl configure docker --config-file $real
  vnpuctl configure docker --remove
  assert_unchanged $real
}

@test "a dry run writes nothing, and its diff is the change that a real run makes" {
  require containerd git
  lab containerd config default | lab_write $CONFIG_TOML
  remember $CONFIG_TOML
  vnpuctl configure containerd --default --dry-run --json >"$BATS_TEST_TMPDIR/plan"
  assert_unchanged $CONFIG_TOML
  refute lab test -e /var/lib/vnpu-runtime

  vnpuctl configure containerd --default
  cd "$BATS_TEST_TMPDIR"
  jq -j '.engines[0].files[0].diff' plan | sed "s|$CONFIG_TOML|a/before|" | git apply
  assert_unchanged $CONFIG_TOML
}

@test "a broken file is left alone, with line, column and the snippet" {
  lab_write $DAEMON_JSON <<<$'{\n  "debug": true\n  "mtu": 1400\n}'
  remember $DAEMON_JSON
  run --separate-stderr vnpuctl configure docker
  assert_equal "$status" 1
  assert_contains "$stderr" "vnpuctl: cannot read $DAEMON_JSON" "line 3, column"
  assert_output_has '"path": "/usr/local/bin/vnpu-runtime"'
  assert_unchanged $DAEMON_JSON
}

@test "the service's flags choose the file and rule out a second default" {
  lab_write /etc/docker/options <<<'EXTRA="--default-runtime=kata"'
  lab_write /etc/systemd/system/docker.service.d/site.conf <<'UNIT'
[Service]
EnvironmentFile=-/etc/docker/options
ExecStart=
ExecStart=/usr/sbin/dockerd \
  --config-file /etc/docker/site.json $EXTRA
UNIT
  run vnpuctl configure docker --default
  assert_failure_with "cannot edit /etc/docker/site.json: the service passes --default-runtime"
  vnpuctl configure docker
  prints_part vnpu-runtime file_text /etc/docker/site.json
  refute lab test -e $DAEMON_JSON
}

@test "an ordinary user sets up rootless Docker and Podman in their own home" {
  lab install -d -o 4000 /var/lib/user /var/lib/user/.config /var/lib/user/.config/docker
  as_user() { lab HOME=/var/lib/user setpriv --reuid 4000 vnpuctl configure "$@"; }
  prints_part "systemctl reload --user docker" as_user docker
  as_user podman
  run lab grep -rl vnpu-runtime /var/lib/user/.config
  assert_output_has docker/daemon.json containers/containers.conf.d/99-vnpu-runtime.conf
  as_user all --remove
  prints '' lab find /var/lib/user/.config -type f
}

@test "containerd's CRI starts with the handler from every shape of file" {
  require containerd ctr
  for shape in 'true' ": >$CONFIG_TOML" "containerd config default >$CONFIG_TOML" \
    "printf 'version = 2\n[plugins.\"io.containerd.grpc.v1.cri\"]\ncontainerd.discard_unpacked_layers = true' >$CONFIG_TOML"; do
    lab_sh "rm -f $CONFIG_TOML; mkdir -p /etc/containerd; $shape"
    vnpuctl configure containerd --default
    run cri_configuration
    assert_success
    assert_output_has DefaultRuntimeName:ascend BinaryName:/usr/local/bin/vnpu-runtime ' runc:{Type:io.containerd.runc.v2' \
      'PodAnnotations:[vnpu.ascend/* huawei.com/* hami.io/* scheduling.koordinator.sh/*]'
    assert_output_lacks Error:
    vnpuctl configure containerd --remove
  done
}

@test "containerd keeps an imported section's mirrors and cgroup driver" {
  require containerd ctr
  lab_write $CONFIG_TOML <<<$'version = 2\nimports = ["/etc/containerd/site/*.toml"]'
  lab_write /etc/containerd/site/cri.toml <<'TOML'
version = 2
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
  runtime_type = "io.containerd.runc.v2"
  options = { SystemdCgroup = true } # as the kubelet
[plugins."io.containerd.grpc.v1.cri".registry.mirrors."docker.io"]
  endpoint = ["http://127.0.0.1:5000"]
TOML
  remember /etc/containerd/site/cri.toml
  vnpuctl configure containerd
  run cri_configuration
  assert_output_has DefaultRuntimeName:runc 'BinaryName:/usr/local/bin/vnpu-runtime SystemdCgroup:true' 127.0.0.1:5000
  assert_output_lacks Error:
  vnpuctl configure containerd --remove
  assert_unchanged /etc/containerd/site/cri.toml
}

@test "containerd is asked in its service's directory, where 1.6 looks for a relative import" {
  require containerd
  lab_write $CONFIG_TOML <<<$'version = 2\nimports = ["site/*.toml"]'
  lab_write /etc/containerd/site/cri.toml <<<$'version = 2\n[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "x"'
  run lab_sh 'cd /etc/containerd; vnpuctl configure containerd'
  if ((status == 0)); then
    prints_part vnpu-runtime lab_sh 'cd /; containerd config dump'
  else
    assert_output_has 'write it as an absolute path'
  fi
}

@test "a change that containerd would not load as meant is taken back" {
  require containerd
  lab_write $CONFIG_TOML <<<'version = 2'
  remember $CONFIG_TOML
  # These stand in for releases that ignore the new table, and that drop another setting because of it.
  for filter in '/vnpu-runtime/d|has no runtime' 's/^root = .*//|root would also change'; do
    lab_write /run/odd/containerd 755 <<SCRIPT
#!/bin/sh
if grep -q ascend $CONFIG_TOML; then /usr/bin/containerd "\$@" | sed '${filter%|*}'; else /usr/bin/containerd "\$@"; fi
SCRIPT
    run lab PATH=/run/odd:/usr/bin /usr/local/bin/vnpuctl configure containerd
    assert_failure_with 'its files are as they were' "${filter#*|}"
    assert_unchanged $CONFIG_TOML
    refute lab test -e /var/lib/vnpu-runtime/engines/containerd/edits.json
  done
}

@test "a file for containerd 2 is written beside an older containerd, and reported as not confirmed" {
  lab_write $CONFIG_TOML <<<'version = 3'
  lab_write /run/old/containerd 755 <<<$'#!/bin/sh\necho "version = 2"'
  run lab PATH=/run/old:/usr/bin /usr/local/bin/vnpuctl configure containerd
  assert_success
  assert_output_has '+++ /etc/containerd/conf.d/99-vnpu-runtime.toml' 'the result is not confirmed'
}

@test "the vendor's runtime under another name is reported by configure and by doctor" {
  local vendor=/opt/vendor/ascend-docker-runtime runc='plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc'
  given_vendor_runtime
  for keys in "runtime_type = 'io.containerd.runc.v2'"$'\n'"options.BinaryName = '$vendor'" \
    "runtime_type = 'io.containerd.runtime.v1.linux'"$'\n[plugins."io.containerd.runtime.v1.linux"]\n'"runtime = '$vendor'"; do
    printf 'version = 2\n[%s]\n%s\n' "$runc" "$keys" | lab_write $CONFIG_TOML
    run vnpuctl configure containerd
    assert_output_has "Note: containerd still uses the vendor's runtime" "to $vendor" 'configure containerd --default'
    prints_part "containerd still uses the vendor's runtime" vnpuctl doctor
  done
  lab_write $DAEMON_JSON <<<"{\"runtimes\": {\"npu\": {\"path\": \"$vendor\"}}}"
  prints_part "sets runtimes.npu.path to $vendor" vnpuctl configure docker
}

@test "a service that reads no configuration file is refused, and one that reads only drop-ins gets one" {
  for flag in '--config-file=' '--config-file "" --debug' '--config-file /dev/null'; do
    lab_write /etc/systemd/system/docker.service.d/site.conf <<<$'[Service]\nExecStart=\nExecStart=/usr/sbin/dockerd '"$flag"
    run vnpuctl configure docker
    assert_failure_with 'so it reads none'
    refute lab test -e $DAEMON_JSON
  done
  lab_write /etc/systemd/system/crio.service <<<$'[Service]\nExecStart=/usr/bin/crio --config="" -d /etc/crio/site.d'
  run vnpuctl configure crio
  lab rm /etc/systemd/system/crio.service
  assert_output_has '+++ /etc/crio/site.d/99-vnpu-runtime.conf'
}

@test "the real runtime is found in the directories of CRI-O and k3s" {
  lab_write /etc/vnpu-runtime/config.json <<<'{"runtime": "their-runc"}'
  prints_part 'NPU containers will not start yet' vnpuctl configure crio
  for directory in /usr/libexec/crio /var/lib/rancher/k3s/data/current/bin; do
    lab_write $directory/their-runc 755 <<<$'#!/bin/sh\necho "their runc"'
    prints_part 'their runc' lab vnpu-runtime --version
    prints_part "$directory/their-runc" vnpuctl doctor
    lab rm $directory/their-runc
  done
  unconfigure
}

@test "k3s's data directory is taken from its configuration" {
  lab_write /etc/rancher/k3s/config.yaml <<<'data-dir: "/var/lib/rancher/moved" # on the large disk'
  lab_write /var/lib/rancher/moved/agent/etc/containerd/config.toml <<<'version = 2'
  run vnpuctl configure k3s
  lab rm -r /etc/rancher
  assert_output_has '+++ /var/lib/rancher/moved/agent/etc/containerd/config.toml.tmpl'
}

@test "a new containerd file takes the kubelet's cgroup driver" {
  lab_write /var/lib/kubelet/config.yaml <<<$'# cgroupDriver: cgroupfs\ncgroupDriver: "systemd"'
  vnpuctl configure containerd
  prints 2 lab grep -c 'SystemdCgroup = true' $CONFIG_TOML
}

@test "Podman runs containers through the new default, and keeps its other runtimes" {
  podman_up
  lab sed -i /^ascend/d /etc/containers/containers.conf
  vnpuctl configure podman --default
  prints_part ASCEND_DOCKER_RUNTIME=True podman run --rm "$IMAGE" env
  podman run --rm --runtime runc "$IMAGE" true
  vnpuctl configure podman --remove
  prints runc podman info -f '{{.Host.OCIRuntime.Name}}'
}

@test "CRI-O gets a drop-in that sorts after the vendor's and keeps its settings" {
  lab_write /etc/crio/crio.conf.d/99-ascend-runtime.conf <<'TOML'
[crio.runtime]
default_runtime = "ascend"
[crio.runtime.runtimes.ascend]
runtime_path = "/opt/vendor/ascend-docker-runtime"
monitor_env = ["PATH=/usr/bin"]
TOML
  vnpuctl configure crio
  run file_text /etc/crio/crio.conf.d/99-vnpu-runtime.conf
  assert_output_has 'runtime_path = "/usr/local/bin/vnpu-runtime"' 'monitor_env = ["PATH=/usr/bin"]'
  vnpuctl configure crio --remove
  prints 99-ascend-runtime.conf lab ls /etc/crio/crio.conf.d
}

@test "RKE2's generated file is never written" {
  generated=/var/lib/rancher/rke2/agent/etc/containerd/config.toml
  lab_write $generated <<<'version = 3'
  remember $generated
  run vnpuctl configure containerd --config-file $generated
  assert_failure_with "run 'vnpuctl configure k3s'"
  prints_part "+++ ${generated%/*}/config-v3.toml.tmpl" vnpuctl configure k3s
  assert_unchanged $generated
}

@test "nothing is restarted unless asked" {
  lab_write /run/fake/systemctl 755 <<<$'#!/bin/sh\necho "$*" >>/run/fake/calls'
  lab PATH=/run/fake /usr/local/bin/vnpuctl configure containerd
  refute lab test -e /run/fake/calls
  lab PATH=/run/fake /usr/local/bin/vnpuctl configure containerd --restart
  prints 'try-restart containerd' file_text /run/fake/calls
}

@test "'all --remove' also finds a file that was named by --config-file" {
  vnpuctl configure docker --config-file /etc/docker/other.json
  vnpuctl configure crio
  vnpuctl configure all --remove
  prints '' lab find /etc/docker /etc/crio -type f
  run vnpuctl configure all
  assert_equal "$status" 2
}

@test "--remove with --config-file leaves another daemon's file, and its record, alone" {
  lab_write /etc/docker/a.json <<<'{ }'
  vnpuctl configure docker --config-file /etc/docker/a.json
  vnpuctl configure docker --config-file /etc/docker/b.json
  vnpuctl configure docker --config-file /etc/docker/b.json --remove
  refute lab test -e /etc/docker/b.json
  prints_part vnpu-runtime file_text /etc/docker/a.json
  vnpuctl configure docker --remove
  prints '{ }' file_text /etc/docker/a.json
}

@test "our program under a name of the user's is reported, and stops a removal from all" {
  lab_write $DAEMON_JSON <<<'{"runtimes": {"npu": {"path": "/usr/local/bin/vnpu-runtime"}}}'
  remember $DAEMON_JSON
  prints_part 'and that stays' vnpuctl configure docker --remove
  run -1 vnpuctl configure all --remove
  assert_output_has "$DAEMON_JSON also names '/usr/local/bin/vnpu-runtime'"
  assert_unchanged $DAEMON_JSON
}

@test "a record of the first release restores the same bytes" {
  lab_write $DAEMON_JSON <<<'{"runtimes": {"ascend": {"path": "/usr/local/bin/vnpu-runtime"}}}'
  lab_write /var/lib/vnpu-runtime/engines/docker/edits.json 600 <<'JSON'
{"version": 1, "files": [{"path": "/etc/docker/daemon.json", "format": "json", "runtimes_key": ["runtimes"],
  "program_key": ["path"], "default_key": ["default-runtime"], "replaced_program": "", "original": "{ }\r\n",
  "written": "{\"runtimes\": {\"ascend\": {\"path\": \"/usr/local/bin/vnpu-runtime\"}}}\n"}]}
JSON
  vnpuctl configure docker --remove
  file_text $DAEMON_JSON | cmp - <(printf '{ }\r\n')
}

@test "a bare program name is ours, whatever lies in the working folder" {
  lab_write $DAEMON_JSON <<<'{"runtimes": {"ascend": {"path": "vnpu-runtime"}}}'
  lab_sh 'cd /etc/docker; mkdir vnpu-runtime; vnpuctl configure all --remove'
  prints '{"runtimes": {}}' file_text $DAEMON_JSON
}
