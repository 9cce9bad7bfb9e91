{{- $configMaps := (.Files.Get "generated.yaml" | fromYaml).configMaps }}
{{- with .Values.config }}
{{- $data := get $configMaps "topoguard-config" }}
{{- $_ := set $data "generated.yaml" (get $data "topoguard.yaml") }}
{{- $_ := set $data "topoguard.yaml" (set (deepCopy .) "extends" "generated.yaml" | toYaml) }}
{{- end }}
{{- range $name, $data := $configMaps }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "topoguard.labels" $ | nindent 4 }}
data:
  {{- range $file, $text := $data }}
  {{ $file | toJson }}: {{ $text | toJson }}
  {{- end }}
{{- end }}
