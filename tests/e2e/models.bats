#!/usr/bin/env bats
# Every product family's device set, and every template.

load helpers/all

setup_file() { lab_up; }

setup() {
  skip_if_lacking
  new_bundle
}

teardown() {
  remove_containers
  unconfigure
}

run_with() { # script NAME=VALUE...
  edit_spec '.process.args = ["sh", "-c", $script] | .process.env |= map(select(startswith("ASCEND_") | not)) + $env' \
    --arg script "$1" --argjson env "$(json_array "${@:2}")"
  run run_bundle
}

assert_nodes() { # model nodes
  sim_up "$1" 2
  run_with 'npu-smi info >/dev/null && npu-demo alloc 1Gi' ASCEND_VISIBLE_DEVICES=0,1
  assert_success
  assert_equal "$1: $(spec '[.linux.devices[].path[5:]] - ["davinci0", "davinci1"] | sort | join(" ")')" "$1: $2"
}

@test "servers and cards from the 310 to the A3 get the three control nodes" {
  local model extra
  for model in 310 310P3 300I-Duo 910A 910B3 910C-20; do
    sim_up "$model" 2
    extra=$(lab_sh '[[ ! -e /dev/dvpp_cmdlist ]] || echo " dvpp_cmdlist"')
    assert_nodes "$model" "davinci_manager devmm_svm$extra hisi_hdc"
  done
}

@test "the 950 gets its UB nodes and no devmm_svm, and limits work through DCMI v2" {
  sim_up 950 2
  assert_nodes 950 "davinci_manager hisi_hdc $(lab_sh 'cd /dev; echo uburma/* ummu/*')"
  run_with 'npu-demo info' ASCEND_VISIBLE_DEVICES=npu-1 ASCEND_VNPU_MEMORY=2Gi
  assert_output_has "total 2048 MiB"
}

@test "the 310B gets its own nodes, with davinci_manager_docker as davinci_manager" {
  sim_up 310B 1
  run_with 'npu-demo alloc 1Gi >/dev/null && stat -c %T /dev/davinci_manager && ls /dev' ASCEND_VISIBLE_DEVICES=0
  assert_equal "${lines[0]}" "$(lab stat -c %T /dev/davinci_manager_docker)"
  assert_output_has svm0 ts_aisle upgrade vdec vpc pngd venc log_drv
}

@test "the two boards without hisi_hdc start, and a server that has lost the node does not" {
  local model
  for model in 200I-SoC-A1 200-3000; do
    sim_up "$model" 1
    run_with 'npu-demo alloc 1Gi' ASCEND_VISIBLE_DEVICES=0
    assert_success
  done
  sim_up 910B3 1
  lab rm /dev/hisi_hdc
  run_with true ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir05_1c_16g
  assert_failure_with "has not made /dev/hisi_hdc"
  assert_nothing_held
}

@test "every template of every model is made, used and destroyed" {
  local model templates template
  while read -r model templates; do
    sim_up "$model" 2
    for template in $templates; do
      run_with 'list-npus; echo $ASCEND_RUNTIME_OPTIONS; npu-demo info' ASCEND_VISIBLE_DEVICES=1 "ASCEND_VNPU_SPECS=${template%=*}"
      assert_success
      assert_equal "$model $template: ${lines[*]:0:2}" "$model $template: 116 VIRTUAL"
      assert_output_has "total ${template#*=} MiB"
    done
    if [[ -z $templates ]]; then
      run_with true ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir02
      assert_failure_with "cannot be sliced"
    fi
    assert_nothing_held
  done < <(grep -v '^#' "$CHECKOUT/tests/fixtures/templates.txt")
}

@test "template auto picks the smallest size that holds the memory, and keeps that memory as the limit" {
  sim_up 310P3 1
  run_with 'npu-demo info; ls /.vnpu' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=auto ASCEND_VNPU_MEMORY=4Gi
  assert_output_has "total 4096 MiB" libvnpu.so
  # Beside a vir04 the AI CPUs suffice only for vir04_3c.
  sim slice create 0 vir04
  run_with 'npu-demo info' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=auto ASCEND_VNPU_MEMORY=7Gi
  assert_output_has "total 7168 MiB"
  prints_part '(vir04_3c)' lab cat /var/log/vnpu-runtime/runtime.log
  run_with true ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=auto ASCEND_VNPU_MEMORY=13Gi
  assert_failure_with "cannot make a slice of 13 GiB"
}

@test "an existing slice is attached to one container, may be limited, and is never destroyed" {
  sim_up 910B3 4
  sim slice create 2 vir05_1c_16g
  run_with 'list-npus; npu-demo info' ASCEND_VISIBLE_DEVICES=132 ASCEND_VNPU_MEMORY=50%
  assert_output_has 132 "total 8192 MiB"
  start_holder ASCEND_VISIBLE_DEVICES=132 ASCEND_RUNTIME_OPTIONS=VIRTUAL
  run create_with second ASCEND_VISIBLE_DEVICES=132
  assert_failure_with "container $CONTAINER holds it"
  remove_containers
  assert_equal "$(slice_ids)" 132
}

@test "card, physical and logic ids that all differ" {
  sim_up 300I-Duo 4 --physical-ids 2,3,6,7 --card-ids 4,5
  run_with list-npus ASCEND_VISIBLE_DEVICES=6 ASCEND_VNPU_SPECS=vir02
  assert_output 196
  run_with true ASCEND_VISIBLE_DEVICES=4
  assert_failure_with "4 is a card id, and its chips are 2,3"
}

@test "a start waits for nodes that come late, and says so when there is no driver" {
  sim_up 910B3 1
  lab mv /dev/davinci_manager /dev/later
  # The node comes only when the shim has begun to sleep, which it does only to wait for the node.
  { wait_until lab pgrep --exact --runstates S vnpu-runtime && lab mv /dev/later /dev/davinci_manager; } &
  configure '{"device_wait_seconds": 120}'
  run_with list-npus ASCEND_VISIBLE_DEVICES=0
  assert_output 0
  sim down
  run_with true ASCEND_VISIBLE_DEVICES=0
  assert_failure_with "this host has no Ascend driver in /usr/local/Ascend/driver; install it"
}
