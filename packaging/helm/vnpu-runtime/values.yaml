# packaging/image/build.sh makes the image. Push it to your registry, or import it on each Kubernetes node.
image:
  repository: localhost/vnpu-runtime
  tag: "" # Empty means the chart's appVersion.
  pullPolicy: IfNotPresent
imagePullSecrets: []

# How the chips of each Kubernetes node are divided. A chip in no pool is offered whole, as vnpu.ascend/chip.
#
#   pools:
#     dev:   {chips: 0-2, mode: shared}                          # vnpu.ascend/memory-gib
#     small: {chips: 3, mode: sliced, template: vir05_1c_16g}    # vnpu.ascend/vir05_1c_16g
#     train: {chips: 4-7, mode: exclusive}                       # vnpu.ascend/chip
pools: {}

# In strict mode a pod gets no more than it asked for under resources.limits. Without strict mode, a pod can go
# around its team's quota by setting an environment variable.
strictMode: true

# Whether "ascend" becomes the engine's default runtime. If it does not, pods need "runtimeClassName: ascend".
defaultRuntime: true

runtimeClass:
  create: true

engine:
  name: containerd # containerd, k3s (also for RKE2) or crio.
  configFile: "" # Empty means the file that "vnpuctl configure" finds.

# Further keys of /etc/vnpu-runtime/config.json, such as placement, overcommit or kubelet_root.
config: {}

# What to do on a Kubernetes node that has a config.json of its own: "refuse" stops the installer, "keep" leaves the
# file and ignores pools, strictMode and config there, and "replace" saves it as config.json.before-helm.
existingConfig: refuse

# Set this to true before "helm uninstall" to take vnpu-runtime off the Kubernetes nodes.
remove: false

devicePlugin:
  resources:
    requests: {cpu: 10m, memory: 32Mi}

monitor:
  enabled: true
  port: 9394
  resources:
    requests: {cpu: 10m, memory: 32Mi}
  # These two need the Prometheus Operator.
  serviceMonitor:
    enabled: false
    labels: {}
  alertRules:
    enabled: false
    labels: {}

nodeSelector: {}
affinity: {}
tolerations:
  - operator: Exists
priorityClassName: system-node-critical
