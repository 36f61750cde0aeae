# Alert rules for the metrics of "vnpuctl monitor".
# A chip's series also name its holder, which changes, so the rules for chips leave that out.
groups:
  - name: vnpu
    rules:
      - alert: NpuTooHot
        expr: max by (instance, id) (npu_chip_info_temperature) > 85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Chip {{ $labels.id }} is at {{ $value }} C. Check the fans and the airflow."

      - alert: NpuUnhealthy
        expr: max by (instance, id) (npu_chip_info_health_status) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Chip {{ $labels.id }} is not healthy. Run 'vnpuctl doctor'."

      - alert: NpuMemoryNearlyFull
        expr: >
          max by (instance, id) (npu_chip_info_hbm_used_memory / npu_chip_info_hbm_total_memory
            or npu_chip_info_used_memory / npu_chip_info_total_memory) > 0.97
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The memory of chip {{ $labels.id }} is nearly full. See 'vnpuctl status'."

      - alert: NpuContainerOverLimit
        expr: max by (instance, id, namespace, pod_name, container_name) (vnpu_container_over_limit) == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Container {{ $labels.container_name }} has gone around its memory limit on chip {{ $labels.id }}."

      - alert: NpuContainerKilled
        expr: sum by (instance) (increase(vnpu_over_limit_kills_total[10m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "The monitor killed a container above its limit. See /var/log/vnpu-runtime/runtime.log."

      # Three runs of vnpu-gc.timer fit into this time.
      - alert: NpuSliceCannotBeFreed
        expr: max by (instance, id, v_dev_id) (vnpu_slice_left_behind) == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Slice {{ $labels.v_dev_id }} has outlived its container. Run 'vnpuctl doctor'."

      - alert: NpuDriverNotAnswering
        expr: max by (instance) (vnpu_driver_up == 0 or time() - vnpu_reading_timestamp_seconds > 300)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The Ascend driver does not answer. Run 'vnpuctl doctor'."

      - alert: NpuChipNotAnswering
        expr: max by (instance, id) (vnpu_chip_up) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Chip {{ $labels.id }} does not answer. Run 'vnpuctl doctor', and consider 'vnpuctl cordon'."

      # Under another job name, a monitor is known by the metrics that it has served in the last week.
      - alert: NpuMonitorDown
        expr: >
          max by (instance) (up{job="vnpu"} == 0
            or up == 0 and on (job, instance) max_over_time(vnpu_build_info[1w]))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The monitor on {{ $labels.instance }} does not answer. Run 'systemctl status vnpu-monitor'."

      - alert: NpuContainerNotLimited
        expr: max by (instance, namespace, pod_name, container_name) (vnpu_container_limiter_preloaded == 0)
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "Container {{ $labels.container_name }} has changed its /etc/ld.so.preload. Restart it."

      - alert: NpuContainerNeverStarted
        expr: max by (instance, container_id) (vnpu_container_started == 0)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Container {{ $labels.container_id }} holds an NPU and was never started. Run 'vnpuctl doctor'."
