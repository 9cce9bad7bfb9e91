{{- $generated := .Files.Get "generated.yaml" | fromYaml }}
{{- /* By namespace, where the empty one stands for the ClusterRole. */}}
{{- $rights := get $generated.rights (ternary "admitting" "reconciling" (eq .Values.role "webhook")) }}
{{- $own := list
  (dict "apiGroups" (list "") "resources" (list "events") "verbs" (list "create"))
  (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "verbs" (list "create"))
  (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "resourceNames" (list "topoguard") "verbs" (list "get" "update")) }}
{{- $wide := .Values.rbac.extraRules }}
{{- if and (include "topoguard.admits" .) (not (include "topoguard.certificate" .)) }}
{{- $own = concat $own (list
  (dict "apiGroups" (list "") "resources" (list "secrets") "verbs" (list "create"))
  (dict "apiGroups" (list "") "resources" (list "secrets") "resourceNames" (list "topoguard-tls") "verbs" (list "get" "update"))) }}
{{- $wide = append $wide
  (dict "apiGroups" (list "admissionregistration.k8s.io") "resources" (list "validatingwebhookconfigurations") "resourceNames" (list "topoguard") "verbs" (list "get" "update")) }}
{{- end }}
{{- /* A namespaceSelector in `config` reads Namespaces. */}}
{{- if contains "\"namespaceSelector\":" (toJson .Values.config) }}
{{- $wide = append $wide (dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" (list "get" "list" "watch")) }}
{{- end }}
{{- $added := dict "" $wide .Release.Namespace $own }}
{{- range .Values.rbac.readConfigMapsIn }}
{{- $_ := set $added . (append (get $added . | default list) (dict "apiGroups" (list "") "resources" (list "configmaps") "verbs" (list "get" "list" "watch"))) }}
{{- end }}
{{- range $namespace, $rules := $added }}
{{- $_ := set $rights $namespace (concat (get $rights $namespace | default list) $rules) }}
{{- end }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "topoguard.metadata" . | nindent 2 }}
{{- range $namespace, $rules := $rights }}
{{- $kind := ternary "Role" "ClusterRole" (ne $namespace "") }}
{{- range ternary (list $kind (print $kind "Binding")) list (not (empty $rules)) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ . }}
metadata:
  name: topoguard
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels:
    {{- include "topoguard.labels" $ | nindent 4 }}
{{- if eq . $kind }}
rules:
  {{- toYaml $rules | nindent 2 }}
{{- else }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: topoguard}
subjects:
  - {kind: ServiceAccount, name: topoguard, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- end }}
{{- end }}
