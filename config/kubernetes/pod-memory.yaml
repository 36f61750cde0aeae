# 8 GiB of chip 0, asked for by annotation. The suffix names the container, so the sidecar gets nothing.
apiVersion: v1
kind: Pod
metadata:
  name: memory
  annotations:
    vnpu.ascend/devices.model: "0"
    vnpu.ascend/memory.model: 8Gi
spec:
  runtimeClassName: ascend
  terminationGracePeriodSeconds: 1
  containers:
    - name: model
      image: debian:12
      command: [sh, -c, "npu-smi info && sleep infinity"]
    - name: sidecar
      image: debian:12
      command: [sleep, infinity]
