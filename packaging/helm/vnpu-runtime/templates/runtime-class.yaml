{{- if and .Values.runtimeClass.create (not .Values.remove) }}
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata:
  name: ascend
  labels: {{- include "vnpu.labels" . | nindent 4 }}
handler: ascend
{{- end }}
