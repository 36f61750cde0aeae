{{- define "vnpu.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "vnpu.labels" -}}
{{ include "vnpu.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* The Kubernetes node's config.json. YAML reads "chips: 3" as a number, and the file wants text. */}}
{{- define "vnpu.config" -}}
{{- $pools := dict }}
{{- range $name, $pool := .Values.pools }}
{{- $_ := set $pools $name (set (deepCopy $pool) "chips" (toString $pool.chips)) }}
{{- end }}
{{- $config := set (deepCopy .Values.config) "pools" $pools }}
{{- set $config "allocation" (ternary "kubelet" "open" .Values.strictMode) | toPrettyJson }}
{{- end }}

{{- define "vnpu.image" -}}
image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{- /* Kubernetes lets only a privileged container open the driver's device nodes without a grant. */}}
{{- define "vnpu.hostContainer" -}}
{{ include "vnpu.image" . }}
securityContext: {privileged: true, readOnlyRootFilesystem: true}
{{- end }}

{{- define "vnpu.runsMonitor" -}}
{{ if and .Values.monitor.enabled (not .Values.remove) }}true{{ end }}
{{- end }}
