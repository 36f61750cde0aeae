#!/usr/bin/env bats
# Hosts as people really have them, and which of their files root trusts.

load helpers/all
load helpers/hook

DRIVER=/usr/local/Ascend/driver

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  sim_up 910B3 2
  new_bundle sh -ec '/usr/local/bin/npu-smi info; /usr/local/sbin/npu-smi info'
  given_env ASCEND_VISIBLE_DEVICES=0
}

teardown() { unconfigure; }

binds() { spec '[.mounts[] | select(.type == "bind").destination] | join(" ")'; }

@test "npu-smi runs from both directories, though the host has a directory in place of one" {
  lab_sh 'rm /usr/local/bin/npu-smi; mkdir /usr/local/bin/npu-smi'
  run run_bundle
  lab_sh 'rmdir /usr/local/bin/npu-smi; mv /usr/local/sbin/npu-smi /usr/local/bin/'
  assert_success
  assert_output_has 910B3
  prints_part 910B3 run_bundle
}

@test "directories that docker -v left in place of the driver's files stop nothing" {
  given_env ASCEND_VISIBLE_DEVICES=auto
  lab_sh 'rm /etc/{ascend_install.info,hccn.conf}; mkdir /etc/{ascend_install.info,hccn.conf}'
  run run_bundle
  lab rmdir /etc/{ascend_install.info,hccn.conf}
  assert_success
  run binds
  assert_output_lacks ascend_install.info hccn.conf
}

@test "ascend_install.info reads the same with quotes, spaces, CRLF and a byte-order mark" {
  local text
  sim_up 910B3 2 --prefix /opt/Ascend
  for text in 'Driver_Install_Path_Param="/opt/Ascend"\r\n' "\xef\xbb\xbf Driver_Install_Path_Param = '/opt/Ascend/' \n\n" \
    'export driver_install_path_param=/opt/Ascend # moved' 'export\tDriver_Install_Path_Param=/opt/Ascend;' \
    'Driver_Install_Path_Param=\xe2\x80\x9c/opt/Ascend\xe2\x80\x9d'; do
    printf '%b' "$text" | lab_write /etc/ascend_install.info
    run_bundle
  done
}

@test "an ascend_install.info that does not lead to the driver is named, and no container starts without it" {
  sim_up 910B3 2 --prefix /opt/Ascend
  printf 'Driver_Install_Path_Param=%s\n' /opt/Ascend '' | lab_write /etc/ascend_install.info
  run run_bundle
  assert_failure_with "/etc/ascend_install.info" "its last Driver_Install_Path_Param is ''"
  iconv -t UTF-16 <<<Driver_Install_Path_Param=/opt/Ascend | lab_write /etc/ascend_install.info
  run run_bundle
  assert_failure_with "/etc/ascend_install.info" UTF-16
  lab_write /etc/ascend_install.info <<<UserName=HwHiAiUser
  run run_bundle
  assert_failure_with "no Ascend driver in /usr/local/Ascend/driver" driver_prefix
}

@test "directories that docker -v left in place of device nodes or a mount list stop nothing" {
  local left=(/dev/{davinci5,vdavinci100,davinci_manager_docker,svm0} /etc/ascend-docker-runtime.d/base.list)
  edit_spec '.process.args = ["npu-demo", "count"]'
  given_env ASCEND_VISIBLE_DEVICES=all
  lab mkdir -p "${left[@]}"
  run run_bundle
  lab rmdir "${left[@]}"
  assert_success
  assert_output_has 2
}

@test "a directory in place of a device node that the start needs is named" {
  local node
  configure '{"device_wait_seconds": 0}'
  for node in /dev/{davinci0,davinci_manager}; do
    lab_sh 'mv "$1" "$1.kept"; mkdir "$1"' "$node"
    run run_bundle
    lab_sh 'rmdir "$1"; mv "$1.kept" "$1"' "$node"
    assert_failure_with "cannot attach $node: it is a directory" "remove that directory"
  done
}

@test "a board starts although the driver's user owns the driver's directories" {
  local model
  edit_spec '.process.args = ["npu-demo", "count"]'
  for model in 200-3000 310B; do
    sim_up "$model" 1
    lab_sh 'mkdir -p /usr/lib64/aicpu_kernels/0; chown -R --reference /dev/davinci_manager /usr/lib64/aicpu_kernels "$1"' "$DRIVER"
    run_bundle
    prints_part /usr/lib64/aicpu_kernels binds
    lab chown -R 0 "$DRIVER"
  done

  # Any other owner is refused, unless the container mounts that directory by itself.
  lab chown 4242 /usr/lib64/aicpu_kernels
  run run_bundle
  assert_failure_with "aicpu_kernels belongs to uid 4242"
  given_mount /usr/lib64/aicpu_kernels /usr/lib64/aicpu_kernels
  run_bundle
  lab rm -r /usr/lib64/aicpu_kernels
}

@test "root loads no driver library that others can change" {
  local library=$DRIVER/lib64/common/libc_sec.so
  given_env ASCEND_VISIBLE_DEVICES=auto ASCEND_RUNTIME_OPTIONS=NODRV
  edit_spec '.process.args = ["true"]'
  lab chown --reference /dev/davinci_manager "$library"
  run run_bundle
  assert_failure_with "$library belongs to uid"
  lab_sh 'chown 0 "$1"; chmod 777 "${1%/*}"' "$library"
  run run_bundle
  lab chmod 755 "${library%/*}"
  assert_failure_with "lib64/common has mode 0777"
}

@test "nor does a container get such a library, or another user's npu-smi" {
  edit_spec '.process.args = ["true"]'
  lab chown 4242 /usr/local/{bin,sbin}/npu-smi
  run_bundle
  run binds
  assert_output_lacks npu-smi
  lab chmod 666 "$DRIVER/lib64/common/libmmpa.so"
  run run_bundle
  assert_failure_with "libmmpa.so has mode 0666"
}

@test "the driver's user may own a program that is mounted, and any user a data file" {
  edit_spec '.process.args = ["true"]'
  lab_sh 'chown --reference /dev/davinci_manager /usr/local/{bin,sbin}/npu-smi; chown 4242 "$1/version.info"' "$DRIVER"
  run_bundle
  run binds
  assert_output_has /usr/local/bin/npu-smi "$DRIVER/version.info"
}

@test "a configuration that an access control list opens to others is not trusted" {
  local acl='import os, struct, sys
entries = [(1, 6, -1), (2, int(sys.argv[2]), 1000), (4, 6, -1), (16, 6, -1), (32, 4, -1)]
os.setxattr(sys.argv[1], "system.posix_acl_access", struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))'
  require /usr/bin/python3
  configure '{}'
  lab /usr/bin/python3 -c "$acl" /etc/vnpu-runtime/config.json 4
  run_bundle
  lab /usr/bin/python3 -c "$acl" /etc/vnpu-runtime/config.json 6
  run run_bundle
  assert_failure_with "has an access control list"
}

@test "a configuration that cannot be examined is not taken for none" {
  lab mkdir -p /etc/vnpu-runtime
  lab ln -s config.json /etc/vnpu-runtime/config.json
  run run_bundle
  assert_failure_with "/etc/vnpu-runtime/config.json" "Too many levels of symbolic links"
}

@test "NODRV keeps the mounts that the configuration adds" {
  lab_write /opt/extra/tool <<<text
  configure '{"mounts": {"add": ["/opt/extra/tool"]}}'
  edit_spec '.process.args = ["cat", "/opt/extra/tool"]'
  given_env ASCEND_RUNTIME_OPTIONS=NODRV
  prints text run_bundle
}
