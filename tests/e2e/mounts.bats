#!/usr/bin/env bats
# Which host files an NPU container gets.

load helpers/all

DRIVER=/usr/local/Ascend/driver
LISTS=/etc/ascend-docker-runtime.d

setup_file() {
  lab_up
  sim_up 910B3 2
}

setup() {
  skip_if_lacking
  new_bundle npu-smi info
  given_env ASCEND_VISIBLE_DEVICES=0
}

teardown() {
  unconfigure
  lab rm -rf "$LISTS" /opt/extra
}

binds() { spec '[.mounts[] | select(.type == "bind").destination] | join(" ")'; }

@test "the defaults hold what the recipes mount by hand, all read-only" {
  run_bundle
  assert_contains " $(binds) " " $DRIVER/"{lib64,include,version.info,topo,tools/hccn_tool}" " " /usr/local/"{dcmi,bin/npu-smi,sbin/npu-smi}" " \
    " /etc/"{ascend_install.info,hccn.conf}" "
  assert_equal "$(spec '[.mounts[] | select(.type == "bind").options] | unique')" '[["bind","ro","nosuid","nodev","rprivate"]]'
  assert_contains "$(spec .process.env)" "\"LD_LIBRARY_PATH=$DRIVER/lib64/common:$DRIVER/lib64/driver:/usr/local/Ascend/ascend-toolkit/latest/lib64\""
}

@test "NODRV mounts nothing" {
  given_env "ASCEND_RUNTIME_OPTIONS= nodrv"
  use_recording_runtime
  create_bundle
  assert_equal "$(binds) $(spec '.linux.devices[0].path')" " /dev/davinci0"
}

@test "the configuration adds and drops single mounts" {
  lab_write /opt/extra/tool <<<""
  configure '{"mounts": {"add": ["/opt/extra/tool", "/opt/absent"], "drop": ["/etc/hccn.conf"]}}'
  run_bundle
  run binds
  assert_output_has /opt/extra/tool /etc/ascend_install.info
  assert_output_lacks /opt/absent /etc/hccn.conf
}

@test "a named list replaces base, with patterns, as people save it" {
  lab_sh 'mkdir -p /opt/extra; cd /opt/extra; touch liba.so libb.so other; ln -s liba.so libc.so; ln -s /etc/passwd libd.so'
  printf '\xef\xbb\xbf# ours\r\n\r\n\t/opt/extra/lib*.so  \r\n/opt/absent\r\n/dev/null' | lab_write "$LISTS/team.list"
  given_env "ASCEND_RUNTIME_MOUNTS= Team"
  use_recording_runtime
  create_bundle
  assert_equal "$(binds)" "/opt/extra/liba.so /opt/extra/libb.so /opt/extra/libc.so $DRIVER/topo"
}

@test "a list's name may hold a dot, as under the vendor's runtime" {
  lab_write /opt/tools/file <<<text
  lab_write "$LISTS/cann-8.5.list" <<</opt/tools
  given_env ASCEND_RUNTIME_MOUNTS=cann-8.5
  use_recording_runtime
  create_bundle
  assert_equal "$(binds)" "/opt/tools $DRIVER/topo"
}

@test "a list of more than 256 paths is refused, and so is a pattern that matches as many" {
  given_env ASCEND_RUNTIME_MOUNTS=team
  seq -f /opt/extra/%g 257 | lab_write "$LISTS/team.list"
  run run_bundle
  assert_failure_with "it has more than 256 paths"
  lab_sh 'mkdir -p /opt/extra; touch /opt/extra/{1..257}'
  lab_write "$LISTS/team.list" <<<'/opt/extra/*'
  run run_bundle
  assert_failure_with "it matches more than 256 paths"
}

@test "a list is picked by name, never by path, and must exist and be root's alone" {
  lab_write /etc/evil.list <<<"/root"
  given_env ASCEND_RUNTIME_MOUNTS=../evil
  run run_bundle
  assert_failure_with "'../evil' is not a list name"
  given_env ASCEND_RUNTIME_MOUNTS=base,teem
  run run_bundle
  assert_failure_with "has no teem.list" "choose from base"
  lab_write "$LISTS/teem.list" 666 <<<"/root"
  run run_bundle
  assert_failure_with "teem.list has mode 0666"
}

@test "the host's base.list stands for the vendor's defaults, and ub_driver.list can be disabled" {
  lab_write /opt/extra/ub <<<""
  lab_write "$LISTS/base.list" <<<"$DRIVER/lib64"
  lab_write "$LISTS/ub_driver.list" <<<"/opt/extra/ub"
  use_recording_runtime
  create_bundle
  run binds
  assert_output_has "$DRIVER/lib64" "$DRIVER/version.info" /opt/extra/ub
  assert_output_lacks /usr/local/dcmi
  given_env DISABLE_UB_MOUNT=True
  create_bundle
  run binds
  assert_output_lacks /opt/extra/ub
}

@test "an unsafe tool is left out and logged, and an unsafe library fails the start" {
  edit_spec '.process.args = ["true"]'
  given_env ASCEND_ALLOW_LINK=True
  lab chmod 777 /usr/local/sbin
  run_bundle
  lab chmod 755 /usr/local/sbin
  prints /usr/local/bin/npu-smi spec '.mounts[] | select(.destination == "/usr/local/sbin/npu-smi").source'
  prints_part "/usr/local/sbin has mode 0777" lab cat /var/log/vnpu-runtime/runtime.log

  lab chown 1000 "$DRIVER"
  run run_bundle
  lab chown 0 "$DRIVER"
  assert_failure_with "$DRIVER belongs to uid 1000" "chown -h root $DRIVER"
}

@test "a privileged device plugin gets the engine's socket, and nobody else does" {
  lab mkdir -p /run/containerd
  use_recording_runtime
  given_env ASCEND_VISIBLE_DEVICES= MOUNT_BY_RUNTIME_FOR_DP=true
  create_bundle
  assert_equal "$(binds)" ""
  edit_spec '.linux.resources.devices = [{allow: true, access: "rwm"}] | .process.capabilities.bounding += ["CAP_SYS_ADMIN"]'
  create_bundle
  assert_equal "$(binds)" /run/containerd
}

@test "a driver under another prefix appears at the standard path, and where its info file points" {
  sim_up 910B3 2 --prefix /opt/Ascend
  new_bundle sh -ec '. /etc/ascend_install.info; ls $Driver_Install_Path_Param/driver/version.info; npu-smi info'
  given_env ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  run run_bundle
  assert_success
  assert_output_has /opt/Ascend/driver/version.info
  assert_contains "$(binds)" "$DRIVER/lib64"
}
