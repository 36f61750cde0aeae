# Lets pods say "runtimeClassName: ascend". The handler is the one in the containerd or CRI-O snippet.
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: ascend
handler: ascend
