{{- if include "topoguard.admits" . }}
{{- $generated := .Files.Get "generated.yaml" | fromYaml }}
{{- $exempt := prepend (dig "server" "exemptNamespaces" $generated.exemptNamespaces .Values.config) .Release.Namespace }}
{{- $others := dict "key" "kubernetes.io/metadata.name" "operator" "NotIn" "values" $exempt }}
{{- $namespaces := deepCopy .Values.namespaceSelector }}
{{- $_ := set $namespaces "matchExpressions" (prepend ($namespaces.matchExpressions | default list) $others) }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: topoguard
  labels:
    {{- include "topoguard.labels" . | nindent 4 }}
  {{- with include "topoguard.certificate" . }}
  annotations:
    cert-manager.io/inject-ca-from: {{ print $.Release.Namespace "/" . | quote }}
  {{- end }}
{{- /* There is no caBundle: whoever renews the certificate writes it, so a sync finds no difference. */}}
{{- range $generated.webhooks }}
{{- $_ := set . "clientConfig" (dict "service" (dict "namespace" $.Release.Namespace "name" "topoguard" "path" "/validate" "port" 443)) }}
{{- $_ := set . "namespaceSelector" $namespaces }}
{{- if $.Values.objectSelector }}
{{- $_ := set . "objectSelector" $.Values.objectSelector }}
{{- end }}
{{- if eq .failurePolicy "Fail" }}
{{- $_ := set . "failurePolicy" $.Values.failurePolicy }}
{{- end }}
{{- end }}
{{- with $generated.webhooks }}
webhooks:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
