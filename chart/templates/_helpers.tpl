{{/* Names are fixed, since `serve` finds its Lease, Secret and webhooks by them. A cluster takes one release. */}}
{{- define "topoguard.labels" -}}
app.kubernetes.io/name: topoguard
{{- end }}

{{- define "topoguard.metadata" -}}
name: topoguard
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "topoguard.labels" . | nindent 2 }}
{{- end }}

{{- define "topoguard.admits" -}}
{{ if ne .Values.role "reconciler" }}true{{ end }}
{{- end }}

{{/* The name of cert-manager's Certificate and of its Secret. Empty if there is none. */}}
{{- define "topoguard.certificate" -}}
{{ .Values.certManager.certificate | default (ternary "topoguard-serving" "" .Values.certManager.enabled) }}
{{- end }}

{{- define "topoguard.scheme" -}}
{{ if or (include "topoguard.admits" .) (include "topoguard.certificate" .) }}HTTPS{{ else }}HTTP{{ end }}
{{- end }}
