apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{- include "vnpu.labels" . | nindent 4 }}
spec:
  selector:
    matchLabels: {{- include "vnpu.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "vnpu.labels" . | nindent 8 }}
      {{- if not .Values.remove }}
      annotations:
        kubectl.kubernetes.io/default-container: device-plugin
      {{- end }}
    spec:
      # The programs enter the mount namespace of the host's process 1, and tell by its processes who holds a chip.
      hostPID: true
      # Nothing here calls the Kubernetes API.
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 10
      priorityClassName: {{ .Values.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
      nodeSelector: {{ merge (dict "kubernetes.io/os" "linux") .Values.nodeSelector | toJson }}
      affinity: {{ toJson .Values.affinity }}
      tolerations: {{ toJson .Values.tolerations }}
      initContainers:
        - name: installer
          args: [{{ ternary "remove" "install" .Values.remove }}]
          {{- include "vnpu.hostContainer" . | nindent 10 }}
          env:
            - {name: VNPU_ENGINE, value: {{ .Values.engine.name | quote }}}
            - {name: VNPU_ENGINE_CONFIG_FILE, value: {{ .Values.engine.configFile | quote }}}
            - {name: VNPU_DEFAULT_RUNTIME, value: {{ .Values.defaultRuntime | quote }}}
            - {name: VNPU_EXISTING_CONFIG, value: {{ .Values.existingConfig | quote }}}
            - name: VNPU_CONFIG
              value: |- {{- include "vnpu.config" . | nindent 16 }}
      containers:
        {{- if .Values.remove }}
        - name: removed
          args: [idle]
          {{- include "vnpu.image" . | nindent 10 }}
        {{- else }}
        - name: device-plugin
          args: [device-plugin]
          {{- include "vnpu.hostContainer" . | nindent 10 }}
          resources: {{ toJson .Values.devicePlugin.resources }}
        - name: gc
          args: [gc]
          {{- include "vnpu.hostContainer" . | nindent 10 }}
        {{- end }}
        {{- if include "vnpu.runsMonitor" . }}
        - name: monitor
          args: [monitor, --listen, "0.0.0.0:{{ .Values.monitor.port }}"]
          {{- include "vnpu.hostContainer" . | nindent 10 }}
          resources: {{ toJson .Values.monitor.resources }}
          ports:
            - {name: metrics, containerPort: {{ .Values.monitor.port }}}
        {{- end }}
