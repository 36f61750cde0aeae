#!/usr/bin/env bats
# The series that the monitor shares with Huawei's npu-exporter. The names and labels here are those of its
# release 26.1.0.
load helpers/all
load helpers/vnpuctl
load helpers/monitor

setup_file() {
  require curl promtool
  lab_up
}

teardown() {
  stop_background
  remove_containers
}

# Starts a pod's container that runs npu-demo with these steps and keeps what it has.
start_pod() { # pod steps NAME=VALUE...
  new_bundle sh -c "exec npu-demo $2 hold"
  given_annotation io.kubernetes.cri.container-type container
  given_annotation io.kubernetes.cri.sandbox-namespace team
  given_annotation io.kubernetes.cri.sandbox-name "$1"
  given_annotation io.kubernetes.cri.container-name main
  given_env "${@:3}"
  start_bundle
  wait_until prints true view "any(.containers[]; .pod.name == \"$1\" and .devices[0].driver_used_bytes > 0)" status
}

exporter_names() { grep -oP '^(?!#|vnpu_(?!pod_))\w+' | sort -u; } # <page

hardware='model_name="910B3",vdie_id="A0000000-00000000-00000000-00000000-00000000",pcie_bus_info="0000:81:00.0"'

@test "a 910B3 has every series that DCMI can give, with the exporter's labels and units" {
  sim_up 910B3 1
  sim set 0 error=2162688001 utilization=40 temperature=61
  start_pod train 'alloc 6Gi' ASCEND_VISIBLE_DEVICES=0
  monitor_up
  wait_until prints 28 metric npu_chip_info_hccs_bandwidth_info_total_tx
  page=$(scrape)
  assert_valid_page "$page"
  assert_equal "$(exporter_names <<<"$page")" "$(printf '%s\n' machine_{npu,card}_nums npu_container_info \
    container_npu_{utilization,{used,total}_memory} \
    npu_chip_info_{name,serial_number,{health,network}_status,error_code,temperature,power,voltage,aicore_current_freq} \
    npu_chip_info_{{,vector_,cube_,overall_}utilization,process_info{,_num},bandwidth_{tx,rx},rx_{fcs,ecn}_num} \
    npu_chip_info_hbm_{{used,total}_memory,utilization,temperature,bandwidth_utilization} \
    npu_chip_info_hbm_ecc_{enable_flag,{,total_}{single,double}_bit_error_cnt,{single,double}_bit_isolated_pages_cnt} \
    npu_chip_info_hccs_statistic_info_{tx,rx,crc_err}_cnt_{1..7} \
    npu_chip_info_hccs_bandwidth_info_{{tx,rx}_{1..7},total_{tx,rx},profiling_time} npu_chip_info_pcie_{tx,rx}_{p,np,cpl}_bw \
    npu_chip_mac_{tx,rx}_{pause,pfc_pkt,bad_pkt,bad_oct}_num \
    npu_chip_roce_{{tx,rx}_{all,err,cnp}_pkt,new_pkt_rty,out_of_order,qp_status_err,unexpected_ack,verification_err}_num | sort)"

  pod='namespace="team",pod_name="train",container_name="main"'
  labels="id=\"0\",$hardware,$pod"
  pid=$(view '.containers[0].pid' status)
  assert_contains "$page" \
    "npu_chip_info_"{"error_code{$labels} 2162688001","voltage{$labels} 0.85","hbm_temperature{$labels} 61"} \
    "npu_chip_info_name{id=\"0\",${hardware/model_name=\"910B3/name=\"910B3-Ascend-V1},$pod} 1" \
    "npu_chip_info_serial_number{$labels,serial_number=\"SIM1000000\"} 1" \
    "npu_container_info{npuID=\"0\",$hardware,$pod,containerID=\"$CONTAINER\",containerName=\"team_train_main\"} 1" \
    "container_npu_"{"utilization{$labels} 40","total_memory{$labels} 65536"} \
    "container_npu_used_memory{$labels} $(value_of npu_chip_info_hbm_used_memory <<<"$page")" \
    "npu_chip_info_process_info{${labels/main/team_train_main},process_id=\"$pid\",container_id=\"$CONTAINER\"} 6144" \
    "npu_chip_info_hbm_ecc_total_single_bit_error_cnt{$labels} 4" \
    "npu_chip_info_hccs_"{"statistic_info_rx_cnt_7{$labels} 4294967503","bandwidth_info_rx_3{$labels} 1.5"} \
    "npu_chip_info_pcie_rx_p_bw{$labels,pcie_bw_type="{'"minPcieBw"} 50','"maxPcieBw"} 59','"avgPcieBw"} 55'} \
    "npu_chip_"{"mac_rx_pfc_pkt_num{$labels} 11","roce_out_of_order_num{$labels} 39","info_bandwidth_rx{$labels} 2"}
}

@test "each container on a shared chip has its own figures, also where two have the same name" {
  sim_up 910B3 1 --share all
  start_pod small 'alloc 1Gi' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=2Gi
  start_pod large 'alloc 6Gi' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=8Gi
  page=$(vnpuctl monitor --once)
  prints $'8192\n2048' value_of container_npu_total_memory <<<"$page"
  prints $'6144\n1024' value_of container_npu_used_memory <<<"$page"
  prints 1024 value_of npu_chip_info_process_info team_small_main <<<"$page"
  prints 2 value_of npu_chip_info_process_info_num 'pod_name=""' <<<"$page"

  start_pod small 'alloc 1Gi' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=2Gi
  wait_until prints 2048 metric_once container_npu_used_memory '"small"'
  assert_valid_page "$(vnpuctl monitor --once)"
}

@test "status and the metrics show each container's part of a shared chip's time" {
  sim_up 910B3 1 --share all
  start_pod idle 'alloc 1Gi' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=2Gi
  start_pod busy 'alloc 1Gi compute for=600s' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=2Gi \
    ASCEND_VNPU_COMPUTE=25 ASCEND_VNPU_WEIGHT=200 ASCEND_VNPU_PRIORITY=high
  wait_until prints '{"busy":true,"idle":null}' view '.containers | sort_by(.pod.name) |
    map({(.pod.name): (.devices[0].chip_time | if . then .recent_percent > 15 and .recent_percent < 35 else null end)}) | add' status
  run -0 vnpuctl status
  assert_line --regexp '^team/busy/main .* 25% +200 high +[0-9]+% '
  page=$(vnpuctl monitor --once)
  prints true jq '. > 0' <(value_of vnpu_container_chip_time_seconds_total <<<"$page")
  prints true jq '. < 50' <(value_of container_npu_utilization <<<"$page")
  prints 200 value_of vnpu_container_compute_weight 'priority="high"' <<<"$page"
}

@test "a 300I Duo has its card's power, its product name and the series of a slice" {
  sim_up 300I-Duo 2
  sim set 0 power=20 utilization=35
  sim set 1 power=30
  start_pod ocr 'alloc 1Gi' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_SPECS=vir02
  page=$(vnpuctl monitor --once)
  assert_valid_page "$page"
  slice='{id="0",model_name="310P3",v_dev_id="100",aicore_count="2.00",namespace="team",pod_name="ocr",container_name="main",is_virtual="true"}'
  assert_contains "$page" "vnpu_pod_"{"aicore_utilization$slice 35","total_memory$slice 12582912","used_memory$slice 1048576"} \
    'product_type="Atlas 300I Duo"} 1' 'machine_card_nums 1'
  prints $'50\n50' value_of npu_chip_info_power <<<"$page"
  prints 0 value_of npu_chip_info_process_info 'process_id=""' <<<"$page"
  prints '' sed -n '/hbm\|hccs\|_roce_\|network/p' < <(exporter_names <<<"$page")
}

@test "every model gives a valid page, and the dies of a card count the errors between them" {
  for model in 310 310B 910A 950 910C-24; do
    sim_up "$model" "$([[ $model == 310B ]] && echo 1 || echo 4)"
    page=$(vnpuctl monitor --once)
    assert_valid_page "$page"
    assert_contains "$page" 'npu_chip_info_voltage{id="0"' 'npu_chip_info_name{id="0"'
  done
  prints 2 value_of npu_chip_info_sio_crc_rx_err_cnt '{id="3"' <<<"$page"
}

@test "a link reading that hangs holds up no other reading" {
  sim_up 910B3 1
  sim fault dcmi_get_hccs_link_bandwidth_info hold
  monitor_up
  wait_until_held dcmi_get_hccs_link_bandwidth_info
  sim set 0 temperature=77
  wait_until prints 77 metric npu_chip_info_temperature
  assert_held dcmi_get_hccs_link_bandwidth_info
  sim fault release
  wait_until prints 28 metric npu_chip_info_hccs_bandwidth_info_total_tx
}

@test "a chip that appears after the monitor has started gets its series" {
  sim_up 910B3 2
  sim reboot --late 1
  monitor_up
  prints 1 metric machine_npu_nums
  sim set 1 present=on
  wait_until prints 1 metric npu_chip_info_health_status '{id="1"'
  wait_until prints 28 metric npu_chip_info_hccs_bandwidth_info_total_tx '{id="1"'
}

@test "a list of processes that fails once is asked for again" {
  sim_up 910B3 1
  start_pod train 'alloc 1Gi' ASCEND_VISIBLE_DEVICES=0
  for after in 0 1; do
    sim fault dcmi_get_device_resource_info fail=-8005 --after "$after" --times 1
    prints 1073741824 metric_once vnpu_container_memory_driver_bytes
  done
}

@test "the manual lists every metric" {
  sim_up 910B3 1 --share all
  configure '{"pools": {"dev": {"chips": "0", "mode": "shared", "weight": 100}}}'
  start_pod web 'alloc 1Gi compute launches=5' ASCEND_VISIBLE_DEVICES=0 ASCEND_VNPU_MEMORY=2Gi ASCEND_VNPU_COMPUTE=50
  monitor_up
  wait_until prints 28 metric npu_chip_info_hccs_bandwidth_info_total_tx
  documented=$(sed '/^### What differs/q' "$CHECKOUT/docs/monitoring.md" | grep '^|' | cut -d'|' -f2 | grep -oP '`\K\w+\*?(?=`)' | sed 's/\*/.*/')
  prints '' sh -c 'grep -oP "^\w+" | grep -vxe "$1" || true' sh "$documented" < <(scrape)
}
