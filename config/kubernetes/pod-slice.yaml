# A hardware slice of chip 1, made when the container starts and destroyed when it ends.
apiVersion: v1
kind: Pod
metadata:
  name: slice
spec:
  runtimeClassName: ascend
  terminationGracePeriodSeconds: 1
  containers:
    - name: model
      image: debian:12
      command: [sh, -c, "npu-smi info && sleep infinity"]
      env:
        - {name: ASCEND_VISIBLE_DEVICES, value: "1"}
        - {name: ASCEND_VNPU_SPECS, value: vir05_1c_16g}
