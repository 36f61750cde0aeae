{{- if include "vnpu.runsMonitor" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-monitor
  namespace: {{ .Release.Namespace }}
  labels: {{- include "vnpu.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector: {{- include "vnpu.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.monitor.port }}, targetPort: metrics}
{{- if .Values.monitor.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "vnpu.labels" . | fromYaml) .Values.monitor.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "vnpu.selector" . | nindent 6 }}
  endpoints:
    - port: metrics
      # The label "namespace" of a series names the pod that holds the chip, and must not become the monitor's.
      honorLabels: true
      relabelings:
        - {sourceLabels: [__meta_kubernetes_pod_node_name], targetLabel: instance}
{{- end }}
{{- if .Values.monitor.alertRules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels: {{ merge (include "vnpu.labels" . | fromYaml) .Values.monitor.alertRules.labels | toJson }}
spec: {{- .Files.Get "alerts.yml" | nindent 2 }}
{{- end }}
{{- end }}
