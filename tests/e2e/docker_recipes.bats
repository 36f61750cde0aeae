#!/usr/bin/env bats
# The hand-written `docker run` flags of well-known projects. They are not needed, and do no harm if kept.

load helpers/all

DRIVER=/usr/local/Ascend/driver
SMI=/usr/local/bin/npu-smi
INFO=/etc/ascend_install.info
VLLM_PATHS=(/usr/local/dcmi "$SMI" "$DRIVER/lib64/" "$DRIVER/version.info" "$INFO")
CONTROL=(davinci_manager devmm_svm hisi_hdc)

setup_file() {
  lab_up
  sim_up 910B3 16
  allow_privileged_docker
  docker_up '{"runtimes": {"plain": {"path": "/usr/local/bin/lesser-runc"}}}'
  # What other products have and the recipes name. Docker would make a folder of each missing path.
  lab_sh 'mkdir -p "$1"/{tools,../firmware} /etc/hixlep /usr/lib64 /var/queue_schedule
    touch "$1/tools/hccn_tool" /etc/{hccn.conf,hccl_rootinfo.json,hdcBasic.cfg,sys_version.conf,slog.conf} \
      /var/{slogd,dmp_daemon} /usr/lib64/libstackcore.so
    for node in ummu uburma ascend_manager user_config; do [[ -e /dev/$node ]] || cp -a /dev/null /dev/$node; done' "$DRIVER"
}

setup() {
  skip_if_lacking
  FLAGS=()
}

devices() { for name; do FLAGS+=(--device "/dev/$name"); done; }

volumes() { for path; do FLAGS+=(-v "${path%:ro}:$path"); done; }

# Every device node, and every mount point with "ro" or "rw".
INVENTORY='find /dev -type c | sort; awk "{ print \$2, substr(\$4, 1, 2) }" /proc/mounts | sort'

assert_recipe_works() { # docker-option...
  local plain
  FLAGS+=("$@")
  plain=$(docker run --rm --runtime=plain "${FLAGS[@]}" "$IMAGE" sh -c "$INVENTORY")

  # Without the variable, the container is what the flags alone make it.
  prints "$plain" ascend_run "${FLAGS[@]}" "$IMAGE" sh -c "$INVENTORY"

  # With it, the NPU works, the user's nodes and mounts are all still there, and none is mounted over.
  run -0 ascend_run -e ASCEND_VISIBLE_DEVICES=0 "${FLAGS[@]}" "$IMAGE" \
    sh -c "npu-smi info >/dev/null && npu-demo alloc 1Gi >/dev/null && { $INVENTORY; }"
  refute grep -vxFf <(echo "$output") <<<"$plain"
  assert_equal "$(repeated_mount_points <<<"$output")" "$(repeated_mount_points <<<"$plain")"
}

repeated_mount_points() { awk 'NF == 2 && seen[$1]++ { print $1 }'; }

@test "the variable alone supplies what the recipes mount and pass by hand" {
  ascend_run -e ASCEND_VISIBLE_DEVICES=0 "$IMAGE" ls -d /dev/davinci0 "${CONTROL[@]/#//dev/}" "${VLLM_PATHS[@]}" \
    "$DRIVER/tools/hccn_tool" /etc/hccn.conf /etc/hccl_rootinfo.json /usr/local/sbin/npu-smi /var/queue_schedule \
    /etc/hixlep /usr/local/Ascend/firmware
}

@test "vLLM Ascend: quick start" {
  devices davinci0 "${CONTROL[@]}"
  volumes "${VLLM_PATHS[@]}"
  assert_recipe_works --shm-size 1g
}

@test "vLLM Ascend: prefill and decode on several nodes" {
  devices davinci0 "${CONTROL[@]}"
  volumes "${VLLM_PATHS[@]}" "$DRIVER/tools/hccn_tool" /etc/hccn.conf
  assert_recipe_works --network host
}

@test "vLLM Ascend: unified bus, with all of /usr/lib64" {
  devices davinci{0..7} davinci_manager hisi_hdc ummu uburma
  volumes "$DRIVER" "$INFO" /usr/local/dcmi "$SMI" /usr/local/sbin{,/npu-smi} /etc/hccl_rootinfo.json /etc/hixlep/ /usr/lib64
  assert_recipe_works --shm-size 1g
}

@test "vLLM Ascend: Atlas 200I Pro" {
  devices davinci0 davinci_manager ascend_manager user_config
  volumes "$DRIVER/lib64" /usr/local/sbin/npu-smi "$INFO" /etc/{hdcBasic.cfg,sys_version.conf,slog.conf} \
    /var/{slogd,dmp_daemon} /usr/lib64/libstackcore.so
  assert_recipe_works --privileged --shm-size 10g
}

@test "MindIE" {
  devices davinci{0..3}:rwm "${CONTROL[@]/%/:rwm}"
  volumes {"$DRIVER",/usr/local/dcmi,"$SMI",/usr/local/sbin/}:ro
  assert_recipe_works --network host --shm-size 500g
}

@test "GPUStack: through the runtime" {
  volumes /var/run/docker.sock
  assert_recipe_works --privileged
}

@test "GPUStack: by hand" {
  devices davinci{0..7} "${CONTROL[@]}"
  volumes "${VLLM_PATHS[@]}"
  assert_recipe_works --network host --ipc host
}

@test "llama.cpp" {
  devices davinci0 "${CONTROL[@]}"
  volumes /usr/local/dcmi "$SMI" "$DRIVER/lib64/" "$DRIVER/version.info"
  assert_recipe_works
}

@test "SGLang" {
  devices davinci{0..15} davinci_manager hisi_hdc
  volumes /usr/local/sbin "$DRIVER" "$INFO" /usr/local/Ascend/firmware /var/queue_schedule
  assert_recipe_works --privileged --network host --ipc host --shm-size 16g
}

@test "LLaMA-Factory" {
  devices davinci0 "${CONTROL[@]}"
  volumes /usr/local/dcmi "$SMI" "$DRIVER" "$INFO"
  assert_recipe_works --ipc host
}

@test "a limit holds with a recipe's flags kept" {
  devices davinci0 "${CONTROL[@]}"
  volumes /usr/local/dcmi "$SMI" "$DRIVER" "$INFO"
  assert_memory_limit 8 ascend_run -e ASCEND_VISIBLE_DEVICES=0 -e ASCEND_VNPU_MEMORY=8Gi "${FLAGS[@]}" "$IMAGE"
}
