# Two whole chips, asked for by variable.
apiVersion: v1
kind: Pod
metadata:
  name: chips
spec:
  runtimeClassName: ascend
  terminationGracePeriodSeconds: 1
  containers:
    - name: model
      image: debian:12
      command: [sh, -c, "npu-smi info && sleep infinity"]
      env:
        - {name: ASCEND_VISIBLE_DEVICES, value: "2,5"}
